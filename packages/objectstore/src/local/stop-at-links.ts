import { lstat } from 'node:fs/promises';
import { fileError } from './file-errors.js';
import { ignoring } from './file-system.js';

/** The keys, with a linked folder below `folder` standing in for all that lies behind it. */
export async function stopAtLinks(
  keys: readonly string[],
  folder: string,
  pathOf: (key: string) => string,
): Promise<string[]> {
  const links = new Map<string, boolean>();
  const isLink = async (key: string): Promise<boolean> => {
    if (!links.has(key)) {
      const stats = await ignoring(['ENOENT', 'ENOTDIR'], lstat(pathOf(key))).catch((error: unknown) => {
        throw fileError('read', pathOf(key), error);
      });
      links.set(key, stats?.isSymbolicLink() ?? false);
    }
    return links.get(key)!;
  };

  const stopped = new Set<string>();
  for (const key of keys) {
    let slash = key.indexOf('/', folder.length);
    while (slash !== -1 && !(await isLink(key.slice(0, slash)))) slash = key.indexOf('/', slash + 1);
    stopped.add(slash === -1 ? key : key.slice(0, slash));
  }
  return [...stopped];
}
