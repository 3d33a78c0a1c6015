import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { localStore, type Logger, type ObjectInfo, type ObjectStore } from '@quarrykit/objectstore';
import { retried } from '../job.js';

/** A private folder on this machine, made on first use. */
export class Spool {
  #folder?: Promise<string>;

  async open(): Promise<ObjectStore> {
    return localStore(await (this.#folder ??= mkdtemp(join(tmpdir(), 'quarrykit-spool-'))));
  }

  async remove(): Promise<void> {
    const folder = await this.#folder?.catch(() => undefined);
    if (folder) await rm(folder, { recursive: true, force: true });
  }
}

export interface StagingOptions {
  readonly store: ObjectStore;
  /** What the keys start with. No reader takes them for data. */
  readonly prefix: string;
  readonly signal?: AbortSignal;
  readonly logger?: Logger;
  /** Keeps the local copies of uploaded files until `release`. */
  readonly keepCopies?: boolean;
}

/** Where one attempt keeps its files until they are published. */
export class Staging {
  readonly store: ObjectStore;
  readonly #options: StagingOptions;
  readonly #spool = new Spool();
  readonly #puts = new Map<string, Promise<ObjectInfo>>();

  constructor(options: StagingOptions) {
    this.store = options.store;
    this.#options = options;
  }

  put(bytes: AsyncIterable<Uint8Array>): Promise<ObjectInfo> {
    const { store, prefix, signal } = this.#options;
    const key = `${prefix}${this.#puts.size}.staged`;
    const put = store.localPath ? store.put(key, bytes, { signal }) : this.#upload(key, bytes);
    this.#puts.set(key, put);
    return put;
  }

  /** The local copy of an uploaded file, given `keepCopies`. */
  async copyOf(key: string): Promise<string> {
    return (await this.#spool.open()).locate(key);
  }

  /** Waits for the puts under way, and removes the local copies. */
  async release(): Promise<void> {
    await Promise.allSettled(this.#puts.values());
    await this.#spool.remove();
  }

  async discard(): Promise<void> {
    await this.release();
    if (this.#puts.size > 0) await this.store.delete([...this.#puts.keys()]);
  }

  // Going by way of the disk lets an upload start again, and lets encoding run ahead of a slow network.
  async #upload(key: string, bytes: AsyncIterable<Uint8Array>): Promise<ObjectInfo> {
    const { store, signal, keepCopies } = this.#options;
    const spool = await this.#spool.open();
    await spool.put(key, bytes, { signal });
    const info = await retried(() => store.put(key, spool.get(key), { signal }), this.#options);
    if (!keepCopies) await spool.delete([key]);
    return info;
  }
}
