import { concatBatches, sameSchema } from '@quarrykit/io-core';
import { listObjects, type CallOptions, type ObjectStore } from '@quarrykit/objectstore';
import type { RecordBatch } from 'apache-arrow';
import { LRUCache } from 'lru-cache';

export const RAW_FILE_ROWS = 50_000;

/** Room for a catalog of about a million columns. */
const MAX_BYTES = 128 * 2 ** 20;
/** About what a batch costs before it has any rows. */
const BATCH_BYTES = 16 * 1024;
const SMALL_BATCH_ROWS = 2048;

/** The batches of one fetch, for as long as they are few enough, and just as their files will give them back. */
export class Fetched {
  batches: RecordBatch[] | undefined = [];
  bytes = 0;

  add(batch: RecordBatch): void {
    this.bytes += batch.data.byteLength + BATCH_BYTES;
    const [first = batch] = this.batches ?? [];
    if (this.bytes > MAX_BYTES || !sameSchema(first.schema, batch.schema)) this.batches = undefined;
    this.batches?.push(batch);
  }
}

interface Entry {
  readonly batches: readonly RecordBatch[];
  readonly etags: ReadonlyMap<string, string>;
}

function rowRange(batches: readonly RecordBatch[], start: number, end: number): RecordBatch[] {
  const parts: RecordBatch[] = [];
  let offset = 0;
  for (const batch of batches) {
    const [from, to] = [Math.max(start - offset, 0), Math.min(end - offset, batch.numRows)];
    if (from < to) parts.push(batch.slice(from, to));
    offset += batch.numRows;
  }
  return parts.length > RAW_FILE_ROWS / SMALL_BATCH_ROWS ? [concatBatches(parts)] : parts;
}

/** What this process fetched last, so that its later steps need not decode the files that it has just encoded. */
export class RawCache {
  readonly #store: ObjectStore;
  readonly #folders = new LRUCache<string, Entry>({ maxSize: MAX_BYTES });

  constructor(store: ObjectStore) {
    this.#store = store;
  }

  /** Call it only for the attempt whose files were published. */
  async remember(folder: string, { batches, bytes }: Fetched, options: CallOptions): Promise<void> {
    if (!batches?.length) return;
    const files = await listObjects(this.#store, folder, options);
    const etags = new Map(files.map(({ key, etag }) => [key, etag]));
    this.#folders.set(folder, { batches, etags }, { size: bytes });
  }

  /** The rows of the file with this number, unless someone has replaced it since. */
  async read(
    folder: string,
    key: string,
    index: number,
    options: CallOptions,
  ): Promise<RecordBatch[] | undefined> {
    const entry = this.#folders.get(folder);
    const etag = entry?.etags.get(key);
    if (etag === undefined || etag !== (await this.#store.head(key, options))?.etag) return undefined;
    return rowRange(entry!.batches, index * RAW_FILE_ROWS, (index + 1) * RAW_FILE_ROWS);
  }
}
