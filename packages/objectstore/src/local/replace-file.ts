import { createHash, randomUUID } from 'node:crypto';
import { readdir, rename, rm, rmdir, stat } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { hasCode, QuarrykitError } from '../errors.js';
import { ignoring, makeFolder } from './file-system.js';

/** Starts the name of everything that the store keeps for itself. */
export const reservedPrefix = '.quarrykit-';

/** A lock is held for three system calls, so one that is this old belongs to a process that died. */
const staleAfterMs = 3000;
const abandonedAfterMs = 24 * 3_600_000;

/** Says whether it did. */
async function removeIfEmpty(folder: string): Promise<boolean> {
  const removal = rmdir(folder).then(() => true);
  return (await ignoring(['ENOENT', 'ENOTEMPTY', 'EEXIST'], removal)) ?? false;
}

async function takeLock(draftFolder: string, lock: string, signal?: AbortSignal): Promise<void> {
  let seen = { holder: '', since: 0 };
  for (;;) {
    try {
      await rename(draftFolder, lock);
      return;
    } catch (error) {
      const windowsSaysTaken = process.platform === 'win32' && hasCode(error, 'EPERM');
      if (!hasCode(error, 'ENOTEMPTY', 'EEXIST') && !windowsSaysTaken) throw error;
    }
    const [holder] = (await ignoring(['ENOENT'], readdir(lock))) ?? [];
    if (holder === undefined) await removeIfEmpty(lock);
    else if (holder !== seen.holder) seen = { holder, since: performance.now() };
    else if (performance.now() - seen.since > staleAfterMs) await rm(join(lock, holder), { force: true });
    await sleep(1 + Math.random() * 4);
    signal?.throwIfAborted();
  }
}

/**
 * Has `write` make a draft, and moves it to `path` unless `check` throws. No other process replaces the file in between.
 *
 * The lock is a folder that holds its owner's draft: renaming onto a folder works only while that is empty or missing.
 * So one rename both publishes and unlocks, and breaking a dead owner's lock, by deleting its draft, is safe even if
 * the owner was only slow: it has nothing left to publish.
 */
export async function replaceFile<T>(
  path: string,
  write: (draft: string) => Promise<T>,
  check: () => Promise<void>,
  signal?: AbortSignal,
): Promise<T> {
  const id = `${reservedPrefix}${randomUUID()}`;
  const draftFolder = join(dirname(path), id);
  // Names that some file systems take for the same file share a lock.
  const name = createHash('sha256').update(basename(path).normalize().toLowerCase()).digest('hex');
  const lock = join(dirname(path), `${reservedPrefix}lock-${name.slice(0, 32)}`);

  await makeFolder(draftFolder);
  let written: T;
  try {
    written = await write(join(draftFolder, id));
    await takeLock(draftFolder, lock, signal);
  } catch (error) {
    await rm(draftFolder, { recursive: true, force: true });
    throw error;
  }
  try {
    await check();
    await rename(join(lock, id), path).catch((cause: unknown) => {
      if (!hasCode(cause, 'ENOENT')) throw cause;
      const message = `The write to ${path} stalled, and another took its turn. Try again.`;
      throw new QuarrykitError('STORE_UNAVAILABLE', message, { cause, retryable: true });
    });
    return written;
  } finally {
    // The draft outlives a failure, and also a rename onto another link to itself.
    if (!(await removeIfEmpty(lock))) {
      await rm(join(lock, id), { force: true });
      await removeIfEmpty(lock);
    }
  }
}

/** Frees the space of the drafts, among a folder's entries, that a killed process left a day ago or more. */
export async function removeAbandonedDrafts(folder: string, names: readonly string[]): Promise<void> {
  for (const name of names.filter((name) => name.startsWith(reservedPrefix))) {
    try {
      // A link to an old file is as old as the file, but making the link sets ctime.
      const { ctimeMs } = await stat(join(folder, name, name));
      if (Date.now() - ctimeMs > abandonedAfterMs) await rm(join(folder, name), { recursive: true });
    } catch {
      // It is a lock, or was just published, or is not ours to remove.
    }
  }
}
