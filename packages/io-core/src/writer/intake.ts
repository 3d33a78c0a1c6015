import { QuarrykitError } from '@quarrykit/objectstore';
import type { RecordBatch } from 'apache-arrow';
import { castBatch, batchFromRows, type Row, sameSchema } from '../arrow/index.js';
import { DataframeType, isRecordBatch, isTable } from '../dataframe-type.js';
import type { Format } from '../format.js';
import { fieldOf, withDeclared } from '../schemas.js';
import { batchInTurns, rowsInTurns } from '../turns.js';
import type { Chunker, Output } from './chunker.js';
import { copyRows } from './copy-rows.js';
import type { EncodingOptions } from './options.js';

/** A row, an array of rows, an Arrow table or batch, a frame of the writer's `dataframeType`, or a stream of those. */
export type WriterInput = object;

interface IntakeOptions extends EncodingOptions {
  readonly partitionBy?: readonly string[];
  readonly signal?: AbortSignal;
}

/** Converting has a fixed cost, so once a caller has made many writes of a few rows, they gather first. */
const FEW_ROWS = 256;
const MANY_WRITES = 32;
const GATHERED_ROWS = 2048;

function isStream(data: object): data is Iterable<unknown> | AsyncIterable<unknown> {
  return Symbol.asyncIterator in data || Symbol.iterator in data;
}

function notWritable(data: unknown): QuarrykitError {
  const what = data === null ? 'null' : typeof data === 'object' ? data.constructor.name : typeof data;
  return new QuarrykitError(
    'INVALID_DATA',
    `Cannot write a value of type ${what}. Give a row, an array of rows, or an Arrow table or batch; for a backend's frame, set the writer's dataframeType.`,
  );
}

/** Takes whatever a user may write, and gives it to the chunker as batches or lines. */
export class Intake {
  readonly #format: Format;
  readonly #chunker: Chunker;
  readonly #options: IntakeOptions;
  #smallWrites = 0;
  #gathered: Row[] = [];

  constructor(format: Format, chunker: Chunker, options: IntakeOptions) {
    this.#format = format;
    this.#chunker = chunker;
    this.#options = options;
  }

  get rowCount(): number {
    return this.#chunker.rowCount + this.#gathered.length;
  }

  async add(data: unknown): Promise<void> {
    const { dataframeType, signal } = this.#options;
    signal?.throwIfAborted();
    if (isRecordBatch(data)) await this.#addBatch(data);
    else if (isTable(data)) await this.#addEach(DataframeType.arrow.toBatches(data));
    else if (Array.isArray(data) && !isRecordBatch(data[0]) && !isTable(data[0]))
      await this.#addRows(data as Row[]);
    else if (!Array.isArray(data) && dataframeType?.is(data))
      await this.#addEach(dataframeType.toBatches(data));
    else if (typeof data !== 'object' || data === null || ArrayBuffer.isView(data)) throw notWritable(data);
    else if (data instanceof Map || data instanceof Promise || data instanceof Date) throw notWritable(data);
    else if (/DataFrame]$/.test(Object.prototype.toString.call(data))) throw notWritable(data);
    else if (isStream(data)) await this.#addEach(data);
    else await this.#addRows([data as Row]);
  }

  async addEncoded(bytes: Uint8Array, rowCount: number, offsetOfRow: (row: number) => number): Promise<void> {
    if (!this.#takesLines()) {
      const message =
        'Encoded lines cannot be checked against schema or split by partitionBy. Write rows instead.';
      throw new QuarrykitError('INVALID_DATA', message);
    }
    await this.#convertGathered();
    const offset = (row: number): number =>
      row === 0 ? 0 : row === rowCount ? bytes.length : offsetOfRow(row);
    await this.#chunker.addLines(rowCount, (start, end) =>
      end - start === rowCount ? bytes : bytes.subarray(offset(start), offset(end)),
    );
  }

  async finish(): Promise<Output> {
    const { schema } = this.#options;
    await this.#convertGathered();
    if (schema && this.rowCount === 0) await this.#chunker.addBatch(batchFromRows([], { schema }));
    return this.#chunker.finish();
  }

  #takesLines(): boolean {
    const { schema, partitionBy } = this.#options;
    return this.#format.encodeRows !== undefined && !schema && !partitionBy?.length;
  }

  async #addEach(items: Iterable<unknown> | AsyncIterable<unknown>): Promise<void> {
    for await (const item of items) await this.add(item);
  }

  async #addBatch(batch: RecordBatch): Promise<void> {
    await this.#convertGathered();
    const schema = withDeclared(batch.schema, this.#options.schema);
    const extra = schema !== batch.schema && batch.schema.fields.find(({ name }) => !fieldOf(schema, name));
    if (extra) {
      const message = `The column "${extra.name}" is not in the declared schema. Declare it, or leave it out of the data.`;
      throw new QuarrykitError('SCHEMA_MISMATCH', message);
    }
    // Converting and partitioning touch each value. Otherwise a batch is only handed on, which takes no time.
    const takesWork =
      batch.numRows > FEW_ROWS && (!sameSchema(schema, batch.schema) || !!this.#options.partitionBy?.length);
    for await (const slice of takesWork ? batchInTurns(batch) : [batch])
      await this.#chunker.addBatch(castBatch(slice, schema, { firstRow: this.#chunker.rowCount }));
  }

  async #addRows(rows: readonly Row[]): Promise<void> {
    const copies = rows.length < FEW_ROWS && ++this.#smallWrites > MANY_WRITES && copyRows(rows);
    if (copies && this.#gathered.push(...copies) < GATHERED_ROWS) return;
    await this.#convertGathered();
    if (!copies) await this.#convertInTurns(rows);
  }

  async #convertInTurns(rows: readonly Row[]): Promise<void> {
    for await (const some of rowsInTurns(rows)) {
      this.#options.signal?.throwIfAborted();
      await this.#convert(some);
    }
  }

  async #convertGathered(): Promise<void> {
    if (this.#gathered.length > 0) await this.#convertInTurns(this.#gathered.splice(0));
  }

  async #convert(rows: readonly Row[]): Promise<void> {
    const encode = (start: number, end: number): Uint8Array =>
      this.#format.encodeRows!(rows.slice(start, end), this.#chunker.rowCount);
    if (this.#takesLines()) return this.#chunker.addLines(rows.length, encode);
    const batch = batchFromRows(rows, { schema: this.#options.schema, firstRow: this.#chunker.rowCount });
    if (rows.length === 1 || this.#chunker.accepts(batch)) return this.#chunker.addBatch(batch);
    // Halving leads to the very row that does not go with those before it, for the error to name.
    await this.#convert(rows.slice(0, rows.length >> 1));
    await this.#convert(rows.slice(rows.length >> 1));
  }
}
