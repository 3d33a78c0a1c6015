import type { S3 } from '@aws-sdk/client-s3';
import pLimit, { type LimitFunction } from 'p-limit';
import pRetry from 'p-retry';
import { ownSignal, unlessAborted } from '../concurrency.js';
import { isQuarrykitError, QuarrykitError } from '../errors.js';
import { checkKey } from '../keys.js';
import type { ObjectInfo } from '../store.js';
import { withDefaults, type S3Settings, type StoreOptions } from './options.js';
import { s3Error, serviceCodeOf } from './s3-errors.js';

/** What a request is for, as its errors will put it. */
export interface Purpose {
  readonly action: 'read' | 'write' | 'list' | 'delete' | 'copy' | 'sign a URL for';
  readonly key: string;
  readonly signal?: AbortSignal;
}

export interface Description {
  readonly info: ObjectInfo;
  readonly metadata: Record<string, string>;
}

type Request<T> = (s3: S3, options: { abortSignal: AbortSignal }) => Promise<T>;

/** ETags are quoted in headers, and by most services in listings. Ours never are. */
export const unquote = (etag = ''): string => etag.replace(/^(W\/)?"|"$/g, '');
export const quote = (etag?: string): string | undefined => (etag === undefined ? undefined : `"${etag}"`);

/** The way to one bucket: every request is limited, timed, retried and explained here. */
export class Bucket {
  readonly name: string;
  readonly isGoogle: boolean;
  readonly partSize: number;
  readonly #uri: string;
  // Private, so that logging a store shows no credentials.
  readonly #settings: S3Settings;
  readonly #limit: LimitFunction;
  #client: Promise<S3> | undefined;
  #knownToExist = false;

  constructor(scheme: 's3' | 'gs', name: string, options: StoreOptions) {
    this.name = name;
    this.#uri = `${scheme}://${name}`;
    this.#settings = withDefaults(options);
    this.#limit = pLimit(this.#settings.concurrency);
    this.partSize = this.#settings.partSize;
    this.isGoogle = scheme === 'gs' || /^https:\/\/storage\.googleapis\.com\/?$/.test(options.endpoint ?? '');
  }

  locate(key: string): string {
    return key ? `${this.#uri}/${key}` : this.#uri;
  }

  /** The fields that name an object in a request. */
  address(key: string): { Bucket: string; Key: string } {
    if (Buffer.byteLength(checkKey(key)) <= 1024) return { Bucket: this.name, Key: key };
    const message = `The key that starts ${key.slice(0, 60)} is longer than S3's 1,024 bytes. Shorten it.`;
    throw new QuarrykitError('INVALID_KEY', message);
  }

  /** Makes a request, and again after each fault that may pass. */
  async send<T>(purpose: Purpose, request: Request<T>): Promise<T> {
    const { maxAttempts, logger } = this.#settings;
    return pRetry(() => this.#sendOnce(purpose, request), {
      retries: maxAttempts - 1,
      minTimeout: 100,
      maxTimeout: 10_000,
      randomize: true,
      signal: ownSignal(purpose.signal),
      shouldRetry({ error, attemptNumber }) {
        if (!isQuarrykitError(error) || !error.retryable) return false;
        logger?.warn('Retrying a request to the store', { attempt: attemptNumber, reason: error.message });
        return true;
      },
    }).catch((error: unknown) => {
      // p-retry would replace a reason that is not an Error.
      purpose.signal?.throwIfAborted();
      throw error;
    });
  }

  async #sendOnce<T>({ action, key, signal }: Purpose, request: Request<T>): Promise<T> {
    try {
      this.#client ??= import('./client.js').then(({ createClient }) =>
        createClient(this.#settings, this.isGoogle),
      );
      const client = await this.#client;
      const abortSignal = ownSignal(signal);
      return await unlessAborted(abortSignal, () => this.#limit(() => request(client, { abortSignal })));
    } catch (error) {
      signal?.throwIfAborted();
      throw s3Error(action, this.locate(key), error);
    }
  }

  async describe(key: string, signal?: AbortSignal): Promise<Description | undefined> {
    const address = this.address(key);
    const purpose = { action: 'read', key, signal } as const;
    try {
      return await this.send(purpose, async (s3, options) => {
        const head = await s3.headObject(address, options);
        const { ETag, ContentLength: size = 0, LastModified: lastModified = new Date(0) } = head;
        if (!ETag) throw new Error('The answer is not from an S3 service');
        this.#knownToExist = true;
        const headers = { contentType: head.ContentType, contentEncoding: head.ContentEncoding };
        return {
          info: { key, size, etag: unquote(ETag), lastModified, ...headers },
          metadata: head.Metadata ?? {},
        };
      });
    } catch (error) {
      if (serviceCodeOf(error) !== 'NotFound') throw error;
    }
    // HEAD answers a bare 404 for a missing bucket or a wrong endpoint too. GET says which it is.
    if (!this.#knownToExist) {
      await this.send(purpose, async (s3, options) => {
        const { Body } = await s3.getObject({ ...address, Range: 'bytes=0-0' }, options);
        await Body?.transformToByteArray();
      }).catch((error: unknown) => {
        if (!isQuarrykitError(error, 'NOT_FOUND') && serviceCodeOf(error) !== 'InvalidRange') throw error;
      });
      this.#knownToExist = true;
    }
    return undefined;
  }
}
