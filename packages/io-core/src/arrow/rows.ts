import { QuarrykitError } from '@quarrykit/objectstore';
import { Data, type DataType, type Field, RecordBatch, Schema, Struct } from 'apache-arrow';
import { buildFields } from './build-column.js';
import { Misfit, reportingMisfits, type RowPlace, show } from './misfit.js';
import { columnsFromObjects, type Row } from './objects.js';
import { readColumn, readStructs } from './read-column.js';

/** Every column, as an Arrow schema; or the types of some columns by name, while the others are inferred. */
export type DeclaredSchema = Schema | Readonly<Record<string, DataType>>;

export interface BatchFromRowsOptions extends RowPlace {
  readonly schema?: DeclaredSchema | undefined;
  /** The keys to keep. Default: all. */
  readonly columns?: readonly string[] | undefined;
}

/** Whether a declared schema is a whole one, even if it comes from another copy of apache-arrow. */
export function isWholeSchema(schema: DeclaredSchema): schema is Schema {
  return Array.isArray(schema.fields);
}

/** The declared type of each column, by name. */
export function declaredTypes(schema: DeclaredSchema = {}): Map<string, DataType> {
  if (!isWholeSchema(schema)) return new Map(Object.entries(schema));
  return new Map((schema.fields as Field<DataType>[]).map(({ name, type }) => [name, type]));
}

/** A batch of these columns, which are not copied. */
export function batchOf(schema: Schema, length: number, columns: Data[]): RecordBatch {
  const names = new Set<string>();
  for (const { name } of schema.fields) {
    if (names.size === names.add(name).size) {
      throw new QuarrykitError(
        'SCHEMA_MISMATCH',
        `Two columns are named ${JSON.stringify(name)}. Rename one.`,
      );
    }
  }
  const data = new Data(new Struct(schema.fields), 0, length, 0, undefined, columns);
  // Given the columns, the constructor would copy the schema in time that grows with the square of their number.
  return Object.assign(new RecordBatch(new Schema(), undefined), { schema, data });
}

/**
 * Copies rows into a batch that has the union of their keys; a missing key is null. A value that its column cannot
 * hold exactly is an error that names the column and row, and so is a key that a whole `schema` lacks.
 */
export function batchFromRows(rows: readonly object[], options: BatchFromRowsOptions = {}): RecordBatch {
  return buildBatch(rows, options, false);
}

/**
 * Like `batchFromRows`, for rows whose strings and keys are valid UTF-8 that was read as Latin-1. Their bytes are
 * copied, where text would have been decoded only to be encoded again.
 */
export function batchFromByteStrings(rows: readonly object[], columns?: readonly string[]): RecordBatch {
  return buildBatch(rows, { columns: columns?.map((name) => Buffer.from(name).toString('latin1')) }, true);
}

function buildBatch(
  rows: readonly object[],
  options: BatchFromRowsOptions,
  hasByteStrings: boolean,
): RecordBatch {
  const { schema = {} } = options;
  return reportingMisfits(options, () => {
    const notARow = (index: number): Misfit =>
      new Misfit(index, `a row must be a plain object, not ${show(rows[index])}.`);
    const absent = (rows as readonly unknown[]).findIndex((row) => row == null);
    if (absent >= 0) throw notARow(absent);
    const whole = isWholeSchema(schema);
    const declared = whole ? (schema.fields as Field<DataType>[]) : declaredTypes(schema);
    const columns = columnsFromObjects(rows, notARow, options.columns && new Set(options.columns));
    const { fields, children } = buildFields(rows, columns, declared, { depth: 0, hasByteStrings });
    return batchOf(whole ? schema : new Schema(fields), rows.length, children);
  });
}

/** Like `batchFromRows`, given each column's values. It empties `columns`, to free each as soon as it is copied. */
export function batchFromColumns(
  columns: Map<string, unknown[]>,
  length: number,
  types: Readonly<Record<string, DataType>> = {},
): RecordBatch {
  const { fields, children } = reportingMisfits({}, () =>
    buildFields(new Array(length), columns, declaredTypes(types)),
  );
  return batchOf(new Schema(fields), length, children);
}

/** A plain object for each row, with every column as a key. `T` is taken on trust. */
export function rowsFromBatch<T = Row>(batch: RecordBatch): T[] {
  return readStructs(batch.data) as T[];
}

/** One column's values, as they appear in rows. */
export function columnValues(batch: RecordBatch, name: string): unknown[] {
  const names = batch.schema.fields.map((field) => field.name);
  const data = batch.data.children[names.indexOf(name)];
  if (data) return readColumn(data);
  throw new QuarrykitError(
    'COLUMN_NOT_FOUND',
    `There is no column ${JSON.stringify(name)}. The columns are: ${names.join(', ')}.`,
  );
}
