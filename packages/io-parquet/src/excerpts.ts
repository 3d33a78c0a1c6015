/**
 * An excerpt is a small Parquet file made of some columns and rows of another, whose other bytes are never
 * read. It stands alone, so any thread can decode it, at a cost that does not depend on the original's size.
 */
import type { ByteSource } from '@quarrykit/io-core';
import type { ByteRange } from '@quarrykit/objectstore';
import type { DecodeTask } from './codec.js';
import { arrowBytesOf, divide, gather } from './division.js';
import { footerFor, type Column } from './file-schema.js';
import {
  MAGIC,
  rangeOf,
  rowCountOf,
  serializeFooter,
  type ColumnChunk,
  type Footer,
  type RowGroup,
} from './footer.js';
import { PageCursor } from './page-cursor.js';
import { readInto } from './read-into.js';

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

/** A file that is complete but for its chunks, which are to have these places, one group after another. */
function blankFile(template: Footer, groups: readonly RowGroup[], places: readonly ByteRange[]): Buffer {
  let next = 0;
  const placed = ({ metadata: { type, path, codec, valueCount } }: ColumnChunk): ColumnChunk => {
    const { start, end } = places[next++]!;
    const length = BigInt(end - start);
    const place = { dataPageOffset: BigInt(start), compressedSize: length, uncompressedSize: length };
    return { fileOffset: 0n, metadata: { type, encodings: [0], path, codec, valueCount, ...place } };
  };
  const footer = serializeFooter({
    ...template,
    rowCount: BigInt(rowCountOf(groups)),
    rowGroups: groups.map((group) => ({ ...group, columns: group.columns.map(placed) })),
  });
  const { end } = places.at(-1)!;
  const file = Buffer.allocUnsafe(end + footer.length);
  file.set(MAGIC);
  file.set(footer, end);
  return file;
}

/** Reads whole column chunks straight into their file, with one request for each run of them that lies side by side. */
async function fileOfChunks(
  source: ByteSource,
  template: Footer,
  groups: readonly RowGroup[],
): Promise<Uint8Array> {
  const runs: { start: number; end: number; target: number }[] = [];
  let size = MAGIC.length;
  const places = groups
    .flatMap(({ columns }) => columns.map(rangeOf))
    .map(({ start, end }) => {
      let run = runs.at(-1);
      if (!run || start < run.end || start - run.end > MAX_GAP_BYTES)
        runs.push((run = { start, end: start, target: size }));
      size += end - run.end;
      run.end = end;
      return { start: size - (end - start), end: size };
    });
  const file = blankFile(template, groups, places);
  await Promise.all(
    runs.map(({ start, end, target }) =>
      readInto(source, start, file.subarray(target, target + end - start)),
    ),
  );
  return file;
}

/** `pages` has some of each chunk. */
function fileOfPages(template: Footer, group: RowGroup, pages: readonly Uint8Array[][]): Uint8Array {
  let size = MAGIC.length;
  const places = pages.map((own) => ({
    start: size,
    end: (size = own.reduce((sum, { length }) => sum + length, size)),
  }));
  const file = blankFile(template, [group], places);
  let position = MAGIC.length;
  for (const page of pages.flat()) {
    file.set(page, position);
    position += page.length;
  }
  return file;
}

function checkChunk(chunk: ColumnChunk | undefined, column: Column, fileSize: number): void {
  const name = (): string => JSON.stringify(column.field.name);
  if (chunk?.encryption) throw new Error(`column ${name()} is encrypted`);
  if (chunk?.filePath?.length) throw new Error(`it only describes data that is in other files`);
  if (!chunk || !(rangeOf(chunk).end <= fileSize && chunk.metadata.compressedSize >= 0)) {
    throw new Error(`the data of column ${name()} is missing`);
  }
}

/** Refuses row groups from which these columns cannot be read. */
export function checkChunks(groups: readonly RowGroup[], columns: readonly Column[], fileSize: number): void {
  for (const group of groups)
    for (const column of columns)
      for (const { index } of column.leaves) checkChunk(group.columns[index], column, fileSize);
}

/** Gives the excerpt for each run of rows of these columns, when asked for them in order. Only a lone group has several. */
function excerptsOfBand(
  source: ByteSource,
  template: Footer,
  wholes: readonly RowGroup[],
  columns: readonly Column[],
): (offset: number, limit: number) => Excerpt {
  const leaves = columns.flatMap(({ leaves }) => leaves);
  const groups = wholes.map((whole) => ({
    ...whole,
    columns: leaves.map(({ index }) => whole.columns[index]!),
  }));
  const rowCount = rowCountOf(groups);
  let cursors: PageCursor[] | undefined;
  let previous = Promise.resolve<Uint8Array[][]>([]);
  return (offset, limit) => {
    const nextPages = (): Promise<Uint8Array[][]> => {
      cursors ??= groups[0]!.columns.map(
        (chunk, i) => new PageCursor(source, chunk, rowCount, leaves[i]!.isRepeated),
      );
      return Promise.all(cursors.map((cursor) => cursor.pagesFor(offset, offset + limit)));
    };
    return {
      columns,
      rowCount: limit,
      arrowBytes: (arrowBytesOf(wholes, leaves) * limit) / rowCount,
      async read() {
        if (limit === rowCount) return { bytes: await fileOfChunks(source, template, groups), offset, limit };
        previous = previous.then(nextPages);
        return { bytes: fileOfPages(template, groups[0]!, await previous), offset, limit };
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
  for (const together of gather(groups, columns)) {
    const { step, bands } = divide(together, columns);
    const cutters = bands.map((band) => {
      const template = bands.length > 1 ? footerFor(footer, band) : (forAll ??= footerFor(footer, columns));
      return excerptsOfBand(source, template, together, band);
    });
    const rowCount = rowCountOf(together);
    for (let offset = 0; offset < rowCount; offset += step)
      for (const cut of cutters) yield cut(offset, Math.min(step, rowCount - offset));
  }
}
