import { rowsFromBatch, type Row } from '@quarrykit/io-core';
import type { RecordBatch } from 'apache-arrow';
import { isJson, rawColumns, typeOfColumn, type Kind, type RawRow, type RawType } from './columns.js';
import { invalidResult } from './conform.js';

type Guard = (value: unknown) => boolean;

const isText: Guard = (value) => typeof value === 'string';
const listOf =
  (isItem: Guard): Guard =>
  (value) =>
    Array.isArray(value) && value.every(isItem);
const objectOf =
  (fields: Record<string, Guard>): Guard =>
  (value) =>
    value instanceof Object && Object.entries(fields).every(([name, fits]) => fits((value as Row)[name]));
const isNames = listOf(isText);

const shapes: Partial<Record<RawType, readonly [Guard, string]>> = {
  names: [isNames, 'names'],
  nameLists: [listOf(isNames), 'lists of names'],
  inputs: [listOf(objectOf({ name: isText })), '{ catalog?, schema?, name }'],
  foreignKeys: [
    listOf(objectOf({ columns: isNames, target_table: isText, target_columns: isNames })),
    '{ name?, columns, target_catalog?, target_schema?, target_table, target_columns }',
  ],
};

function parseList(kind: Kind, column: string, row: Row): unknown {
  const [fits, items] = shapes[typeOfColumn(kind, column)!]!;
  let cause: unknown;
  try {
    const list: unknown = JSON.parse(row[column] as string);
    if (list === null || fits(list)) return list;
  } catch (error) {
    cause = error;
  }
  const owner = rawColumns[kind].required.slice(0, 3).map((name) => row[name]);
  throw invalidResult(kind, `gave ${owner.join('.')} a ${column} that is not a JSON list of ${items}`, cause);
}

/** The rows of a raw batch, with their JSON columns parsed. With `columns`, they have no others but the required. */
export function rawRows<K extends Kind>(
  kind: K,
  batch: RecordBatch,
  columns?: readonly string[],
): RawRow<K>[] {
  const names = columns && new Set<unknown>([...rawColumns[kind].required, ...columns]);
  // Arrow's `select`, by name, leaves holes among the columns.
  const wanted = names
    ? batch.selectAt(batch.schema.names.flatMap((name, index) => (names.has(name) ? index : [])))
    : batch;
  const rows = rowsFromBatch(wanted);
  for (const { name } of wanted.schema.fields) {
    if (!isJson(typeOfColumn(kind, name))) continue;
    for (const row of rows) if (row[name] !== null) row[name] = parseList(kind, name, row);
  }
  return rows as RawRow<K>[];
}

/** Rows that are made a few at a time die young, which costs the garbage collector next to nothing. */
const SLICE_ROWS = 2048;

export function* slicesOf(batch: RecordBatch): Generator<RecordBatch> {
  for (let start = 0; start < batch.numRows; start += SLICE_ROWS)
    yield batch.slice(start, Math.min(start + SLICE_ROWS, batch.numRows));
}
