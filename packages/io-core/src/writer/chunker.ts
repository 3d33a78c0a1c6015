import { QuarrykitError } from '@quarrykit/objectstore';
import { type RecordBatch, Schema } from 'apache-arrow';
import { sliceBatch } from '../arrow/index.js';
import { splitByPartition } from '../folder/partitions.js';
import type { Progress } from '../job.js';
import { widen } from '../schemas.js';
import type { Encoder, Item, StagedFile } from './encoder.js';
import { OpenFile } from './open-file.js';

const MiB = 1024 * 1024;
/** Batches wait until there are this many rows or bytes, so that a schema that widens early costs no rewrite. */
const HELD_ROWS = 65_536;
const HELD_BATCH_BYTES = 10 * MiB;
/** Once a file's schema is chosen, waiting only saves hand-overs. */
const STREAMED_BATCH_BYTES = 2 * MiB;
const HELD_LINE_BYTES = MiB / 4;
/** Past this, the fullest partition's file ends early. */
const HELD_PARTITION_BYTES = 96 * MiB;
const MAX_PARTITIONS = 10_000;
/** Files being encoded or uploaded behind the caller's back. */
const FILES_IN_FLIGHT = 3;

export interface ChunkerOptions {
  readonly chunkSize: number;
  readonly partitionBy?: readonly string[];
  readonly onProgress?: (progress: Progress) => void;
}

/** Everything that a writer staged. */
export interface Output {
  readonly files: readonly StagedFile[];
  /** What the files' rows need, unless they are independent lines or nothing was written. */
  readonly schema?: Schema;
  readonly partitionSchema?: Schema;
}

type Schemas = Omit<Output, 'files'>;

/** Deals rows out to files of at most `chunkSize`, and follows their schema as it widens. */
export class Chunker {
  rowCount = 0;
  fileCount = 0;
  readonly #encoder: Encoder;
  readonly #options: ChunkerOptions;
  readonly #partitionBy: readonly string[];
  readonly #open = new Map<string, OpenFile>();
  readonly #ended: Promise<StagedFile>[] = [];
  readonly #partitions = new Set<string>();
  #schemas: Schemas = {};
  #heldBytes = 0;
  #stored: Progress = { rows: 0, files: 0, bytes: 0 };

  constructor(encoder: Encoder, options: ChunkerOptions) {
    this.#encoder = encoder;
    this.#options = options;
    this.#partitionBy = options.partitionBy ?? [];
  }

  accepts(batch: RecordBatch): boolean {
    try {
      return Boolean(this.#widened(batch));
    } catch {
      return false;
    }
  }

  async addBatch(batch: RecordBatch): Promise<void> {
    this.#schemas = this.#widened(batch);
    const parts =
      this.#partitionBy.length > 0 ? splitByPartition(batch, this.#partitionBy) : [['', batch] as const];
    for (const [partition, part] of parts) {
      await this.#add(partition, part.numRows, (start, end) => sliceBatch(part, start, end));
    }
  }

  /** Adds rows that `encode` gives as lines, a range at a time. */
  addLines(rowCount: number, encode: (start: number, end: number) => Uint8Array): Promise<void> {
    return this.#add('', rowCount, encode);
  }

  async finish(): Promise<Output> {
    const missing = this.#partitionBy.find((name) => !this.#schemas.partitionSchema?.names.includes(name));
    if (missing !== undefined && this.rowCount > 0) {
      const message = `partitionBy names the column "${missing}", which no row has. Check its spelling.`;
      throw new QuarrykitError('COLUMN_NOT_FOUND', message);
    }
    for (const file of this.#open.values()) await this.#end(file);
    const files = await Promise.all(this.#ended);
    return { files, ...this.#schemas };
  }

  destroy(): void {
    for (const file of this.#open.values()) file.destroy();
    this.#open.clear();
  }

  /** The schemas as they would be with this batch. */
  #widened(batch: RecordBatch): Schemas {
    const { fields, metadata } = batch.schema;
    const where = (): string =>
      `${batch.numRows === 1 ? 'At' : 'In the batch from'} row ${this.rowCount + 1}`;
    let { schema, partitionSchema } = this.#schemas;
    let own = batch.schema;
    if (this.#partitionBy.length > 0) {
      const keys = fields.filter(({ name }) => this.#partitionBy.includes(name));
      const rest = fields.filter((field) => !keys.includes(field));
      partitionSchema = widen(partitionSchema, new Schema(keys), where);
      own = new Schema(rest, metadata);
    }
    if (!this.#encoder.writesLines) schema = widen(schema, own, where);
    return { schema, partitionSchema };
  }

  async #add(partition: string, rowCount: number, take: (start: number, end: number) => Item): Promise<void> {
    for (let start = 0; start < rowCount;) {
      const file = this.#open.get(partition) ?? this.#begin(partition);
      const end = Math.min(rowCount, start + this.#options.chunkSize - file.rowCount);
      this.#heldBytes -= file.heldBytes;
      file.hold(take(start, end), end - start);
      this.#heldBytes += file.heldBytes;
      this.rowCount += end - start;
      start = end;

      if (file.rowCount === this.#options.chunkSize) await this.#end(file);
      else if (partition !== '') await this.#limitPartitions();
      else if (this.#holdsEnough(file)) await this.#flush(file);
    }
  }

  #begin(partition: string): OpenFile {
    if (this.#partitions.add(partition).size > MAX_PARTITIONS) {
      const message = `Partitioning by ${this.#partitionBy.join(', ')} gives more than ${MAX_PARTITIONS} folders. Choose columns with fewer distinct values.`;
      throw new QuarrykitError('TOO_MANY_PARTITIONS', message);
    }
    const file = new OpenFile(this.#encoder, partition);
    this.#open.set(partition, file);
    this.fileCount++;
    return file;
  }

  #holdsEnough({ heldRows, heldBytes, rowCount }: OpenFile): boolean {
    if (this.#encoder.writesLines) return heldBytes >= HELD_LINE_BYTES;
    return (
      heldRows >= HELD_ROWS || heldBytes >= (heldRows < rowCount ? STREAMED_BATCH_BYTES : HELD_BATCH_BYTES)
    );
  }

  // Partitions do not stream: an encoder and a file handle for each of thousands would cost more than this.
  async #limitPartitions(): Promise<void> {
    while (this.#heldBytes > HELD_PARTITION_BYTES)
      await this.#end([...this.#open.values()].reduce((a, b) => (b.heldBytes > a.heldBytes ? b : a)));
  }

  #flush(file: OpenFile): Promise<void> {
    this.#heldBytes -= file.heldBytes;
    return file.flush(this.#schemas.schema);
  }

  async #end(file: OpenFile): Promise<void> {
    await this.#ended.at(-FILES_IN_FLIGHT);
    await this.#flush(file);
    this.#open.delete(file.partition);
    const ended = file.end().then((staged) => this.#report(staged));
    // A failure is thrown by the later call that waits for this file.
    ended.catch(() => undefined);
    this.#ended.push(ended);
  }

  #report(file: StagedFile): StagedFile {
    const { rows, files, bytes } = this.#stored;
    const size = file.pieces.reduce((sum, { info }) => sum + info.size, 0);
    this.#stored = { rows: rows + file.rowCount, files: files + 1, bytes: bytes + size };
    this.#options.onProgress?.(this.#stored);
    return file;
  }
}
