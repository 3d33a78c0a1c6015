import type { RecordBatch, Schema } from 'apache-arrow';
import { concatBatches, sameSchema } from '../arrow/index.js';
import type { Encoder, Item, Piece, StagedFile } from './encoder.js';
import { Pipe } from './pipe.js';

/** About what a column of a batch costs in memory before it has any rows. */
const COLUMN_OVERHEAD_BYTES = 512;

/** A write that is spread over many partitions leaves each a few rows, which cost less than their batch does. */
const FEW_ROWS = 256;
const JOINED_BATCHES = 8;

function bytesOf(item: Item): number {
  return item instanceof Uint8Array
    ? item.length
    : item.data.byteLength + item.numCols * COLUMN_OVERHEAD_BYTES;
}

/** Joining dictionaries could outgrow their indices. */
function isJoinable(item: Item): item is RecordBatch {
  return !(item instanceof Uint8Array) && item.numRows < FEW_ROWS && item.schema.dictionaries.size === 0;
}

/** An output file that still takes rows. It holds them until `flush`, and from then on streams. */
export class OpenFile {
  rowCount = 0;
  heldRows = 0;
  heldBytes = 0;
  readonly partition: string;
  readonly #encoder: Encoder;
  readonly #pieces: Promise<Piece>[] = [];
  #held: Item[] = [];
  #stream?: { readonly pipe: Pipe<Item[], Piece>; readonly schema?: Schema };

  constructor(encoder: Encoder, partition: string) {
    this.#encoder = encoder;
    this.partition = partition;
  }

  hold(item: Item, rowCount: number): void {
    this.#held.push(item);
    this.rowCount += rowCount;
    this.heldRows += rowCount;
    this.heldBytes += bytesOf(item);

    const run = this.#held.slice(-JOINED_BATCHES);
    if (run.length < JOINED_BATCHES || !run.every(isJoinable)) return;
    if (!run.every(({ schema }) => sameSchema(schema, run[0]!.schema))) return;
    const joined = concatBatches(run);
    this.#held.splice(-JOINED_BATCHES, JOINED_BATCHES, joined);
    this.heldBytes += run.reduce((change, batch) => change - bytesOf(batch), bytesOf(joined));
  }

  /** Hands what is held to the encoder. A schema other than the last one starts a new piece. */
  async flush(schema: Schema | undefined): Promise<void> {
    if (this.#held.length === 0) return;
    if (!this.#stream || this.#stream.schema !== schema) {
      this.#stream?.pipe.end();
      await this.#stream?.pipe.result;
      const pipe = new Pipe<Item[], Piece>((groups) => this.#encoder.stage(groups, schema));
      this.#stream = { pipe, schema };
      this.#pieces.push(pipe.result);
    }
    const held = this.#held;
    this.#held = [];
    this.heldRows = this.heldBytes = 0;
    await this.#stream.pipe.push(held);
  }

  /** Call after the last `flush`. Resolves once the file is in the store. */
  async end(): Promise<StagedFile> {
    this.#stream?.pipe.end();
    return { partition: this.partition, rowCount: this.rowCount, pieces: await Promise.all(this.#pieces) };
  }

  destroy(): void {
    this.#stream?.pipe.destroy();
  }
}
