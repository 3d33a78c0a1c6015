import { inspect } from 'node:util';
import { batchFromRows, rowsFromBatch, type Row } from '@quarrykit/io-core';
import { QuarrykitError } from '@quarrykit/objectstore';
import { Bool, DataType, Float64, Utf8, type RecordBatch } from 'apache-arrow';
import { rawColumns, typeOfColumn, type Kind, type RawType } from './columns.js';

interface Storage {
  readonly type: DataType;
  readonly expected: string;
  /** Whether a value needs no converting. */
  readonly holds: (value: unknown) => boolean;
  /** Gives undefined for a value that does not fit. */
  readonly convert: (value: unknown) => unknown;
}

const flags = new Map([
  ...['yes', 'y', 'true', 't', '1'].map((spelling) => [spelling, true] as const),
  ...['no', 'n', 'false', 'f', '0', ''].map((spelling) => [spelling, false] as const),
]);

function toText(value: unknown): string {
  if (value instanceof Uint8Array) return Buffer.from(value).toString();
  return typeof value === 'object' ? JSON.stringify(value) : (value as string | number).toString();
}

const text: Storage = {
  type: new Utf8(),
  expected: 'text',
  holds: (value) => typeof value === 'string',
  convert: toText,
};
const storages: Partial<Record<RawType, Storage>> = {
  number: {
    type: new Float64(),
    expected: 'a number',
    holds: Number.isFinite,
    convert: (value) => (Number.isFinite(Number(value)) ? Number(value) : undefined),
  },
  flag: {
    type: new Bool(),
    expected: 'a boolean, YES or NO',
    holds: (value) => typeof value === 'boolean',
    convert: (value) => flags.get(toText(value).toLowerCase()),
  },
};

function storageOf(kind: Kind, column: string): Storage | undefined {
  const type = typeOfColumn(kind, column);
  return type && (storages[type] ?? text);
}

export function invalidResult(kind: Kind, problem: string, cause?: unknown): QuarrykitError {
  return new QuarrykitError('INVALID_QUERY_RESULT', `The connector's ${kind} query ${problem}.`, { cause });
}

interface Column {
  readonly given: string;
  readonly name: string;
  readonly storage: Storage | undefined;
}

function columnsOf(kind: Kind, names: Iterable<string>): Column[] {
  return Array.from(names, (given) => {
    // Databases that fold unquoted names to upper case return them that way.
    const name = storageOf(kind, given.toLowerCase()) ? given.toLowerCase() : given;
    return { given, name, storage: storageOf(kind, name) };
  });
}

/** Whether every row has these columns, in this order, with nothing to rename or convert. */
function areReady(rows: readonly Row[], columns: readonly Column[]): boolean {
  for (const row of rows) {
    let position = 0;
    for (const name in row) {
      const column = columns[position++];
      const value = row[name];
      if (name !== column?.name || (value != null && column.storage?.holds(value) === false)) return false;
    }
  }
  return true;
}

function converted(kind: Kind, row: Row, columns: readonly Column[]): Row {
  const result: Row = {};
  for (const { given, name, storage } of columns) {
    const value = row[given] ?? null;
    result[name] = storage && value !== null ? storage.convert(value) : value;
    if (result[name] === undefined) {
      throw invalidResult(kind, `gave ${inspect(value)} as ${name}, which must be ${storage!.expected}`);
    }
  }
  return result;
}

function batchOf(kind: Kind, rows: readonly Row[]): RecordBatch {
  let columns = columnsOf(kind, Object.keys(rows[0]!));
  if (!areReady(rows, columns)) {
    const names = new Set<string>();
    for (const row of rows) for (const name in row) names.add(name);
    columns = columnsOf(kind, names);
    rows = rows.map((row) => converted(kind, row, columns));
  }
  const declared = columns.flatMap(({ name, storage }) => (storage ? [[name, storage.type] as const] : []));
  return batchFromRows(rows, { schema: Object.fromEntries(declared) });
}

function isConforming(kind: Kind, batch: RecordBatch): boolean {
  return batch.schema.fields.every(({ name, type }: { name: string; type: DataType }) => {
    const wanted = storageOf(kind, name.toLowerCase())?.type;
    if (!wanted) return true;
    const fits = type.typeId === wanted.typeId || (DataType.isFloat(wanted) && DataType.isInt(type));
    return fits && name === name.toLowerCase();
  });
}

/** Turns what a driver gave into a batch whose known columns have their stated names and types. */
export function conform(
  kind: Kind,
  result: readonly Row[] | RecordBatch,
  required: readonly string[],
): RecordBatch | undefined {
  if (('numRows' in result ? result.numRows : result.length) === 0) return undefined;
  let batch = 'numRows' in result ? result : batchOf(kind, result);
  if (!isConforming(kind, batch)) batch = batchOf(kind, rowsFromBatch(batch));

  for (const name of required) {
    const column = batch.getChild(name);
    const needs = `it needs ${rawColumns[kind].required.join(', ')}`;
    if (!column) throw invalidResult(kind, `has no column ${name}: ${needs}`);
    if (column.nullCount > 0) throw invalidResult(kind, `gave a null ${name}: ${needs} in every row`);
  }
  return batch;
}
