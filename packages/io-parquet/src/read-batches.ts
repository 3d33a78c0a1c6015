import { batchOf, mapAhead, workerCount, type ByteSource } from '@quarrykit/io-core';
import { type RecordBatch, Schema, Struct } from 'apache-arrow';
import type { RawArray } from './c-data.js';
import { excerptsOf, type Excerpt } from './excerpts.js';
import type { Column } from './file-schema.js';
import type { Footer, RowGroup } from './footer.js';
import { dataOf, shapeOf } from './raw-arrays.js';
import { runCodec } from './run-codec.js';

/** Decodes these columns of these row groups, a few excerpts ahead of the caller. */
export async function* readBatches(
  source: ByteSource,
  footer: Footer,
  columns: readonly Column[],
  groups: readonly RowGroup[],
  batchSize: number,
): AsyncGenerator<RecordBatch> {
  const filled = groups.filter(({ rowCount }) => rowCount > 0);
  const schema = new Schema(columns.map(({ field }) => field));
  const type = new Struct(schema.fields);
  if (columns.length === 0) {
    for (const { rowCount } of filled) yield batchOf(schema, Number(rowCount), []);
    return;
  }
  const shape = shapeOf(type);
  const decodeExcerpt = async ({ read, rowCount, arrowBytes }: Excerpt): Promise<RawArray[]> => {
    const task = { ...(await read()), shape, batchSize: Math.min(batchSize, rowCount) };
    const arrays = await runCodec('decodeFile', task, arrowBytes);
    const decodedRows = arrays.reduce((sum, { length }) => sum + length, 0);
    if (decodedRows !== rowCount) throw new Error('it has fewer rows than its footer says');
    return arrays;
  };
  for await (const arrays of mapAhead(
    excerptsOf(source, footer, columns, filled),
    workerCount + 1,
    decodeExcerpt,
  )) {
    for (const array of arrays) yield batchOf(schema, array.length, dataOf(array, type).children);
  }
}
