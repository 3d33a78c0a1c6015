import type { ByteSource } from '@quarrykit/io-core';
import { MAGIC, movedTo, rangeOf, serializeFooter, type ColumnChunk, type Footer, type RowGroup } from './footer.js';

/** Reading across a gap this small costs less than another request. */
const MAX_GAP_BYTES = 4096;

interface Run {
  readonly start: number;
  end: number;
  readonly chunks: ColumnChunk[];
}

/** Groups the chunks that lie side by side, so that each run is one read. */
function runsOf(chunks: readonly ColumnChunk[], fileSize: number): Run[] {
  const runs: Run[] = [];
  for (const chunk of chunks) {
    const { start, end } = rangeOf(chunk);
    if (!(start <= end && end <= fileSize)) throw new Error('its footer points outside the file');
    const run = runs.at(-1);
    if (run && start >= run.end && start - run.end <= MAX_GAP_BYTES) {
      run.end = end;
      run.chunks.push(chunk);
    } else runs.push({ start, end, chunks: [chunk] });
  }
  return runs;
}

/**
 * Makes a small Parquet file of some columns of one row group, reading only their bytes. It stands alone, so
 * any thread can decode it, at a cost that does not depend on the size of the file that it came from.
 */
export async function readExcerpt(source: ByteSource, template: Footer, group: RowGroup): Promise<Uint8Array> {
  const runs = runsOf(group.columns, source.size);
  const pages = await Promise.all(runs.map(({ start, end }) => source.read({ start, end })));
  const columns: ColumnChunk[] = [];
  let position = MAGIC.length;
  for (const { start, end, chunks } of runs) {
    for (const chunk of chunks) {
      const { fileOffset, metadata } = movedTo(chunk, position + rangeOf(chunk).start - start);
      columns.push({ fileOffset, metadata: { ...metadata, statistics: undefined } });
    }
    position += end - start;
  }
  const footer = serializeFooter({ ...template, rowCount: group.rowCount, rowGroups: [{ ...group, columns }] });
  return Buffer.concat([MAGIC, ...pages, footer]);
}
