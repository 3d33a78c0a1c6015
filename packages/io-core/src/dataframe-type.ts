import { RecordBatch, type Schema, Table } from 'apache-arrow';
import { castBatch, batchFromRows, batchOf, type Row, rowsFromBatch } from './arrow/index.js';
import { batchInTurns, rowsInTurns } from './turns.js';

/** Data on its way from a reader to a backend. Nothing is read until a method is called. */
export interface Scan {
  /** A batch's schema may be wider than the one before it, where the files state no schema. */
  batches(): AsyncIterable<RecordBatch>;
  /** The schema that covers every batch, also when there are none. Read `batches` first where you need both. */
  schema(): Promise<Schema>;
  /**
   * The data as local files, for a backend that decodes the format itself. Undefined unless reading them
   * whole, in this order, gives the same result.
   */
  localFiles?(): Promise<LocalFiles | undefined>;
}

export interface LocalFiles {
  readonly format: string;
  readonly paths: readonly string[];
  readonly rowCount: number;
  /** Whether they are downloads, which last only until the reader closes. */
  readonly areCopies: boolean;
}

/** A backend: turns Arrow batches into the type that a user works with, and back. */
export interface DataframeType<Frame = unknown> {
  readonly name: string;
  is(value: unknown): value is Frame;
  from(scan: Scan): Promise<Frame>;
  toBatches(frame: Frame): Iterable<RecordBatch> | AsyncIterable<RecordBatch>;
}

export async function* toRows(
  batches: AsyncIterable<RecordBatch> | Iterable<RecordBatch>,
): AsyncGenerator<Row[]> {
  for await (const batch of batches)
    for await (const slice of batchInTurns(batch)) yield rowsFromBatch(slice);
}

// Not by `concat`, which is many times slower once apache-arrow has defined `Symbol.isConcatSpreadable`.
export async function collectRows(pieces: AsyncIterable<Row[]> | Iterable<Row[]>): Promise<Row[]> {
  const rows = [];
  for await (const piece of pieces) for (const row of piece) rows.push(row);
  return rows;
}

async function collectTable(scan: Scan): Promise<Table> {
  const batches = [];
  for await (const batch of scan.batches()) batches.push(batch);
  const schema = await scan.schema();
  // A Table insists that its batches agree even on metadata and the names of list items.
  return new Table(
    schema,
    batches.map((batch) => batchOf(schema, batch.numRows, castBatch(batch, schema).data.children)),
  );
}

// By shape, because `instanceof` fails when the user's copy of apache-arrow is not ours.
function hasSchema(value: unknown): value is { batches?: unknown; data?: unknown } {
  // In this order, since another backend's `schema` may be a getter that throws.
  const table = (value ?? {}) as Partial<Table>;
  return typeof table.getChild === 'function' && Array.isArray(table.schema?.fields);
}

export function isTable(value: unknown): value is Table {
  return hasSchema(value) && Array.isArray(value.batches);
}

export function isRecordBatch(value: unknown): value is RecordBatch {
  return hasSchema(value) && !Array.isArray(value.batches);
}

const rows: DataframeType<Row[]> = {
  name: 'rows',
  is: (value): value is Row[] => Array.isArray(value),
  from: async (scan) => collectRows(toRows((await collectTable(scan)).batches)),
  async *toBatches(frame) {
    let firstRow = 0;
    for await (const some of rowsInTurns(frame)) {
      yield batchFromRows(some, { firstRow });
      firstRow += some.length;
    }
  },
};

const arrow: DataframeType<Table> = {
  name: 'arrow',
  is: isTable,
  from: collectTable,
  toBatches: (table) =>
    table.batches.length > 0 ? table.batches : [new RecordBatch(table.schema, undefined)],
};

/** The built-in backends: arrays of plain objects, and Arrow tables. */
export const DataframeType = { rows, arrow } as const;
