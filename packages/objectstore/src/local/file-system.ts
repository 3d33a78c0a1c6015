import { copyFile, link, mkdir, realpath, rmdir } from 'node:fs/promises';
import { dirname } from 'node:path';
import { hasCode } from '../errors.js';

/** Gives undefined in place of the errors with these codes. */
export async function ignoring<T>(codes: string[], call: Promise<T>): Promise<T | undefined> {
  try {
    return await call;
  } catch (error) {
    if (hasCode(error, ...codes)) return undefined;
    throw error;
  }
}

export async function makeFolder(folder: string, mode?: number): Promise<void> {
  for (let attempt = 1; ; attempt++) {
    try {
      await mkdir(folder, { recursive: true, mode });
      return;
    } catch (error) {
      // A delete may remove an empty parent between two steps of mkdir. Node may then take it for a file.
      if (!hasCode(error, 'ENOENT', 'ENOTDIR') || attempt === 100) throw error;
    }
  }
}

/** Removes empty folders, from this one up to but not including `root`. */
export async function pruneFolders(folder: string, root: string): Promise<void> {
  try {
    for (let path = folder; path.length > root.length; path = dirname(path)) await rmdir(path);
  } catch {
    // This folder is in use, or not ours to remove, and so are those above it.
  }
}

/** Gives a file a second name, or a copy where the file system has no way to. */
export async function linkOrCopy(from: string, to: string): Promise<void> {
  const source = await realpath(from);
  await link(source, to).catch(() => copyFile(source, to));
}
