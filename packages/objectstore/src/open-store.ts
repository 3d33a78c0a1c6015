import { basename, dirname, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { QuarrykitError } from './errors.js';
import { localStore } from './local/local-store.js';
import type { StoreOptions } from './s3/options.js';
import type { ObjectLocation, ObjectStore } from './store.js';

function localPathOf(location: string): string {
  const scheme = /^([a-z][a-z\d+.-]+):\/\//i.exec(location)?.[1]?.toLowerCase();
  if (scheme === undefined) return resolve(location);
  if (scheme === 'file') return resolve(fileURLToPath(location));
  throw new QuarrykitError(
    'INVALID_LOCATION',
    `There is no store for ${scheme}://. Give a path or a file:// URI.`,
  );
}

/** Opens a folder or a URI as a store. Nothing is touched until the first call. */
export const openStore: (location: string, options?: StoreOptions) => ObjectStore = (location) =>
  localStore(localPathOf(location));

/** Splits the path or URI of a file or a folder into a store and a key in it. */
export const resolveLocation: (pathOrUri: string, options?: StoreOptions) => ObjectLocation = (pathOrUri) => {
  const path = localPathOf(pathOrUri);
  return { store: localStore(dirname(path)), key: basename(path) };
};
