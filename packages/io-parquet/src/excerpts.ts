/**
 * An excerpt is a small Parquet file made of some columns and rows of another, whose other bytes are never
 * read. It stands alone, so any thread can decode it, at a cost that does not depend on the original's size.
 */
import type { ByteSource } from '@quarrykit/io-core';
import type { DecodeTask } from './codec.js';
import { arrowBytesOf, divide } from './division.js';
import { footerFor, type Column } from './file-schema.js';
import { MAGIC, rangeOf, serializeFooter, type ColumnChunk, type Footer, type RowGroup } from './footer.js';
import { PageCursor } from './page-cursor.js';

/** Reading across a gap this small costs less than another request. */
const MAX_GAP_BYTES = 4096;

export interface Excerpt {
  /** Those that follow the last excerpt's, unless that ended at the last column and this one starts new rows. */
  readonly columns: readonly Column[];
  readonly rowCount: number;
  /** An estimate of its size when decoded. */
  readonly arrowBytes: number;
  readonly read: () => Promise<Pick<DecodeTask, 'bytes' | 'offset' | 'limit'>>;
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

function checkChunk(chunk: ColumnChunk | undefined, column: Column, fileSize: number): void {
  const name = JSON.stringify(column.field.name);
  if (chunk?.encryption) throw new Error(`column ${name} is encrypted`);
  if (chunk?.filePath?.length) throw new Error(`it only describes data that is in other files`);
  if (!chunk || !(rangeOf(chunk).end <= fileSize && chunk.metadata.compressedSize >= 0)) {
    throw new Error(`the data of column ${name} is missing`);
  }
}

/** Gives the excerpt for each run of rows of these columns, when asked for them in order. */
function excerptsOfBand(
  source: ByteSource,
  template: Footer,
  whole: RowGroup,
  columns: readonly Column[],
): (offset: number, limit: number) => Excerpt {
  const leaves = columns.flatMap(({ leaves }) => leaves);
  const chunks = leaves.map(({ index }) => whole.columns[index]!);
  const group = { ...whole, columns: chunks };
  const rowCount = Number(group.rowCount);
  let cursors: PageCursor[] | undefined;
  let previous = Promise.resolve<Uint8Array[][]>([]);
  return (offset, limit) => {
    const nextPages = (): Promise<Uint8Array[][]> => {
      if (limit === rowCount) return readChunks(source, chunks);
      cursors ??= chunks.map((chunk, i) => new PageCursor(source, chunk, rowCount, leaves[i]!.isRepeated));
      return Promise.all(cursors.map((cursor) => cursor.pagesFor(offset, offset + limit)));
    };
    return {
      columns,
      rowCount: limit,
      arrowBytes: (arrowBytesOf(whole, leaves) * limit) / rowCount,
      async read() {
        previous = previous.then(nextPages);
        return { bytes: assemble(template, group, await previous), offset, limit };
      },
    };
  };
}

/** Divides these columns of these row groups into excerpts, which must be read in order. */
export function* excerptsOf(
  source: ByteSource,
  footer: Footer,
  columns: readonly Column[],
  groups: readonly RowGroup[],
): Generator<Excerpt> {
  let forAll: Footer | undefined;
  for (const group of groups) {
    for (const column of columns)
      for (const { index } of column.leaves) checkChunk(group.columns[index], column, source.size);
    const { step, bands } = divide(group, columns);
    const cutters = bands.map((band) => {
      const template = bands.length > 1 ? footerFor(footer, band) : (forAll ??= footerFor(footer, columns));
      return excerptsOfBand(source, template, group, band);
    });
    const rowCount = Number(group.rowCount);
    for (let offset = 0; offset < rowCount; offset += step)
      for (const cut of cutters) yield cut(offset, Math.min(step, rowCount - offset));
  }
}
