import { checkKey, folderOf, joinKey } from './keys.js';
import type { ObjectInfo, ObjectStore } from './store.js';

/** A folder of a store, as a store of its own. No key reaches outside it. */
export function withPrefix(store: ObjectStore, prefix: string): ObjectStore {
  const root = joinKey(prefix);
  if (!root) return store;
  const outer = (key: string): string => `${root}/${checkKey(key)}`;
  const inner = (info: ObjectInfo): ObjectInfo => ({ ...info, key: info.key.slice(root.length + 1) });
  const copy = store.copy?.bind(store);
  const localPath = store.localPath?.bind(store);
  const signedUrl = store.signedUrl?.bind(store);

  return {
    keepsContentHeaders: store.keepsContentHeaders,
    locate: (key) => store.locate(key ? `${root}/${key}` : root),
    async *get(key, options) {
      yield* store.get(outer(key), options);
    },
    async head(key, options) {
      const info = await store.head(outer(key), options);
      return info && inner(info);
    },
    put: async (key, body, options) => inner(await store.put(outer(key), body, options)),
    async *list(folder, options) {
      for await (const info of store.list(joinKey(root, folderOf(folder)), options)) yield inner(info);
    },
    delete: async (keys, options) => store.delete(keys.map(outer), options),
    ...(copy && { copy: async (from, to, options) => copy(outer(from), outer(to), options) }),
    ...(signedUrl && { signedUrl: async (key, options) => signedUrl(outer(key), options) }),
    ...(localPath && { localPath: (key) => localPath(key ? outer(key) : root) }),
  };
}
