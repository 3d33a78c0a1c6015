import { setMaxListeners } from 'node:events';
import {
  checkCount,
  type DownloadCache,
  invalidOption,
  joinKey,
  type Logger,
  messageOf,
  normalizeKey,
  type ObjectLocation,
  type ObjectStore,
  resolveLocation,
} from '@quarrykit/objectstore';
import pRetry from 'p-retry';

/** Totals so far. */
export interface Progress {
  readonly rows: number;
  /** Files read or stored in full. */
  readonly files: number;
  /** The size of those files. */
  readonly bytes: number;
}

/** What readers and writers both take. */
export interface JobOptions {
  /** With `store`, a key in it. Without, a path or a URI such as `s3://lake/users`. */
  readonly path: string;
  readonly store?: ObjectStore;
  /** Where local copies of a remote store's files go. Default: a private folder among the system's temporary files. */
  readonly cache?: DownloadCache;
  /** Stops the work. The call in progress then rejects with the signal's reason. */
  readonly signal?: AbortSignal;
  readonly onProgress?: (progress: Progress) => void;
  readonly logger?: Logger;
}

/** How many small requests to have under way at once. */
export const REQUESTS = { concurrency: 16 };

export { checkCount, invalidOption };

export function checkChoice(name: string, value: string | undefined, choices: readonly string[]): void {
  if (value !== undefined && !choices.includes(value))
    throw invalidOption(name, value, `one of ${choices.join(', ')}`);
}

export function checkNames(name: string, value: readonly string[] | undefined): void {
  if (value !== undefined && !(Array.isArray(value) && value.every((item) => typeof item === 'string')))
    throw invalidOption(name, value, 'an array of names');
}

export function locationOf({ path, store }: JobOptions, subfolder?: string): ObjectLocation {
  if (typeof path !== 'string' || (path === '' && !store))
    throw invalidOption('path', path, 'a path or a URI');
  if (store && /^[a-z][a-z\d+.-]+:\/\//i.test(path))
    throw invalidOption('path', path, 'a key when store is given');
  const location = store ? { store, key: normalizeKey(path) } : resolveLocation(path);
  return { store: location.store, key: joinKey(location.key, subfolder) };
}

function isTransient(error: Error): boolean {
  // A store of the user's own may throw errors that say nothing either way.
  return (error as { retryable?: boolean }).retryable ?? error.name !== 'AbortError';
}

/** Repeats a store call that is safe to repeat. The call itself heeds `signal`. */
export function retried<T>(
  call: () => Promise<T>,
  { signal, logger }: Pick<JobOptions, 'signal' | 'logger'>,
): Promise<T> {
  // Given the signal, pRetry would throw away a result that arrives after an abort, such as a lease to release.
  return pRetry(call, {
    retries: 2,
    minTimeout: 150,
    factor: 3,
    randomize: true,
    shouldRetry({ error, attemptNumber }) {
      signal?.throwIfAborted();
      if (!isTransient(error)) return false;
      logger?.warn('Retrying a store call', { attempt: attemptNumber, error: messageOf(error) });
      return true;
    },
  });
}

/** A signal for a job's many requests, which either the user or the job itself aborts. */
export function jobSignal(own: AbortController, given: AbortSignal | undefined): AbortSignal {
  const signal = given ? AbortSignal.any([given, own.signal]) : own.signal;
  setMaxListeners(0, signal);
  return signal;
}
