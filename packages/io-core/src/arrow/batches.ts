import { QuarrykitError } from '@quarrykit/objectstore';
import { DataType, Dictionary, Int32, type RecordBatch, Schema } from 'apache-arrow';
import { castBatch } from './cast.js';
import { concatColumns } from './concat.js';
import { reportingMisfits, within } from './misfit.js';
import { batchOf } from './rows.js';
import { takeColumn } from './take.js';
import { unifySchemas } from './unify.js';

/** Like `batch.slice`, whose time grows with the square of the number of columns. */
export function sliceBatch(batch: RecordBatch, start: number, end: number): RecordBatch {
  const length = Math.min(end, batch.numRows) - start;
  if (length === batch.numRows) return batch;
  return batchOf(
    batch.schema,
    length,
    batch.data.children.map((column) => column.slice(start, length)),
  );
}

/** A copy of the rows at these indices, in their order. An index may repeat. */
export function takeRows(batch: RecordBatch, indices: ArrayLike<number>): RecordBatch {
  const rows = new Int32Array(indices);
  const stray = rows.findIndex((row, i) => row !== indices[i] || row < 0 || row >= batch.numRows);
  if (stray >= 0) {
    throw new QuarrykitError(
      'INVALID_ARGUMENT',
      `There is no row at index ${indices[stray]!} in a batch of ${batch.numRows} rows.`,
    );
  }
  return batchOf(
    batch.schema,
    rows.length,
    batch.data.children.map((column) => takeColumn(column, rows)),
  );
}

/** The rows of all the batches as one, under their unified schema. A lone batch is returned as it is. */
export function concatBatches(batches: readonly RecordBatch[]): RecordBatch {
  if (batches.length === 0) return batchOf(new Schema([]), 0, []);
  if (batches.length === 1) return batches[0]!;
  const schema = withWideIndices(batches.map((batch) => batch.schema).reduce(unifySchemas), batches);
  let rowCount = 0;
  const parts = batches.map((batch) => {
    const { data } = castBatch(batch, schema, { firstRow: rowCount });
    rowCount += batch.numRows;
    return data.children;
  });
  const columns = reportingMisfits({}, () =>
    schema.fields.map(({ name, type }, c) =>
      within(`.${name}`, () =>
        concatColumns(
          parts.map((part) => part[c]!),
          type as DataType,
        ),
      ),
    ),
  );
  return batchOf(schema, rowCount, columns);
}

/** pandas gives each file's categories 8-bit indices, which may be too few for those of several files together. */
function withWideIndices(schema: Schema, batches: readonly RecordBatch[]): Schema {
  const fields = schema.fields.map((field) => {
    const type = field.type as DataType;
    if (!DataType.isDictionary(type) || type.indices.bitWidth >= 32) return field;
    const dictionaries = new Set(batches.map((batch) => batch.getChild(field.name)?.data[0]?.dictionary));
    const entries = [...dictionaries].reduce((sum, dictionary) => sum + (dictionary?.length ?? 0), 0);
    if (dictionaries.size === 1 || entries <= 2 ** (type.indices.bitWidth - 1)) return field;
    return field.clone({ type: new Dictionary(type.dictionary, new Int32(), type.id, type.isOrdered) });
  });
  return fields.every((field, c) => field === schema.fields[c])
    ? schema
    : new Schema(fields, schema.metadata);
}
