import type { BigIntStats } from 'node:fs';
import { open, readdir, stat, unlink } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { chunksOf } from '../body.js';
import { groupsOf } from '../concurrency.js';
import { changed, checkConditions, clampRange, notFound } from '../contract.js';
import { hasCode, QuarrykitError } from '../errors.js';
import { checkKey, folderOf } from '../keys.js';
import type {
  Body,
  CallOptions,
  GetOptions,
  ObjectInfo,
  ObjectStore,
  PutOptions,
  StreamedBody,
} from '../store.js';
import { fileError } from './file-errors.js';
import { ignoring, linkOrCopy, pruneFolders } from './file-system.js';
import { removeAbandonedDrafts, replaceFile, reservedPrefix } from './replace-file.js';

const missing = ['ENOENT', 'ENOTDIR'];
const readSize = 1 << 20;
const callsAtOnce = 64;

function infoOf(key: string, { ino, size, mtimeNs, mtime }: BigIntStats): ObjectInfo {
  const etag = [ino, size, mtimeNs].map((part) => part.toString(36)).join('-');
  return { key, size: Number(size), etag, lastModified: mtime };
}

async function writeDraft(
  path: string,
  first: IteratorResult<Uint8Array>,
  rest: AsyncIterator<Uint8Array>,
  { onWritten }: Partial<StreamedBody>,
): Promise<BigIntStats> {
  const file = await open(path, 'wx');
  try {
    for (let next = first; !next.done; next = await rest.next()) {
      const chunk = next.value;
      for (let done = 0; done < chunk.length;) done += (await file.write(chunk, done)).bytesWritten;
      onWritten?.(chunk);
    }
    // Inodes are reused and the kernel's file clock ticks in milliseconds, so two quick writes could share an ETag.
    const now = (performance.timeOrigin + performance.now()) / 1000;
    await ignoring(['EPERM'], file.utimes(now, now));
    return await file.stat({ bigint: true });
  } finally {
    await file.close();
  }
}

class LocalStore implements ObjectStore {
  readonly #root: string;

  constructor(folder: string) {
    this.#root = resolve(folder);
  }

  locate(key: string): string {
    return join(this.#root, key);
  }

  localPath(key: string): string {
    if (`/${key}`.includes(`/${reservedPrefix}`)) {
      const message = `The store keeps names that start with ${reservedPrefix} for itself. Choose another key than ${key}.`;
      throw new QuarrykitError('INVALID_KEY', message);
    }
    return this.locate(key && checkKey(key));
  }

  async *get(key: string, { range, ifMatch, signal }: GetOptions = {}): AsyncGenerator<Uint8Array> {
    const path = this.localPath(checkKey(key));
    signal?.throwIfAborted();
    let file;
    try {
      file = await ignoring(missing, open(path));
      const stats = await file?.stat({ bigint: true });
      if (!file || !stats?.isFile()) throw notFound(path);
      const { etag, size } = infoOf(key, stats);
      if (ifMatch !== undefined && ifMatch !== etag) throw changed(path);
      const { start, end } = clampRange(range, size);
      for (let position = start; position < end;) {
        signal?.throwIfAborted();
        const buffer = Buffer.allocUnsafeSlow(Math.min(readSize, end - position));
        const { bytesRead } = await file.read(buffer, 0, buffer.length, position);
        if (bytesRead === 0) throw changed(path);
        position += bytesRead;
        yield buffer.subarray(0, bytesRead);
      }
    } catch (error) {
      throw fileError('read', path, error);
    } finally {
      await file?.close();
    }
  }

  async head(key: string, { signal }: CallOptions = {}): Promise<ObjectInfo | undefined> {
    const path = this.localPath(checkKey(key));
    signal?.throwIfAborted();
    const stats = await this.#stat(path);
    return stats?.isFile() ? infoOf(key, stats) : undefined;
  }

  async put(key: string, body: Body, options: PutOptions = {}): Promise<ObjectInfo> {
    const chunks = chunksOf(body, options.signal);
    try {
      // Asked for at once: a Node stream that fails before anyone listens takes the process down.
      const first = await chunks.next();
      return infoOf(
        key,
        await this.#replace(key, (draft) => writeDraft(draft, first, chunks, body as StreamedBody), options),
      );
    } finally {
      await chunks.return(undefined);
    }
  }

  async copy(from: string, to: string, options: CallOptions = {}): Promise<void> {
    if (!(await this.head(from, options))) throw notFound(this.locate(from));
    const write = (draft: string): Promise<void> =>
      linkOrCopy(this.locate(from), draft).catch((error: unknown) => {
        throw hasCode(error, ...missing) ? notFound(this.locate(from), error) : error;
      });
    await this.#replace(to, write, options);
  }

  async *list(prefix: string, { signal }: CallOptions = {}): AsyncGenerator<ObjectInfo> {
    const folder = folderOf(prefix);
    signal?.throwIfAborted();
    const stats = await this.#stat(this.locate(folder));
    if (stats?.isDirectory()) yield* this.#walk(folder, [stats], signal);
  }

  async delete(keys: readonly string[], { signal }: CallOptions = {}): Promise<void> {
    const paths = keys.map((key) => this.localPath(checkKey(key)));
    const emptied = new Set<string>();
    const remove = async (path: string): Promise<void> => {
      try {
        await unlink(path);
        emptied.add(dirname(path));
      } catch (error) {
        if (hasCode(error, ...missing) || (await this.#stat(path))?.isDirectory()) return;
        throw fileError('delete', path, error);
      }
    };
    for (const group of groupsOf(paths, callsAtOnce)) {
      signal?.throwIfAborted();
      await Promise.all(group.map(remove));
    }
    for (const folder of emptied) await pruneFolders(folder, this.#root);
  }

  async #stat(path: string): Promise<BigIntStats | undefined> {
    return ignoring(missing, stat(path, { bigint: true })).catch((error: unknown) => {
      throw fileError('read', path, error);
    });
  }

  async #replace<T>(key: string, write: (draft: string) => Promise<T>, options: PutOptions): Promise<T> {
    const path = this.localPath(checkKey(key));
    const check = async (): Promise<void> => {
      if (options.ifAbsent || options.ifMatch !== undefined)
        checkConditions(path, await this.head(key), options);
    };
    try {
      return await replaceFile(path, write, check, options.signal);
    } catch (error) {
      await pruneFolders(dirname(path), this.#root);
      throw fileError('write', path, error);
    }
  }

  async *#walk(folder: string, parents: BigIntStats[], signal?: AbortSignal): AsyncGenerator<ObjectInfo> {
    const names = await ignoring(missing, readdir(this.locate(folder))).catch((error: unknown) => {
      throw fileError('list', this.locate(folder), error);
    });
    await removeAbandonedDrafts(this.locate(folder), names ?? []);
    const keys = (names ?? [])
      .filter((name) => !name.startsWith(reservedPrefix))
      .map((name) => folder + name);
    for (const group of groupsOf(keys, callsAtOnce)) {
      signal?.throwIfAborted();
      const entries = group.map(async (key) => ({ key, stats: await this.#stat(this.locate(key)) }));
      for (const { key, stats } of await Promise.all(entries)) {
        if (stats?.isFile()) yield infoOf(key, stats);
        if (!stats?.isDirectory()) continue;
        const loopsBack = parents.some(({ dev, ino }) => dev === stats.dev && ino === stats.ino);
        if (!loopsBack) yield* this.#walk(`${key}/`, [...parents, stats], signal);
      }
    }
  }
}

/** A store in a folder, which is made on the first write. Safe to share between processes. */
export function localStore(folder: string): ObjectStore {
  return new LocalStore(folder);
}
