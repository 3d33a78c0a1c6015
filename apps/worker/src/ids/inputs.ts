import { sep } from 'node:path';
import type { FilePointer } from '@quarrykit/ids-context';
import { listObjects, resolveLocation, type ObjectStore } from '@quarrykit/objectstore';
import type { InputFile } from './job.js';

/** A location's key in a store, if it lies there. */
export function keyIn(store: ObjectStore, location: string): string | undefined {
  const [root, path] = [store.locate(''), location].map(
    (each) => `${each.replaceAll('\\', '/').replace(/\/$/, '')}/`,
  );
  return path!.startsWith(root!) ? path!.slice(root!.length, -1) : undefined;
}

/** The files that arguments name, each once. A folder stands for all below it but hidden files and what tasks wrote. */
export async function listInputs(
  args: readonly string[],
  store: ObjectStore,
  signal: AbortSignal,
): Promise<string[]> {
  const locations = new Set<string>();
  for (const argument of args) {
    const { store: holder, key } = resolveLocation(argument);
    const folder = holder.locate(key);
    const folderKey = keyIn(store, folder);
    const isWanted = (location: string): boolean => {
      if (/[/\\]\./.test(location.slice(folder.length))) return false;
      const stored = keyIn(store, location);
      if (stored === undefined || folderKey === undefined) return stored === undefined;
      return folderKey.split('/').length > 2 || !/^(_?ids|[^/]+\/[^/]+\/(IDS|PROCESSED|TMP))\//.test(stored);
    };
    // What cannot be listed is tried as a file, and fails alone with the reason.
    const listed = await listObjects(holder, key, { signal }).catch(() => []);
    const files = listed.map((info) => holder.locate(info.key)).filter(isWanted);
    for (const location of files.length > 0 ? files : [folder]) locations.add(location);
  }
  signal.throwIfAborted();
  return [...locations];
}

/** Makes an input a RAW file of the store, under its whole path, so that two files of one name stay apart. */
export async function addInput(
  { location, sourceId }: InputFile,
  { store, orgSlug, signal }: { store: ObjectStore; orgSlug: string; signal: AbortSignal },
): Promise<FilePointer> {
  const { addRawFile, getFilePointer, parseKey } = await import('@quarrykit/ids-context');
  const fileKey = keyIn(store, location);
  if (fileKey && parseKey(fileKey)) return getFilePointer({ fileKey }, { store, orgSlug, signal });
  const path = location.replace(/^\w+:\/\/|^[/\\]+/, '').replace(/^([a-z]):\\/i, '$1/');
  return addRawFile({
    store,
    orgSlug,
    sourceId,
    signal,
    from: resolveLocation(location),
    path: path.split(sep).join('/'),
  });
}
