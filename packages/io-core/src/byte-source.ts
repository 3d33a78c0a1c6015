import {
  type CallOptions,
  getBytes,
  hasCode,
  type ObjectInfo,
  type ObjectStore,
  QuarrykitError,
} from '@quarrykit/objectstore';
import type { ByteSource } from './format.js';

/** Says what it means when an object that was listed is gone or different. Other errors pass through. */
export function explainChange(cause: unknown, name: string): unknown {
  if (!hasCode(cause, 'NOT_FOUND', 'PRECONDITION_FAILED')) return cause;
  const message = `${name} was replaced or deleted while it was being read. Read it again with a new reader.`;
  return new QuarrykitError('CHANGED_WHILE_READING', message, { cause, retryable: true });
}

/** One version of an object. If it is replaced, reading fails rather than mixing the two. */
export function storeSource(
  store: ObjectStore,
  { key, size, etag }: ObjectInfo,
  { signal, name = store.locate(key) }: CallOptions & { readonly name?: string } = {},
): ByteSource {
  return {
    name,
    size,
    async read(range) {
      if (range.start >= Math.min(range.end, size)) return new Uint8Array();
      try {
        return await getBytes(store, key, { range, ifMatch: etag, signal });
      } catch (error) {
        throw explainChange(error, name);
      }
    },
    async *stream() {
      try {
        yield* store.get(key, { ifMatch: etag, signal });
      } catch (error) {
        throw explainChange(error, name);
      }
    },
  };
}
