import { basename, dirname } from 'node:path';
import {
  DownloadCache,
  type Lease,
  localStore,
  type ObjectStore,
  QuarrykitError,
} from '@quarrykit/objectstore';
import { explainChange, storeSource } from '../byte-source.js';
import type { ByteSource } from '../format.js';
import { type JobOptions, retried } from '../job.js';
import type { DataFile } from './snapshot.js';

const MiB = 1024 * 1024;
/** A larger file is read from the store as it is needed, unless its copy is to be kept. */
const MAX_DOWNLOAD_BYTES = 256 * MiB;
/** Past this, a download that is not to be kept goes as soon as it has been read. */
const MAX_HELD_BYTES = 1024 * MiB;

interface SourcesOptions extends Pick<JobOptions, 'cache' | 'logger'> {
  readonly signal: AbortSignal;
  readonly cleanupOnClose?: boolean;
}

interface Download {
  readonly lease: Promise<Lease>;
  readers: number;
}

/** Gives a reader the bytes of its files: from a local copy where there is one, and otherwise from the store. */
export class Sources {
  readonly #store: ObjectStore;
  readonly #options: SourcesOptions;
  readonly #cache: DownloadCache;
  readonly #keep: boolean;
  readonly #downloads = new Map<DataFile, Download>();
  readonly #peeks = new Map<DataFile, Promise<Lease | undefined>>();
  #heldBytes = 0;

  constructor(store: ObjectStore, options: SourcesOptions) {
    this.#store = store;
    this.#options = options;
    this.#cache = options.cache ?? new DownloadCache();
    this.#keep = options.cleanupOnClose === false;
  }

  /** Starts to download files that will be read whole. */
  prefetch(files: readonly DataFile[]): void {
    if (this.#store.localPath) return;
    for (const file of files) if (this.#keep || file.info.size <= MAX_DOWNLOAD_BYTES) this.#download(file);
  }

  /** Lends a file's bytes for as long as `read` goes on. */
  async *read<T>(file: DataFile, read: (source: ByteSource) => AsyncIterable<T>): AsyncGenerator<T> {
    const download = this.#downloads.get(file);
    if (download) download.readers++;
    try {
      const source = await this.open(file);
      this.#options.logger?.debug('Reading', { file: source.name, bytes: source.size });
      yield* read(source);
    } finally {
      if (download && --download.readers === 0 && !this.#keep && this.#heldBytes > MAX_HELD_BYTES) {
        this.#forget(file, download);
        await (await download.lease).release();
      }
    }
  }

  async open(file: DataFile): Promise<ByteSource> {
    const { signal } = this.#options;
    signal.throwIfAborted();
    const name = this.#store.locate(file.info.key);
    const lease = this.#store.localPath
      ? undefined
      : await (this.#downloads.get(file)?.lease ?? this.#peek(file));
    if (!lease) return storeSource(this.#store, file.info, { signal });
    const folder = localStore(dirname(lease.path));
    const info = await folder.head(basename(lease.path), { signal });
    if (info) return storeSource(folder, info, { signal, name });
    const message = `The download of ${name} was removed from ${this.#cache.folder} while in use. Read it again with a new reader.`;
    throw new QuarrykitError('CHANGED_WHILE_READING', message, { retryable: true });
  }

  /** The path of a local copy that lasts until `close`. */
  async pin(file: DataFile): Promise<string> {
    const download = this.#download(file);
    download.readers++;
    return (await download.lease).path;
  }

  /** Call after aborting the signal. */
  async close(): Promise<void> {
    const leases = [...this.#peeks.values(), ...[...this.#downloads.values()].map(({ lease }) => lease)];
    this.#peeks.clear();
    this.#downloads.clear();
    const release = async (lease: Promise<Lease | undefined>): Promise<void> =>
      (await lease.catch(() => undefined))?.release({ keep: this.#keep });
    await Promise.all(leases.map(release));
  }

  #peek(file: DataFile): Promise<Lease | undefined> {
    if (!this.#peeks.has(file)) this.#peeks.set(file, this.#cache.peek(this.#store, file.info));
    return this.#peeks.get(file)!;
  }

  #download(file: DataFile): Download {
    const { signal, logger } = this.#options;
    signal.throwIfAborted();
    const known = this.#downloads.get(file);
    if (known) return known;
    const name = this.#store.locate(file.info.key);
    logger?.debug('Fetching', { file: name, bytes: file.info.size });
    const lease = retried(() => this.#cache.acquire(this.#store, file.info, { signal }), this.#options).catch(
      (error: unknown) => Promise.reject(explainChange(error, name) as Error),
    );
    const download = { lease, readers: 0 };
    // A download that failed is started afresh by the next read.
    lease.catch(() => this.#forget(file, download));
    this.#downloads.set(file, download);
    this.#heldBytes += file.info.size;
    return download;
  }

  #forget(file: DataFile, download: Download): void {
    if (this.#downloads.get(file) !== download) return;
    this.#downloads.delete(file);
    this.#heldBytes -= file.info.size;
  }
}
