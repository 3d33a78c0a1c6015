import type { Readable } from 'node:stream';
import { changed, clampRange, notFound } from '../contract.js';
import { isQuarrykitError, QuarrykitError } from '../errors.js';
import type { GetOptions } from '../store.js';
import { quote, unquote, type Bucket } from './bucket.js';
import { s3Error, serviceCodeOf } from './s3-errors.js';

/** Streams an object. After a broken connection it goes on from the same byte of the same version. */
export async function* download(
  bucket: Bucket,
  key: string,
  options: GetOptions,
): AsyncGenerator<Uint8Array> {
  const address = bucket.address(key);
  const location = bucket.locate(key);
  const { signal } = options;
  const { start, end } = clampRange(options.range, Infinity);
  let position = start;
  let etag = options.ifMatch;

  if (start === end) {
    // HTTP has no way to ask for no bytes.
    const found = await bucket.describe(key, signal);
    if (!found) throw notFound(location);
    if (etag !== undefined && etag !== found.info.etag) throw changed(location);
    return;
  }

  // An attempt succeeds with its first chunk, so only those that bring nothing count against the limit.
  const open = (): Promise<{
    chunks: AsyncIterator<Uint8Array>;
    first: IteratorResult<Uint8Array>;
    stop: number;
  }> =>
    bucket.send({ action: 'read', key, signal }, async (s3, call) => {
      const last = Number.isSafeInteger(end) ? end - 1 : '';
      const Range = position > 0 || last !== '' ? `bytes=${position}-${last}` : undefined;
      const answer = await s3.getObject({ ...address, Range, IfMatch: quote(etag) }, call);
      const body = answer.Body as Readable;
      const length = answer.ContentLength ?? Infinity;
      const ignoredRange = !answer.ContentRange && (position > 0 || length > end);
      etag ??= unquote(answer.ETag);
      if (ignoredRange || !answer.ETag || etag !== unquote(answer.ETag)) {
        body.destroy();
        if (!answer.ETag) throw new Error('The answer is not from an S3 service');
        if (!ignoredRange) throw changed(location);
        throw new QuarrykitError(
          'UNSUPPORTED',
          `The service sent all of ${location} when asked for a part. Check any proxy on the way.`,
        );
      }
      const chunks = body[Symbol.asyncIterator]() as AsyncIterator<Uint8Array>;
      return { chunks, first: await chunks.next(), stop: position + length };
    });

  for (;;) {
    const opened = await open().catch((error: unknown) => {
      if (serviceCodeOf(error) === 'InvalidRange') return undefined;
      throw position > start && isQuarrykitError(error, 'NOT_FOUND') ? changed(location, error) : error;
    });
    if (!opened) return;
    try {
      for (let next = opened.first; !next.done; next = await opened.chunks.next()) {
        position += next.value.length;
        yield next.value;
        signal?.throwIfAborted();
      }
      return;
    } catch (cause) {
      signal?.throwIfAborted();
      if (position === opened.stop) return;
      const error = s3Error('read', location, cause);
      if (!error.retryable) throw error;
    } finally {
      await opened.chunks.return?.();
    }
  }
}
