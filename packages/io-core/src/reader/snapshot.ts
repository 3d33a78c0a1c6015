import { posix } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { joinKey, type ObjectInfo, QuarrykitError } from '@quarrykit/objectstore';
import pMap from 'p-map';
import { type Manifest, readStored } from '../folder/manifest.js';
import { folderOfManifest, hasExtensionOf, isHidden, numbersOf, relativeKey } from '../folder/slot.js';
import { invalidOption, REQUESTS } from '../job.js';
import { type Listing, look, type Search } from './listing.js';

/** How often to look again at a folder that writers keep changing. */
const MAX_LOOKS = 14;
/** After this many looks, a promotion is taken to have been cut off, and its staged files are read. */
const PATIENT_LOOKS = 7;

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

interface SlotView {
  readonly key: string;
  readonly manifest: Manifest;
  /** Whether the manifest has stayed the same since the first of the two listings. */
  readonly isSteady: boolean;
  readonly keyOf: (name: string) => string;
}

function notFound({ store, key, format }: Search, { others, manifests }: Listing): QuarrykitError {
  const other = others.find((name) => !isHidden(name));
  let hint = 'Check the path and the store.';
  if (manifests.size > 0 || others.some((name) => /(^|\/)_attempts\//.test(name)))
    hint = 'A write there has not finished.';
  else if (other) hint = `It holds other files, such as ${other}: is this the right reader?`;
  return new QuarrykitError(
    'NOT_FOUND',
    `There are no ${format.name} files at ${store.locate(key)}. ${hint}`,
  );
}

async function readSlots(
  { store, format, signal }: Search,
  before: Listing,
  after: Listing,
): Promise<SlotView[] | undefined> {
  const view = async (key: string): Promise<SlotView | undefined> => {
    const stored = await readStored<Manifest>(store, key, { signal });
    const isSteady = stored?.etag === before.manifests.get(key)?.etag;
    return (
      stored && {
        key,
        manifest: stored.value,
        isSteady,
        keyOf: (name) => joinKey(folderOfManifest(key, format), name),
      }
    );
  };
  const slots = await pMap(after.manifests.keys(), view, REQUESTS);
  return slots.every((slot) => slot !== undefined) ? slots : undefined;
}

function inNaturalOrder(keys: Iterable<string>): string[] {
  const padded = [...keys].map((key) => ({
    key,
    order: key.replace(/\d+/g, (digits) => digits.padStart(20, '0')),
  }));
  return padded.sort((a, b) => (a.order < b.order ? -1 : 1)).map(({ key }) => key);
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
  const { store, key: root, fileNames, signal, logger } = search;
  const wanted = fileNames && new Set(fileNames.map((name) => joinKey(root, name)));
  const slots = await readSlots(search, before, after);
  if (!slots) return undefined;

  // A slot's first write, while it is under way, is simply later than this snapshot.
  const isLater = ({ manifest, isSteady }: SlotView): boolean =>
    manifest.isFirst && (!isSteady || !!manifest.pending);
  const chosen = new Map(before.data);
  for (const { manifest, keyOf } of slots.filter(isLater))
    for (const { name } of manifest.files) chosen.delete(keyOf(name));
  if ([...chosen].some(([key, { etag }]) => after.data.get(key)?.etag !== etag)) return undefined;

  const manifests = [];
  for (const { key, manifest, isSteady, keyOf } of slots.filter((slot) => !isLater(slot))) {
    const isWanted = (name: string): boolean => wanted?.has(keyOf(name)) ?? true;
    const files = manifest.files.filter(({ name }) => isWanted(name));
    const obsolete = manifest.pending?.obsolete.filter(isWanted) ?? [];
    if (wanted && files.length + obsolete.length === 0) continue;
    if (!isSteady || (manifest.pending && wait)) return undefined;

    manifests.push(manifest);
    for (const name of obsolete) chosen.delete(keyOf(name));
    for (const { name, size } of files) {
      const staged = manifest.pending?.staged[name];
      const info = staged ? await store.head(keyOf(staged), { signal }) : after.data.get(keyOf(name));
      if (staged ? !info : info?.etag !== before.data.get(keyOf(name))?.etag) return undefined;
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
    const hint = after.data.has(missing) ? 'Its write has not finished.' : 'Names are relative to path.';
    throw new QuarrykitError('NOT_FOUND', `There is no file ${store.locate(missing)}. ${hint}`);
  }
  if (!wanted && chosen.size + manifests.length === 0 && !isEmptyOutput(after)) throw notFound(search, after);
  const order = wanted ? [...wanted] : inNaturalOrder(chosen.keys());
  return { files: order.map((key) => ({ name: relativeKey(root, key), info: chosen.get(key)! })), manifests };
}

/** Whether our writers made every file, and none has changed its size since. */
export function isOwn({ files, manifests }: Snapshot): boolean {
  const idOf = (name: string, size: number): string => `${posix.basename(name)} ${size}`;
  const written = new Set(manifests.flatMap((it) => it.files.map(({ name, size }) => idOf(name, size))));
  return files.every(({ name, info }) => written.has(idOf(name, info.size)));
}

/** Spark's way to say that a job finished with no rows. */
function isEmptyOutput({ others }: Listing): boolean {
  return others.includes('_SUCCESS') && others.every(isHidden);
}

/** Finds the files to read: the one that the key names, those in `fileNames`, or all in the folder. */
export async function takeSnapshot(search: Search): Promise<Snapshot> {
  const { store, key, format, fileNames, signal } = search;
  const single = (info: ObjectInfo): Snapshot => {
    if (fileNames) throw invalidOption('path', store.locate(key), 'a folder when fileNames is given');
    return { files: [{ name: posix.basename(key), info }], manifests: [] };
  };
  const hasExtension = hasExtensionOf(format, key);
  const file = key === '' || (fileNames && !hasExtension) ? undefined : await store.head(key, { signal });
  // Some tools leave an empty object with the name of each folder.
  if (file && (file.size > 0 || (hasExtension && store.localPath))) return single(file);

  let before = await look(search);
  if (file && before.data.size + before.manifests.size === 0) return single(file);
  const mayBeOurs = before.manifests.size > 0 || [...before.data.keys()].some(numbersOf);
  for (let round = 1; round <= MAX_LOOKS; round++) {
    const after = mayBeOurs ? await look(search) : before;
    const snapshot = await reconcile(search, before, after, round < PATIENT_LOOKS);
    if (snapshot) return snapshot;
    await sleep(Math.min(250, 5 * 2 ** round));
    before = await look(search);
  }
  const message = `Writers kept changing ${store.locate(key)} while it was being listed. Read it again when they are done.`;
  throw new QuarrykitError('CHANGED_WHILE_READING', message, { retryable: true });
}
