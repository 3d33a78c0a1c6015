import { QuarrykitError } from '@quarrykit/objectstore';
import { type RecordBatch, Schema, Type } from 'apache-arrow';
import { castBatch, columnValues, isText, takeRows, typeName } from '../arrow/index.js';
import { fieldOf, valueType } from '../schemas.js';

type Key = string | number | bigint | boolean | null;

const KEY_TYPES = [Type.Int, Type.Bool, Type.Date, Type.Null];
const NULL = '__HIVE_DEFAULT_PARTITION__';

// Escaping a leading `_` or `.` keeps a folder from being hidden, and a text from being taken for NULL.
function escape(text: string): string {
  return encodeURIComponent(text).replace(
    /^[_.]|\*/g,
    (c) => `%${c.charCodeAt(0).toString(16).toUpperCase()}`,
  );
}

function unescape(text: string): string {
  return text.replace(/(%[\da-f]{2})+/gi, (run) => Buffer.from(run.replaceAll('%', ''), 'hex').toString());
}

function keysOf(batch: RecordBatch, column: string): readonly Key[] {
  const field = fieldOf(batch.schema, column);
  if (!field) return new Array<Key>(batch.numRows).fill(null);
  const type = valueType(field.type);
  if (isText(type) || KEY_TYPES.includes(type.typeId)) return columnValues(batch, column) as Key[];
  throw new QuarrykitError(
    'INVALID_PARTITION',
    `The column "${column}" is ${typeName(type)}, which cannot name a folder. Partition by text, integers, booleans or dates.`,
  );
}

/** Splits a batch by folder, such as `year=2024/`. The columns that name the folders are left out. */
export function* splitByPartition(
  batch: RecordBatch,
  columns: readonly string[],
): Generator<[folder: string, batch: RecordBatch]> {
  const folders = new Array<string>(batch.numRows).fill('');
  for (const column of columns) {
    const segments = new Map<Key, string>();
    keysOf(batch, column).forEach((key, row) => {
      if (!segments.has(key))
        segments.set(key, `${escape(column)}=${key === null ? NULL : escape(String(key))}/`);
      folders[row] = folders[row]! + segments.get(key)!;
    });
  }
  const groups = new Map<string, number[]>();
  folders.forEach((folder, row) => groups.get(folder)?.push(row) ?? groups.set(folder, [row]));

  const rest = castBatch(
    batch,
    new Schema(batch.schema.fields.filter(({ name }) => !columns.includes(name))),
  );
  if (rest.numCols === 0 && batch.numRows > 0) {
    const message = 'partitionBy names every column, which leaves none for the files. Leave one out.';
    throw new QuarrykitError('INVALID_PARTITION', message);
  }
  for (const [folder, rows] of groups) yield [folder, groups.size === 1 ? rest : takeRows(rest, rows)];
}

/** The values that the folders of a path name, as text. */
export function partitionOf(path: string): Map<string, string | null> {
  const values = new Map<string, string | null>();
  for (const segment of path.split('/').slice(0, -1)) {
    const [, column, text] = /^([^=]+)=(.*)$/s.exec(segment) ?? [];
    if (column && text !== undefined) values.set(unescape(column), text === NULL ? null : unescape(text));
  }
  return values;
}
