import { batchOf, mapAhead, workerCount, type ByteSource } from '@quarrykit/io-core';
import { type Data, type RecordBatch, Schema, Struct } from 'apache-arrow';
import { arrowBytesOf } from './division.js';
import { checkChunks, excerptsOf, type Excerpt } from './excerpts.js';
import type { Column } from './file-schema.js';
import type { Footer, RowGroup } from './footer.js';
import { dataOf, shapeOf } from './raw-arrays.js';
import { runCodec } from './run-codec.js';
import { withTextAsBytes } from './text-forms.js';

/** Two for each thread, and two more being read. */
const EXCERPTS_AHEAD = 2 * workerCount + 2;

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
  if (columns.length === 0) {
    for (const { rowCount } of filled) yield batchOf(schema, Number(rowCount), []);
    return;
  }
  checkChunks(filled, columns, source.size);
  const wanted = new Map(columns.map((column) => [withTextAsBytes(column, filled), column.field]));
  let laterBytes = arrowBytesOf(
    filled,
    columns.flatMap(({ leaves }) => leaves),
  );
  /** Each batch of an excerpt, as its columns. */
  const decodeExcerpt = async ({ columns, read, rowCount, arrowBytes }: Excerpt): Promise<Data[][]> => {
    const type = new Struct(columns.map((column) => wanted.get(column)!));
    const shape = shapeOf(new Struct(columns.map(({ field }) => field)), type);
    const task = { ...(await read()), shape, batchSize: Math.min(batchSize, rowCount) };
    const arrays = await runCodec('decodeFile', task, arrowBytes, (laterBytes -= arrowBytes));
    const decodedRows = arrays.reduce((sum, { length }) => sum + length, 0);
    if (decodedRows !== rowCount) throw new Error('it has fewer rows than its footer says');
    return arrays.map((array) => dataOf(array, type).children);
  };
  let batches: Data[][] = [];
  for await (const band of mapAhead(
    excerptsOf(source, footer, [...wanted.keys()], filled),
    EXCERPTS_AHEAD,
    decodeExcerpt,
  )) {
    batches = band.map((children, i) => [...(batches[i] ?? []), ...children]);
    if (batches[0]!.length < columns.length) continue;
    for (const children of batches.splice(0)) yield batchOf(schema, children[0]!.length, children);
  }
}
