import { posix } from 'node:path';
import { joinKey, listObjects, type Logger, type ObjectInfo, type ObjectStore } from '@quarrykit/objectstore';
import pMap from 'p-map';
import {
  folderOfManifest,
  isDataFile,
  isHidden,
  likelyOwnersOf,
  manifestKey,
  relativeKey,
} from '../folder/slot.js';
import type { Format } from '../format.js';
import { REQUESTS } from '../job.js';

/** Where to look for files. */
export interface Search {
  readonly store: ObjectStore;
  readonly key: string;
  readonly format: Format;
  readonly fileNames?: readonly string[];
  readonly signal?: AbortSignal;
  readonly logger?: Logger;
}

/** One look at a folder, by key, in natural order. */
export interface Listing {
  readonly data: ReadonlyMap<string, ObjectInfo>;
  readonly manifests: ReadonlyMap<string, ObjectInfo>;
  /** The names of everything else. */
  readonly others: readonly string[];
}

/** The folder above a file's partition folders, where a manifest that names the file would be. */
function homeOf(key: string): string {
  return joinKey(posix.dirname(key).replace(/((^|\/)[^/]+=[^/]*)+$/, ''));
}

/** Asks only about the named files and their slots, so it costs the same in a folder of any size. */
async function lookAtNamed(
  { store, key: root, format, signal }: Search,
  names: readonly string[],
): Promise<Listing> {
  const headAll = async (keys: string[]): Promise<Map<string, ObjectInfo>> => {
    const found = await pMap(new Set(keys), (key) => store.head(key, { signal }), REQUESTS);
    return new Map(found.flatMap((info) => (info ? [[info.key, info]] : [])));
  };
  const keys = names.map((name) => joinKey(root, name));
  const slots = keys.flatMap((key) =>
    likelyOwnersOf(key).map((slot) => manifestKey(homeOf(key), format, slot)),
  );
  const [data, manifests] = await Promise.all([headAll(keys), headAll(slots)]);
  return { data, manifests, others: [] };
}

export async function look(search: Search): Promise<Listing> {
  const { store, key: root, format, fileNames, signal } = search;
  if (fileNames) return lookAtNamed(search, fileNames);
  const listing = { data: new Map(), manifests: new Map(), others: [] as string[] };
  for (const info of await listObjects(store, root, { signal })) {
    const name = relativeKey(root, info.key);
    const home = folderOfManifest(name, format);
    if (home !== undefined && !isHidden(home)) listing.manifests.set(info.key, info);
    else if (isDataFile(format, name)) listing.data.set(info.key, info);
    else listing.others.push(name);
  }
  return listing;
}
