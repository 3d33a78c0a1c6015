import { messageOf, isQuarrykitError, QuarrykitError } from './errors.js';
import { folderOf, naturalSortKey } from './keys.js';
import { stopAtLinks } from './local/stop-at-links.js';
import type { CallOptions, GetOptions, ObjectInfo, ObjectStore, PutOptions } from './store.js';

/** A whole object, or a range of it, in memory. Fails with `NOT_FOUND`. */
export async function getBytes(store: ObjectStore, key: string, options?: GetOptions): Promise<Buffer> {
  const chunks = [];
  for await (const chunk of store.get(key, options)) chunks.push(chunk);
  return Buffer.concat(chunks);
}

/** The value in a JSON object, or undefined if there is no such key. */
export async function getJson(store: ObjectStore, key: string, options?: GetOptions): Promise<unknown> {
  try {
    return JSON.parse(new TextDecoder().decode(await getBytes(store, key, options)));
  } catch (cause) {
    if (isQuarrykitError(cause, 'NOT_FOUND')) return undefined;
    if (!(cause instanceof SyntaxError)) throw cause;
    const message = `${store.locate(key)} is not valid JSON (${messageOf(cause)}). Repair or delete it.`;
    throw new QuarrykitError('INVALID_JSON', message, { cause });
  }
}

export async function putJson(
  store: ObjectStore,
  key: string,
  value: unknown,
  options?: PutOptions,
): Promise<ObjectInfo> {
  const json = JSON.stringify(value) as string | undefined;
  if (json !== undefined) return store.put(key, `${json}\n`, { contentType: 'application/json', ...options });
  const message = `A value of type ${typeof value} has no JSON form, so ${store.locate(key)} was not written. Give null or an object.`;
  throw new QuarrykitError('INVALID_JSON', message);
}

/** Every object under a prefix, with numbers in order of value: `chunk-2` comes before `chunk-10`. */
export async function listObjects(
  store: ObjectStore,
  prefix: string,
  options?: CallOptions,
): Promise<ObjectInfo[]> {
  const entries = [];
  for await (const info of store.list(prefix, options))
    entries.push({ info, order: naturalSortKey(info.key) });
  return entries.sort((a, b) => (a.order < b.order ? -1 : 1)).map(({ info }) => info);
}

/** Deletes every object under a prefix, and says how many there were. Of a symbolic link, it deletes only the link. */
export async function deletePrefix(
  store: ObjectStore,
  prefix: string,
  options?: CallOptions,
): Promise<number> {
  const keys = [];
  for await (const { key } of store.list(prefix, options)) keys.push(key);
  const pathOf = store.localPath?.bind(store);
  await store.delete(pathOf ? await stopAtLinks(keys, folderOf(prefix), pathOf) : keys, options);
  return keys.length;
}
