import { open } from 'node:fs/promises';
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

async function fill(room: Uint8Array, chunks: AsyncIterable<Uint8Array>): Promise<Uint8Array> {
  let size = 0;
  for await (const chunk of chunks) {
    room.set(chunk, size);
    size += chunk.length;
  }
  return size === room.length ? room : room.subarray(0, size);
}

/**
 * Fills `room` straight from a local file, and says whether that is still the version asked for. That spares a copy
 * of the store's chunks, and collecting them.
 */
async function filledFromFile(
  store: ObjectStore,
  { key, etag }: ObjectInfo,
  start: number,
  room: Uint8Array,
): Promise<boolean> {
  // The store explains whatever keeps the file from being read.
  const file = store.localPath && (await open(store.localPath(key)).catch(() => undefined));
  if (!file) return false;
  const read = await file.read(room, 0, room.length, start).catch(() => undefined);
  await file.close();
  return read?.bytesRead === room.length && (await store.head(key))?.etag === etag;
}

/** One version of an object. If it is replaced, reading fails rather than mixing the two. */
export function storeSource(
  store: ObjectStore,
  info: ObjectInfo,
  { signal, name = store.locate(info.key) }: CallOptions & { readonly name?: string } = {},
): ByteSource {
  const { key, size, etag } = info;
  return {
    name,
    size,
    async read(range, room) {
      if (range.start >= Math.min(range.end, size)) return new Uint8Array();
      try {
        signal?.throwIfAborted();
        if (room && (await filledFromFile(store, info, range.start, room))) return room;
        const options = { range, ifMatch: etag, signal };
        return await (room ? fill(room, store.get(key, options)) : getBytes(store, key, options));
      } catch (error) {
        throw explainChange(error, name);
      }
    },
    async *stream() {
      const chunks = store.get(key, { ifMatch: etag, signal })[Symbol.asyncIterator]();
      // An iterator that its caller dropped halfway would otherwise keep its file or connection open.
      const release = (): void => void chunks.return?.().catch(() => undefined);
      signal?.addEventListener('abort', release);
      try {
        yield* { [Symbol.asyncIterator]: () => chunks };
        signal?.throwIfAborted();
      } catch (error) {
        throw explainChange(error, name);
      } finally {
        signal?.removeEventListener('abort', release);
      }
    },
  };
}
