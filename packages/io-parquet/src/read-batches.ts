import { mapAhead, workerCount, type ByteSource } from '@quarrykit/io-core';
import { makeData, RecordBatch, RecordBatchReader, Schema, Struct } from 'apache-arrow';
import { excerptsOf, type Excerpt } from './excerpts.js';
import type { Column } from './file-schema.js';
import type { Footer, RowGroup } from './footer.js';
import { runCodec } from './run-codec.js';

async function decodeExcerpt(excerpt: Excerpt, batchSize: number): Promise<RecordBatch[]> {
  const task = { ...(await excerpt.read()), batchSize: Math.min(batchSize, excerpt.rowCount) };
  const batches = RecordBatchReader.from(await runCodec('decodeFile', task, excerpt.arrowBytes)).readAll();
  const rowCount = batches.reduce((sum, batch) => sum + batch.numRows, 0);
  if (rowCount !== excerpt.rowCount) throw new Error('it has fewer rows than its footer says');
  return batches;
}

/** Decodes these columns of these row groups, a few excerpts ahead of the caller. */
export async function* readBatches(
  source: ByteSource,
  footer: Footer,
  columns: readonly Column[],
  groups: readonly RowGroup[],
  batchSize: number,
): AsyncGenerator<RecordBatch> {
  const filled = groups.filter(({ rowCount }) => rowCount > 0);
  if (columns.length === 0) {
    for (const { rowCount } of filled) {
      const data = makeData({ type: new Struct([]), length: Number(rowCount), children: [] });
      yield new RecordBatch(new Schema([]), data);
    }
    return;
  }
  const excerpts = excerptsOf(source, footer, columns, filled);
  for await (const batches of mapAhead(excerpts, workerCount + 1, (next) => decodeExcerpt(next, batchSize))) {
    yield* batches;
  }
}
