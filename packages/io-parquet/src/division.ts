/** How small row groups are joined and large ones cut up, so that threads share them and memory does not follow their size. */
import type { Column, Leaf } from './file-schema.js';
import { PhysicalType, rowCountOf, type RowGroup } from './footer.js';
import { leavesOf } from './leaf-fields.js';
import { isOwnDictionary } from './text-forms.js';

const MiB = 2 ** 20;
/** The Arrow data to aim for in an excerpt. A row group with over twice as much is read in several. */
const TARGET_BYTES = 12 * MiB;
/** Sets of columns can be smaller, since cutting between columns repeats no work. They share out more evenly. */
const BAND_BYTES = 6 * MiB;
/** Each excerpt costs a read, a hand-over and a batch, so small row groups are joined up to this size. */
const JOINED_BYTES = 4 * MiB;
const MAX_HIDDEN_BYTES = 256 * MiB;
/** Pages seldom hold fewer rows, and a page is decompressed once for each run of rows that it spans. */
const MIN_ROWS = 1024;
/** Most writers end a page here. Wide rows are taken this many at a time, and their columns are shared out. */
const PAGE_ROWS = 20_000;
const MAX_WIDE_BYTES = 96 * MiB;
/** Each run of a list column is found by skipping from its start, so such columns are cut only to save memory. */
const LIST_RUNS = 8;
const [LIST_RUN_BYTES, MAX_LIST_RUN_BYTES] = [48 * MiB, 128 * MiB];
/** The codec has 4 GB of memory, for the pages, the decoded columns and a copy of those. */
const MAX_BYTES = 1024 * MiB;

export interface Division {
  /** The rows to decode at a time. */
  readonly step: number;
  /** The columns, in order, in sets that are decoded apart. */
  readonly bands: readonly (readonly Column[])[];
}

/** An estimate of the size of these leaves when decoded. */
export function arrowBytesOf(groups: readonly RowGroup[], leaves: readonly Leaf[]): number {
  let sum = 0;
  for (const { columns } of groups) {
    for (const { index } of leaves) {
      const { uncompressedSize, sizes, valueCount } = columns[index]!.metadata;
      sum += Math.max(Number(uncompressedSize), Number(sizes?.unencodedBytes ?? 0)) + 4 * Number(valueCount);
    }
  }
  return sum;
}

/** The most that text and bytes of no stated size may take: each value may repeat one that all but fills its chunk. */
function hiddenBytesOf({ columns }: RowGroup, leaves: readonly Leaf[]): number {
  return leaves.reduce((sum, { index }) => {
    const { type, uncompressedSize, sizes, valueCount } = columns[index]!.metadata;
    const isHidden = type >= PhysicalType.bytes && sizes?.unencodedBytes === undefined;
    return isHidden ? sum + Number(uncompressedSize * valueCount) : sum;
  }, 0);
}

/** The row groups, in order, in sets that are decoded together. */
export function gather(groups: readonly RowGroup[], columns: readonly Column[]): RowGroup[][] {
  const leaves = columns.flatMap(({ leaves }) => leaves);
  // Across row groups the codec would build a new dictionary, in another order and perhaps too long for its indices.
  const hasDictionary = columns.some(({ field }) =>
    leavesOf(field).some(({ type }) => isOwnDictionary(type)),
  );
  const sets: RowGroup[][] = [];
  let filled = Infinity;
  for (const group of groups) {
    const share = Math.max(
      arrowBytesOf([group], leaves) / JOINED_BYTES,
      hiddenBytesOf(group, leaves) / MAX_HIDDEN_BYTES,
    );
    if (hasDictionary || filled + share > 1) {
      sets.push([]);
      filled = 0;
    }
    sets.at(-1)!.push(group);
    filled += share;
  }
  return sets;
}

export function divide(groups: readonly RowGroup[], columns: readonly Column[]): Division {
  const rowCount = rowCountOf(groups);
  const sizes = columns.map(({ leaves }) => arrowBytesOf(groups, leaves));
  const bytes = sizes.reduce((sum, size) => sum + size, 0);
  if (bytes <= 2 * TARGET_BYTES) return { step: rowCount, bands: [columns] };

  const lists = columns.flatMap(({ leaves }) => leaves.filter(({ isRepeated }) => isRepeated));
  // Text of no stated size may be many times its estimate, and too much for the codec in one run.
  const mayBeLarger = groups.some((group) => hiddenBytesOf(group, lists) > 0);
  const fewRuns = mayBeLarger ? LIST_RUNS : Math.min(LIST_RUNS, bytes / LIST_RUN_BYTES);
  const listRuns = Math.max(fewRuns, bytes / MAX_LIST_RUN_BYTES);
  const runs = Math.min(
    bytes / TARGET_BYTES,
    Math.max(rowCount / PAGE_ROWS, Math.max(...sizes) / TARGET_BYTES, bytes / MAX_WIDE_BYTES),
    arrowBytesOf(groups, lists) < TARGET_BYTES ? Infinity : listRuns,
  );
  const even = Math.min(rowCount, Math.max(MIN_ROWS, Math.ceil(rowCount / Math.ceil(runs))));
  const step = even < rowCount && even > 2 * PAGE_ROWS ? even - (even % PAGE_ROWS) : even;
  const share = step / rowCount;
  if (bytes * share > MAX_BYTES)
    throw new Error(`${step} of its rows take over 1 GB; read fewer columns at a time`);

  const bands: Column[][] = [];
  let filled = Infinity;
  for (const [c, column] of columns.entries()) {
    if (filled >= BAND_BYTES) {
      bands.push([]);
      filled = 0;
    }
    bands.at(-1)!.push(column);
    filled += sizes[c]! * share;
  }
  return { step, bands };
}
