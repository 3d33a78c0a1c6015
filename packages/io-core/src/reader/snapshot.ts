import { posix } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  joinKey,
  listObjects,
  type Logger,
  type ObjectInfo,
  type ObjectStore,
  QuarrykitError,
} from '@quarrykit/objectstore';
import pMap from 'p-map';
import { type Manifest, readStored } from '../folder/manifest.js';
import {
  folderOfManifest,
  hasExtensionOf,
  isDataFile,
  likelyOwnersOf,
  manifestKey,
  numbersOf,
  relativeKey,
} from '../folder/slot.js';
import type { Format } from '../format.js';
import { invalidOption, REQUESTS } from '../job.js';

/** How often to look again at a folder that writers keep changing. */
const MAX_LOOKS = 12;
/** After this many looks, a promotion is taken to have been cut off, and its staged files are read. */
const PATIENT_LOOKS = 6;

export interface DataFile {
  /** Relative to the folder that is read. */
  readonly name: string;
  readonly info: ObjectInfo;
}

/** The data files at one moment, in reading order, with the manifests of those that our writers made. */
export interface Snapshot {
  readonly files: readonly DataFile[];
  readonly manifests: readonly Manifest[];
}

export interface Search {
  readonly store: ObjectStore;
  readonly key: string;
  readonly format: Format;
  readonly fileNames?: readonly string[];
  readonly signal?: AbortSignal;
  readonly logger?: Logger;
}

type Listing = ReadonlyMap<string, ObjectInfo>;

/** A folder above a file's partition folders: where the manifest that names the file would be. */
function homeOf(key: string): string {
  return joinKey(posix.dirname(key).replace(/((^|\/)[^/]+=[^/]*)+$/, ''));
}

async function look({ store, key: folder, format, fileNames, signal }: Search): Promise<Listing> {
  let found;
  if (fileNames) {
    const keys = fileNames.map((name) => joinKey(folder, name));
    const manifests = keys.flatMap((key) =>
      likelyOwnersOf(key).map((slot) => manifestKey(homeOf(key), format, slot)),
    );
    found = await pMap(new Set([...keys, ...manifests]), (key) => store.head(key, { signal }), REQUESTS);
  } else {
    found = await listObjects(store, folder, { signal });
  }
  return new Map(found.flatMap((info) => (info ? [[info.key, info]] : [])));
}

function notFound({ store, key, format, fileNames }: Search, listing: Listing): QuarrykitError {
  const names = [...listing.keys()].map((it) => relativeKey(key, it));
  const other = names.find((name) => !/(^|\/)[_.]/.test(name));
  let hint = 'Check the path and the store.';
  if (names.some((name) => /(^|\/)_attempts\//.test(name))) hint = 'A write there has not finished.';
  else if (other && !fileNames) hint = `It holds other files, such as ${other}: is this the right reader?`;
  const message = `There are no ${format.extensions.join(' or ')} files at ${store.locate(key)}. ${hint}`;
  return new QuarrykitError('NOT_FOUND', message);
}

/**
 * What two listings agree on, or undefined if a write took effect between them. No listing is atomic, but whatever is
 * the same in two that follow each other was so at the moment between them.
 */
async function reconcile(
  search: Search,
  before: Listing,
  after: Listing,
  wait: boolean,
): Promise<Snapshot | undefined> {
  const { store, key: root, format, fileNames, signal, logger } = search;
  const isSteady = (key: string): boolean => before.get(key)?.etag === after.get(key)?.etag;
  const wanted = fileNames && new Set(fileNames.map((name) => joinKey(root, name)));
  const isWanted = (key: string): boolean => wanted?.has(key) ?? isDataFile(format, relativeKey(root, key));
  const chosen = new Map([...after].filter(([key]) => isWanted(key) && before.has(key)));
  if (![...before.keys()].filter(isWanted).every(isSteady)) return undefined;

  const isVisible = (key: string): boolean => {
    const folder = folderOfManifest(key, format);
    return (
      folder !== undefined &&
      (!!wanted || isDataFile(format, relativeKey(root, joinKey(folder, 'a' + format.extensions[0]))))
    );
  };
  const keys = [...after.keys()].filter(isVisible);
  const stored = await pMap(keys, (key) => readStored<Manifest>(store, key, { signal }), REQUESTS);
  const manifests = [];
  for (const [i, key] of keys.entries()) {
    const keyOf = (name: string): string => joinKey(folderOfManifest(key, format), name);
    const manifest = stored[i]?.value;
    if (!manifest) return undefined;
    const files = manifest.files.filter(({ name }) => isWanted(keyOf(name)));
    const obsolete = manifest.pending?.obsolete.map(keyOf).filter(isWanted) ?? [];
    if (wanted && files.length + obsolete.length === 0) continue;
    // A slot that was first claimed while we looked is simply later than this snapshot.
    const isLater = !wanted && !before.has(key) && obsolete.length === 0;
    if (isLater && !files.some(({ name }) => before.has(keyOf(name)))) continue;
    if (stored[i]?.etag !== before.get(key)?.etag || (manifest.pending && wait)) return undefined;

    manifests.push(manifest);
    for (const name of obsolete) chosen.delete(name);
    for (const { name, size } of files) {
      const staged = manifest.pending?.staged[name];
      const info = staged ? await store.head(keyOf(staged), { signal }) : after.get(keyOf(name));
      if (!isSteady(keyOf(name)) || (staged && !info)) return undefined;
      if (!info) {
        const message = `${store.locate(keyOf(name))} is missing from a finished write. Restore it, or delete ${store.locate(key)} to read the folder as it is.`;
        throw new QuarrykitError('FILE_MISSING', message);
      }
      if (info.size !== size)
        logger?.warn('A file was changed after it was written', { file: store.locate(info.key) });
      chosen.set(keyOf(name), info);
    }
  }

  const missing = [...(wanted ?? [])].find((key) => !chosen.has(key));
  if (missing !== undefined) {
    if (after.has(missing) && !before.has(missing)) return undefined;
    throw new QuarrykitError(
      'NOT_FOUND',
      `There is no file ${store.locate(missing)}. Names are relative to path.`,
    );
  }
  if (chosen.size + manifests.length === 0 && !after.has(joinKey(root, '_SUCCESS')))
    throw notFound(search, after);
  const order = wanted ? [...wanted] : inNaturalOrder([...chosen.keys()]);
  return { files: order.map((key) => ({ name: relativeKey(root, key), info: chosen.get(key)! })), manifests };
}

function inNaturalOrder(keys: string[]): string[] {
  const sortKeys = new Map(
    keys.map((key) => [key, key.replace(/\d+/g, (digits) => digits.padStart(20, '0'))]),
  );
  return keys.sort((a, b) => (sortKeys.get(a)! < sortKeys.get(b)! ? -1 : 1));
}

/** Finds the files to read: the one that the key names, those in `fileNames`, or all in the folder. */
export async function takeSnapshot(search: Search): Promise<Snapshot> {
  const { store, key, format, fileNames, signal } = search;
  const single = (info: ObjectInfo): Snapshot => {
    if (fileNames) throw invalidOption('path', store.locate(key), 'a folder when fileNames is given');
    return { files: [{ name: posix.basename(key), info }], manifests: [] };
  };
  const file =
    key === '' || (fileNames && !hasExtensionOf(format, key)) ? undefined : await store.head(key, { signal });
  // Some tools leave an empty object with the name of each folder.
  if (file && (file.size > 0 || hasExtensionOf(format, key))) return single(file);
  if (fileNames?.length === 0) return { files: [], manifests: [] };

  let before = await look(search);
  if (file && before.size === 0) return single(file);
  const mayBeOurs = [...before.keys()].some(
    (it) => numbersOf(it) ?? folderOfManifest(it, format) !== undefined,
  );
  for (let round = 1; round <= MAX_LOOKS; round++) {
    const after = mayBeOurs ? await look(search) : before;
    const snapshot = await reconcile(search, before, after, round < PATIENT_LOOKS);
    if (snapshot) return snapshot;
    before = after;
    await sleep(Math.min(250, 10 * 2 ** round), undefined, { signal });
  }
  const message = `Writers kept changing ${store.locate(key)} while it was being listed. Read it again when they are done.`;
  throw new QuarrykitError('CHANGED_WHILE_READING', message, { retryable: true });
}
