import { checkCount } from '../options.js';
import { QuarrykitError } from '../errors.js';
import type { Logger } from '../logger.js';

export interface S3Credentials {
  readonly accessKeyId: string;
  readonly secretAccessKey: string;
  readonly sessionToken?: string;
  readonly expiration?: Date;
}

/** How to reach a bucket. What is left out comes from the AWS SDK's own variables and files. A folder needs none. */
export interface StoreOptions {
  /** The URL of an S3-compatible service, such as MinIO or R2. */
  readonly endpoint?: string;
  readonly region?: string;
  /** Keys, or a function that gives fresh ones when they expire. */
  readonly credentials?: S3Credentials | (() => Promise<S3Credentials>);
  /** Put the bucket in the URL's path, not in its host name. Default: true with a custom endpoint. */
  readonly forcePathStyle?: boolean;
  /** How long a connection may stay silent before the request is tried again. Default: 30,000. */
  readonly timeoutMs?: number;
  /** Tries for each request, the first included. The wait between them doubles from about 150 ms. Default: 5. */
  readonly maxAttempts?: number;
  /** Requests that may be waiting for an answer at once. Default: 32. */
  readonly concurrency?: number;
  /** Bytes in each part of an upload, from 5 MiB. An object has at most 10,000 parts. Default: 8 MiB. */
  readonly partSize?: number;
  /** Hears of each retry. */
  readonly logger?: Logger;
}

export type S3Settings = StoreOptions &
  Required<Pick<StoreOptions, 'timeoutMs' | 'maxAttempts' | 'concurrency' | 'partSize'>>;

export function withDefaults(options: StoreOptions): S3Settings {
  const { endpoint } = options;
  if (endpoint !== undefined && !(/^https?:\/\//i.test(endpoint) && URL.canParse(endpoint))) {
    throw new QuarrykitError(
      'INVALID_OPTION',
      'endpoint must be a URL that starts with https:// or http://.',
    );
  }
  return {
    ...options,
    timeoutMs: checkCount('timeoutMs', options.timeoutMs ?? 30_000),
    maxAttempts: checkCount('maxAttempts', options.maxAttempts ?? 5),
    concurrency: checkCount('concurrency', options.concurrency ?? 32),
    partSize: checkCount('partSize', options.partSize ?? 8 << 20, 5 << 20),
  };
}
