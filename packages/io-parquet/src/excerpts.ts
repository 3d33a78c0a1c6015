/**
 * An excerpt is a small Parquet file made of some columns and rows of another, whose other bytes are never
 * read. It stands alone, so any thread can decode it, at a cost that does not depend on the original's size.
 */
import type { ByteSource } from '@quarrykit/io-core';
import type { DecodeTask } from './codec.js';
import { footerFor, type Column } from './file-schema.js';
import { MAGIC, rangeOf, serializeFooter, type ColumnChunk, type Footer, type RowGroup } from './footer.js';
import { PageCursor } from './page-cursor.js';

/** The Arrow data to aim for in an excerpt. A row group with over twice as much is read in parts. */
const TARGET_BYTES = 12 * 2 ** 20;
/** Pages seldom hold fewer rows, and a page is decompressed once for each part that it spans. */
const MIN_ROWS = 1024;
/** Each part of a list column is found by skipping from its start, so such columns get few, larger parts. */
const LIST_PARTS = 8;
const MAX_LIST_PART_BYTES = 128 * 2 ** 20;
/** The codec has 4 GB of memory, for the pages, the decoded columns and a copy of those. */
const MAX_BYTES = 2 ** 30;
/** Reading across a gap this small costs less than another request. */
const MAX_GAP_BYTES = 4096;

export interface Excerpt {
  readonly rowCount: number;
  /** An estimate of its size when decoded. */
  readonly arrowBytes: number;
  readonly read: () => Promise<Pick<DecodeTask, 'bytes' | 'offset' | 'limit'>>;
}

function arrowBytesOf(chunks: readonly ColumnChunk[]): number {
  const sizes = chunks.map(({ metadata: { uncompressedSize, sizes, valueCount } }) => {
    return Math.max(Number(uncompressedSize), Number(sizes?.unencodedBytes ?? 0)) + 4 * Number(valueCount);
  });
  return sizes.reduce((sum, size) => sum + size, 0);
}

/** Reads whole column chunks, with one request for each run of them that lies side by side. */
async function readChunks(source: ByteSource, chunks: readonly ColumnChunk[]): Promise<Uint8Array[][]> {
  const runs: { start: number; end: number; members: { start: number; end: number }[] }[] = [];
  for (const range of chunks.map(rangeOf)) {
    const run = runs.at(-1);
    if (run && range.start >= run.end && range.start - run.end <= MAX_GAP_BYTES) {
      run.end = range.end;
      run.members.push(range);
    } else runs.push({ ...range, members: [range] });
  }
  const reads = runs.map(async ({ start, end, members }) => {
    const bytes = await source.read({ start, end });
    return members.map((member) => [bytes.subarray(member.start - start, member.end - start)]);
  });
  return (await Promise.all(reads)).flat();
}

function assemble(template: Footer, group: RowGroup, pages: readonly Uint8Array[][]): Uint8Array {
  let position = MAGIC.length;
  const columns = group.columns.map(({ metadata: { type, path, codec, valueCount } }, index) => {
    const dataPageOffset = BigInt(position);
    for (const page of pages[index]!) position += page.length;
    const size = BigInt(position) - dataPageOffset;
    const place = { dataPageOffset, compressedSize: size, uncompressedSize: size };
    return { fileOffset: 0n, metadata: { type, encodings: [0], path, codec, valueCount, ...place } };
  });
  const footer = serializeFooter({
    ...template,
    rowCount: group.rowCount,
    rowGroups: [{ ...group, columns }],
  });
  return Buffer.concat([MAGIC, ...pages.flat(), footer]);
}

function checkChunk(chunk: ColumnChunk | undefined, column: Column, fileSize: number): ColumnChunk {
  const name = JSON.stringify(column.field.name);
  if (chunk?.encryption) throw new Error(`column ${name} is encrypted`);
  if (chunk?.filePath?.length) throw new Error(`it only describes data that is in other files`);
  if (!chunk || !(rangeOf(chunk).end <= fileSize && chunk.metadata.compressedSize >= 0)) {
    throw new Error(`the data of column ${name} is missing`);
  }
  return chunk;
}

function partsFor(chunks: readonly ColumnChunk[], lists: readonly ColumnChunk[]): number {
  const bytes = arrowBytesOf(chunks);
  const parts = bytes > 2 * TARGET_BYTES ? Math.ceil(bytes / TARGET_BYTES) : 1;
  if (arrowBytesOf(lists) < TARGET_BYTES) return parts;
  return Math.min(parts, Math.max(LIST_PARTS, Math.ceil(bytes / MAX_LIST_PART_BYTES)));
}

/** Divides these columns of these row groups into excerpts, which must be read in order. */
export function* excerptsOf(
  source: ByteSource,
  footer: Footer,
  columns: readonly Column[],
  groups: readonly RowGroup[],
): Generator<Excerpt> {
  const template = footerFor(footer, columns);
  const isRepeated = columns.flatMap(({ leaves }) => leaves.map((leaf) => leaf.isRepeated));
  for (const whole of groups) {
    const chunks = columns.flatMap((column) =>
      column.leaves.map(({ index }) => checkChunk(whole.columns[index], column, source.size)),
    );
    const group = { ...whole, columns: chunks };
    const rowCount = Number(group.rowCount);
    const lists = chunks.filter((_, index) => isRepeated[index]);
    const step = Math.max(MIN_ROWS, Math.ceil(rowCount / partsFor(chunks, lists)));
    const bytesPerRow = arrowBytesOf(chunks) / rowCount;
    if (Math.min(step, rowCount) * bytesPerRow > MAX_BYTES) {
      throw new Error(`${Math.min(step, rowCount)} of its rows take over 1 GB; read fewer columns at a time`);
    }
    const cursors = chunks.map((chunk, index) => new PageCursor(source, chunk, rowCount, isRepeated[index]!));
    let previous = Promise.resolve<Uint8Array[][]>([]);
    for (let offset = 0; offset < rowCount; offset += step) {
      const limit = Math.min(step, rowCount - offset);
      const nextPages = (): Promise<Uint8Array[][]> =>
        limit === rowCount
          ? readChunks(source, chunks)
          : Promise.all(cursors.map((cursor) => cursor.pagesFor(offset, offset + limit)));
      yield {
        rowCount: limit,
        arrowBytes: limit * bytesPerRow,
        async read() {
          previous = previous.then(nextPages);
          return { bytes: assemble(template, group, await previous), offset, limit };
        },
      };
    }
  }
}
