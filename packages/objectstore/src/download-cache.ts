import { createHash, randomUUID } from 'node:crypto';
import { lstat, readdir, rename, rm, stat, writeFile } from 'node:fs/promises';
import { hostname, tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { changed } from './contract.js';
import { hasCode, QuarrykitError } from './errors.js';
import { checkKey } from './keys.js';
import { fileError } from './local/file-errors.js';
import { ignoring, linkOrCopy, makeFolder, pruneFolders } from './local/file-system.js';
import type { CallOptions, ObjectInfo, ObjectStore } from './store.js';

export interface DownloadCacheOptions {
  /** The cache makes a private folder inside this one. Default: the system's folder for temporary files. */
  readonly folder?: string;
}

/** An object as a local file, for reading only. Nobody else can remove it while the lease lasts. */
export interface Lease {
  /** Valid until `release`. */
  readonly path: string;
  /** Where the file stays after `release({ keep: true })`. */
  readonly keptPath: string;
  /** With `keep`, the copy stays for later readers. Without, it goes, unless another holds it or has kept it. */
  release(options?: { readonly keep?: boolean }): Promise<void>;
}

const ownerOnly = 0o700;
const unfinished = '~';
const abandonedAfterMs = 3_600_000;

const digest = (text: string, length: number): string =>
  createHash('sha256').update(text).digest('hex').slice(0, length);
const namesIn = async (folder: string): Promise<string[]> =>
  (await ignoring(['ENOENT'], readdir(folder))) ?? [];

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return !hasCode(error, 'ESRCH');
  }
}

function leaseInPlace(store: ObjectStore, { key }: ObjectInfo): Lease | undefined {
  const path = store.localPath?.(checkKey(key));
  return path === undefined ? undefined : { path, keptPath: path, release: () => Promise.resolve() };
}

/**
 * Local copies of objects, by store, key and ETag. Any readers and processes of one user may share a folder.
 *
 * Each lease is its own hard link in `held/`, and keeping adds one in `kept/`. So the file system counts
 * the references, there is nothing to lock, and a release removes only the name that it made.
 */
export class DownloadCache {
  /** The private folder that holds the copies. It exists only while there are any. */
  readonly folder: string;
  readonly #machine = digest(hostname(), 8);
  #swept: Promise<void> | undefined;

  constructor({ folder = tmpdir() }: DownloadCacheOptions = {}) {
    this.folder = resolve(folder, `quarrykit-cache-v1-${process.getuid?.() ?? 'user'}`);
  }

  /** Downloads that version of the object unless it is cached. Fails with `PRECONDITION_FAILED` if it was replaced. */
  async acquire(store: ObjectStore, info: ObjectInfo, { signal }: CallOptions = {}): Promise<Lease> {
    signal?.throwIfAborted();
    const download = (path: string): Promise<void> =>
      writeFile(path, store.get(info.key, { ifMatch: info.etag, signal }), { flag: 'wx', mode: 0o600 });
    const lease = (await this.peek(store, info)) ?? (await this.#hold(store, info, download));
    if (!lease) throw changed(store.locate(info.key));
    return lease;
  }

  /** A lease if that version is here already. It asks nothing of the store. */
  async peek(store: ObjectStore, info: ObjectInfo): Promise<Lease | undefined> {
    const inPlace = leaseInPlace(store, info);
    if (inPlace) return inPlace;
    for (const folder of Object.values(this.#foldersOf(store, info))) {
      const names = await namesIn(folder).catch((error: unknown) => {
        throw fileError('use the download cache in', this.folder, error);
      });
      for (const name of names.filter((name) => !name.endsWith(unfinished))) {
        const lease = await this.#hold(store, info, (path) =>
          ignoring(['ENOENT'], linkOrCopy(join(folder, name), path)),
        );
        if (lease) return lease;
      }
    }
    return undefined;
  }

  /**
   * Keeps a local file as the copy of an object that was just uploaded from it, and gives the copy's path.
   * The two may share their bytes: afterwards the file may be deleted or replaced, but not edited in place.
   */
  async adopt(store: ObjectStore, info: ObjectInfo, file: string): Promise<string> {
    const lease =
      leaseInPlace(store, info) ?? (await this.#hold(store, info, (path) => linkOrCopy(file, path)));
    if (!lease) {
      const message = `${file} is not a copy of ${store.locate(info.key)}: their sizes differ. Give the file that was uploaded.`;
      throw new QuarrykitError('PRECONDITION_FAILED', message);
    }
    await lease.release({ keep: true });
    return lease.keptPath;
  }

  /** Removes every kept copy. Leases stay valid. */
  async clear(): Promise<void> {
    if (!(await ignoring(['ENOENT'], lstat(this.folder)))) return;
    await this.#checkPrivate();
    await rm(join(this.folder, 'kept'), { recursive: true, force: true, maxRetries: 3 });
    await this.#prune(this.folder);
  }

  #foldersOf(store: ObjectStore, { key, etag }: ObjectInfo): { kept: string; held: string } {
    const entry = digest(JSON.stringify([store.locate(checkKey(key)), etag]), 32);
    return { kept: join(this.folder, 'kept', entry), held: join(this.folder, 'held', entry) };
  }

  /** Has `fill` make a file, and leases it. Undefined if no file of the object's size came of it. */
  async #hold(
    store: ObjectStore,
    info: ObjectInfo,
    fill: (path: string) => Promise<unknown>,
  ): Promise<Lease | undefined> {
    const { kept, held } = this.#foldersOf(store, info);
    // Only a hint for people and for tools that go by extension, so it can lose whatever a path or a glob would mind.
    const name = info.key
      .replace(/^.*\//s, '')
      .replace(/[^\w.-]/g, '_')
      .slice(-100);
    const path = join(held, `${this.#machine}-${process.pid}-${randomUUID()}-${name}`);
    const keptPath = join(kept, name);
    const draft = path + unfinished;
    try {
      await this.#claim(draft, fill);
      if ((await ignoring(['ENOENT'], stat(draft)))?.size !== info.size) return undefined;
      await rename(draft, path);
    } catch (error) {
      throw fileError('use the download cache in', this.folder, error);
    } finally {
      await this.#remove(draft);
    }

    let released: Promise<void> | undefined;
    const release = async (keep?: boolean): Promise<void> => {
      try {
        if (keep) await makeFolder(kept, ownerOnly).then(() => rename(path, keptPath));
      } catch (error) {
        throw fileError('keep a copy in', this.folder, error);
      } finally {
        await this.#remove(path);
      }
    };
    return { path, keptPath, release: (options) => (released ??= release(options?.keep)) };
  }

  async #claim(draft: string, fill: (path: string) => Promise<unknown>): Promise<void> {
    // Another reader's release removes a folder that is empty, so a placeholder holds it until the draft exists.
    const placeholder = draft + unfinished;
    await makeFolder(placeholder, ownerOnly);
    try {
      await this.#checkPrivate();
      await (this.#swept ??= this.#sweep());
      await fill(draft);
    } finally {
      await rm(placeholder, { recursive: true, force: true });
    }
  }

  async #checkPrivate(): Promise<void> {
    const stats = await lstat(this.folder);
    if (
      !process.getuid ||
      (stats.isDirectory() && stats.uid === process.getuid() && (stats.mode & 0o077) === 0)
    )
      return;
    const message = `Other users can reach the download cache in ${this.folder}. Remove that folder, or choose another.`;
    throw new QuarrykitError('ACCESS_DENIED', message);
  }

  /** Removes what killed processes held. It waits an hour, as containers can share a host name but not process ids. */
  async #sweep(): Promise<void> {
    const held = join(this.folder, 'held');
    for (const entry of await namesIn(held)) {
      for (const name of await namesIn(join(held, entry))) {
        const [machine, pid] = name.split('-');
        if (machine !== this.#machine || isRunning(Number(pid))) continue;
        const stats = await ignoring(['ENOENT'], lstat(join(held, entry, name)));
        if (stats && Date.now() - stats.ctimeMs > abandonedAfterMs)
          await this.#remove(join(held, entry, name));
      }
    }
  }

  async #remove(path: string): Promise<void> {
    await ignoring(['ENOTDIR', 'EACCES'], rm(path, { recursive: true, force: true }));
    await this.#prune(dirname(path));
  }

  #prune(folder: string): Promise<void> {
    return pruneFolders(folder, dirname(this.folder));
  }
}
