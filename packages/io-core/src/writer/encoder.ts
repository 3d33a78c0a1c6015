import { pipeline, Readable } from 'node:stream';
import { setImmediate } from 'node:timers/promises';
import { createGzip } from 'node:zlib';
import type { ObjectInfo } from '@quarrykit/objectstore';
import { type RecordBatch, Schema } from 'apache-arrow';
import { castBatch } from '../arrow/index.js';
import { storeSource } from '../byte-source.js';
import type { Format } from '../format.js';
import { sameColumns } from '../schemas.js';
import type { Staging } from './staging.js';

/** Rows on their way into a file: a batch, or lines that are already encoded. */
export type Item = RecordBatch | Uint8Array;

/** A well-formed file in the store. It has a schema unless its format is one of independent lines. */
export interface Piece {
  readonly info: ObjectInfo;
  readonly schema?: Schema;
}

/** The rows of one output file. It is in several pieces if the schema widened while it was written. */
export interface StagedFile {
  /** Such as `year=2024/`, or nothing. */
  readonly partition: string;
  readonly rowCount: number;
  readonly pieces: readonly Piece[];
}

const SMALL_BUFFER_BYTES = 64 * 1024;
const REWRITE_BATCH_ROWS = 65_536;

/** Joins runs of short lines, so that each does not cost a write of its own. */
function* joinSmall(items: readonly Item[]): Generator<Item> {
  const run: Uint8Array[] = [];
  for (const item of items) {
    if (item instanceof Uint8Array && item.length < SMALL_BUFFER_BYTES) {
      run.push(item);
      continue;
    }
    if (run.length > 0) yield Buffer.concat(run.splice(0));
    yield item;
  }
  if (run.length > 0) yield Buffer.concat(run);
}

function gzip(bytes: AsyncIterable<Uint8Array>): AsyncIterable<Uint8Array> {
  // An error on either side destroys the gzip stream, and so reaches whoever reads it.
  return pipeline(
    Readable.from(bytes, { objectMode: false }),
    createGzip({ chunkSize: 1 << 18 }),
    () => undefined,
  );
}

/** Makes the next piece while the last is being written. */
async function* oneAhead(pieces: AsyncGenerator<Uint8Array>): AsyncGenerator<Uint8Array> {
  try {
    for (let next = pieces.next(), piece; !(piece = await next).done;) {
      // A turn later, when the write has begun. A failure is thrown when the piece is asked for.
      next = setImmediate().then(() => pieces.next());
      next.catch(() => undefined);
      yield piece.value;
    }
  } finally {
    // Not awaited: it waits for the next piece, which a writer that has failed will never give.
    pieces.return(undefined).catch(() => undefined);
  }
}

/** Turns items into staged files of one format. */
export class Encoder {
  /** Whether a file is independent lines, which need no common schema. */
  readonly writesLines: boolean;
  readonly #format: Format;
  readonly #compression: string;
  readonly #staging: Staging;
  readonly #signal?: AbortSignal;
  readonly #watchers = new WeakMap<Uint8Array, () => void>();

  constructor(format: Format, staging: Staging, options: { compression?: string; signal?: AbortSignal }) {
    this.writesLines = format.encodeRows !== undefined;
    this.#format = format;
    this.#compression = options.compression ?? format.compressions[0];
    this.#staging = staging;
    this.#signal = options.signal;
  }

  /** Calls back if these very bytes go to the store as they are, once it is done with them. */
  watch(bytes: Uint8Array, onWritten: () => void): void {
    this.#watchers.set(bytes, onWritten);
  }

  async stage(groups: AsyncIterable<Item[]>, schema = new Schema()): Promise<Piece> {
    const compression = this.#compression;
    if (this.writesLines) {
      const lines = this.#lines(groups);
      const onWritten = (chunk: Uint8Array): void => this.#watchers.get(chunk)?.();
      const bytes = compression === 'gzip' ? gzip(lines) : Object.assign(oneAhead(lines), { onWritten });
      return { info: await this.#staging.put(bytes) };
    }
    const bytes = this.#format.encode(this.#batches(groups, schema), { schema, compression });
    return { info: await this.#staging.put(bytes), schema };
  }

  /** The pieces as one file with this schema. They are rewritten only if they are not that already. */
  async merge(pieces: readonly Piece[], schema: Schema | undefined): Promise<Piece> {
    const [first] = pieces;
    const fits = !schema || !first?.schema || sameColumns(first.schema, schema);
    return first && pieces.length === 1 && fits ? first : this.stage(this.#decode(pieces), schema);
  }

  async *#decode(pieces: readonly Piece[]): AsyncGenerator<Item[]> {
    const signal = this.#signal;
    for (const { info, schema } of pieces) {
      const source = storeSource(this.#staging.store, info, { signal });
      const options = {
        batchSize: REWRITE_BATCH_ROWS,
        schema: this.#format.describe ? undefined : schema,
        isOwn: true,
        signal,
      };
      for await (const batch of this.#format.decode(source, options)) yield [batch];
    }
  }

  async *#batches(groups: AsyncIterable<Item[]>, schema: Schema): AsyncGenerator<RecordBatch> {
    for await (const group of groups) {
      await setImmediate();
      for (const batch of group as RecordBatch[]) yield castBatch(batch, schema);
    }
  }

  async *#lines(groups: AsyncIterable<Item[]>): AsyncGenerator<Uint8Array> {
    for await (const group of groups) {
      for (const item of joinSmall(group)) {
        if (item instanceof Uint8Array) yield item;
        else yield* this.#linesOf(item);
      }
    }
  }

  async *#linesOf(batch: RecordBatch): AsyncGenerator<Uint8Array> {
    const [compression] = this.#format.compressions;
    const lines = this.#format.encode(Readable.from([batch]), { schema: batch.schema, compression });
    for await (const bytes of lines) {
      if (lines.onWritten) this.watch(bytes, () => lines.onWritten!(bytes));
      yield bytes;
    }
  }
}
