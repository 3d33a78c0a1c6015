import { randomUUID } from 'node:crypto';
import { chunksOf } from './body.js';
import { changed, checkConditions, clampRange, notFound } from './contract.js';
import { checkKey, folderOf } from './keys.js';
import type { CallOptions, ObjectInfo, ObjectStore } from './store.js';

/** A store that lives as long as the value does, for tests. It keeps the same contract as the others. */
export function memoryStore(): ObjectStore {
  const objects = new Map<string, { info: ObjectInfo; bytes: Buffer }>();
  const root = `memory://${randomUUID()}`;
  const locate = (key: string): string => (key ? `${root}/${key}` : root);
  // Yields first, so that callers interleave as they do on a real store.
  const turn = async ({ signal }: CallOptions = {}): Promise<void> => {
    await Promise.resolve();
    signal?.throwIfAborted();
  };

  return {
    locate,
    async *get(key, options = {}) {
      await turn(options);
      const object = objects.get(checkKey(key));
      if (!object) throw notFound(locate(key));
      if (options.ifMatch !== undefined && options.ifMatch !== object.info.etag) throw changed(locate(key));
      const { start, end } = clampRange(options.range, object.info.size);
      if (start < end) yield Buffer.from(object.bytes.subarray(start, end));
    },
    async head(key, options) {
      await turn(options);
      return objects.get(checkKey(key))?.info;
    },
    async put(key, body, options = {}) {
      checkKey(key);
      const chunks = [];
      for await (const chunk of chunksOf(body, options.signal)) chunks.push(Buffer.from(chunk));
      checkConditions(locate(key), objects.get(key)?.info, options);
      const bytes = Buffer.concat(chunks);
      const info = { key, size: bytes.length, etag: randomUUID(), lastModified: new Date() };
      objects.set(key, { info, bytes });
      return info;
    },
    async *list(prefix, options) {
      await turn(options);
      const folder = folderOf(prefix);
      yield* [...objects.values()].map(({ info }) => info).filter(({ key }) => key.startsWith(folder));
    },
    async delete(keys, options) {
      await turn(options);
      for (const key of keys.map(checkKey)) objects.delete(key);
    },
  };
}
