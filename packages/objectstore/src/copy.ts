import { forEachConcurrently } from './concurrency.js';
import { notFound } from './contract.js';
import { checkCount } from './options.js';
import { QuarrykitError } from './errors.js';
import { checkKey, folderOf } from './keys.js';
import { localStore } from './local/local-store.js';
import { listObjects } from './objects.js';
import type { CallOptions, ObjectInfo, ObjectLocation } from './store.js';

export interface CopyResult {
  readonly objects: number;
  readonly bytes: number;
}

export interface CopyProgress extends CopyResult {
  readonly total: CopyResult;
}

export interface CopyOptions extends CallOptions {
  /** Objects on their way at once. Default: 8. */
  readonly concurrency?: number;
  /** Says, from its key below the prefix, whether to copy an object. Default: all. */
  readonly filter?: (key: string) => boolean;
  /** Picks the objects, such as manifests, to copy only when all others have arrived. The deepest go first. */
  readonly last?: (key: string) => boolean;
  /** Called after each object. */
  readonly onProgress?: (progress: CopyProgress) => void;
}

/** Copies one object atomically. The bytes pass through this process only between two stores. */
export async function copyObject(
  from: ObjectLocation,
  to: ObjectLocation,
  { signal }: CallOptions = {},
): Promise<void> {
  if (from.store === to.store && from.store.copy) return from.store.copy(from.key, to.key, { signal });
  const keepHeaders = from.store.keepsContentHeaders && to.store.keepsContentHeaders;
  const info = keepHeaders ? await from.store.head(from.key, { signal }) : undefined;
  const { contentType, contentEncoding, etag: ifMatch } = info ?? {};
  await to.store.put(to.key, from.store.get(from.key, { ifMatch, signal }), {
    contentType,
    contentEncoding,
    signal,
  });
}

/** The objects under a prefix, with their keys relative to it. */
async function contentsOf(
  { store, key: prefix }: ObjectLocation,
  signal?: AbortSignal,
): Promise<ObjectInfo[]> {
  const { length } = folderOf(prefix);
  return (await listObjects(store, prefix, { signal })).map((info) => ({
    ...info,
    key: info.key.slice(length),
  }));
}

/** Some tools mark a folder with an empty object of the same name, which a file system cannot hold. */
function withoutFolderMarkers(objects: ObjectInfo[]): ObjectInfo[] {
  const folders = new Set(
    objects.flatMap(({ key }) => [...key.matchAll(/\//g)].map(({ index }) => key.slice(0, index))),
  );
  return objects.filter(({ key, size }) => size > 0 || !folders.has(key));
}

/** The groups to copy, one after another. */
function stagesOf(objects: ObjectInfo[], isLast: CopyOptions['last']): ObjectInfo[][] {
  const stages = new Map<number, ObjectInfo[]>();
  for (const info of objects) {
    const depth = isLast?.(info.key) ? info.key.split('/').length : Number.MAX_SAFE_INTEGER;
    const stage = stages.get(depth) ?? [];
    stages.set(depth, stage);
    stage.push(info);
  }
  return [...stages].sort(([a], [b]) => b - a).map(([, stage]) => stage);
}

/**
 * Copies everything under a prefix, within a store or between two, and checks that each object arrived at its full size.
 * It replaces objects of the same key and deletes nothing, so it is safe to run again after a failure.
 * Fails with `NOT_FOUND` if there is nothing under the prefix.
 */
export async function copyPrefix(
  from: ObjectLocation,
  to: ObjectLocation,
  options: CopyOptions = {},
): Promise<CopyResult> {
  const { signal, filter, onProgress } = options;
  const concurrency = checkCount('concurrency', options.concurrency ?? 8);
  const [source, target] = [folderOf(from.key), folderOf(to.key)];
  const found = await contentsOf(from, signal);
  if (found.length === 0) throw notFound(from.store.locate(source));
  const objects = withoutFolderMarkers(found).filter(({ key }) => filter?.(key) ?? true);
  for (const { key } of objects) checkKey(key);
  const total = { objects: objects.length, bytes: objects.reduce((sum, { size }) => sum + size, 0) };
  const done = { objects: 0, bytes: 0 };

  async function copyOne({ key, size }: ObjectInfo, signal: AbortSignal): Promise<void> {
    await copyObject(
      { store: from.store, key: source + key },
      { store: to.store, key: target + key },
      { signal },
    );
    const arrived = await to.store.head(target + key, { signal });
    if (arrived?.size === size) return;
    throw new QuarrykitError(
      'COPY_MISMATCH',
      `${to.store.locate(target + key)} has ${arrived?.size ?? 'no'} bytes, but its source was listed with ${size}. Copy again when nothing is writing to either.`,
      { retryable: true },
    );
  }

  for (const stage of stagesOf(objects, options.last)) {
    await forEachConcurrently(stage, { concurrency, signal }, async (info, signal) => {
      await copyOne(info, signal);
      done.objects++;
      done.bytes += info.size;
      onProgress?.({ ...done, total });
    });
  }
  return total;
}

/** Copies a local folder to a prefix, as `copyPrefix` does. The folder stays. */
export function uploadPrefix(folder: string, to: ObjectLocation, options?: CopyOptions): Promise<CopyResult> {
  return copyPrefix({ store: localStore(folder), key: '' }, to, options);
}

/** Copies a prefix to a local folder, as `copyPrefix` does. A key that would land outside the folder is refused. */
export function downloadPrefix(
  from: ObjectLocation,
  folder: string,
  options?: CopyOptions,
): Promise<CopyResult> {
  return copyPrefix(from, { store: localStore(folder), key: '' }, options);
}
