/** Joins values that are already spelled out, column by column, into objects and arrays. */
import type { Data } from 'apache-arrow';
import { type JsonBuffer, literal, viewOf } from './json-buffer.js';

const WORD = 8;
const [LINE_FEED, QUOTE, COMMA, OPEN_ARRAY, CLOSE_ARRAY, OPEN, CLOSE] = [
  0x0a, 0x22, 0x2c, 0x5b, 0x5d, 0x7b, 0x7d,
];
const NULL = Buffer.from('null').readInt32LE();
const SPACES = ' '.repeat(2 * WORD);

/** Where one column's values lie in the scratch buffer. A null takes no bytes there. */
export interface Cells {
  readonly ends: Int32Array;
  /** Whether the values are bare text, which still needs its quotes. */
  readonly bare: boolean;
  /** For bare text, where no bytes may also be an empty string. */
  readonly nulls: Uint8Array | undefined;
  readonly firstBit: number;
}

/** For each column, `,"name":null` in whole words. A value is written over the `null`. */
export interface Keys {
  readonly words: Float64Array;
  readonly wordEnds: Int32Array;
  /** Without the `null`. */
  readonly sizes: Int32Array;
  /** The size of a line of nulls. */
  readonly rowBytes: number;
}

export function keysOf(fields: readonly { readonly name: string }[]): Keys {
  const keys = fields.map(({ name }, c) => literal(`${c === 0 ? '{' : ','}${JSON.stringify(name)}:null`));
  let wordCount = 0;
  const wordEnds = Int32Array.from(keys, (key) => (wordCount += key.words.length));
  const words = new Float64Array(wordCount);
  keys.forEach((key, c) => words.set(key.words, wordEnds[c]! - key.words.length));
  return {
    words,
    wordEnds,
    sizes: Int32Array.from(keys, (key) => key.size - 'null'.length),
    rowBytes: keys.reduce((sum, key) => sum + key.size, '{}\n'.length),
  };
}

/** The scratch buffer, with room for `count` more bytes. The last word of a value must be text too: see `literal`. */
function padded(scratch: JsonBuffer, count: number): DataView {
  scratch.ascii(SPACES);
  scratch.reserve(count);
  return scratch.view;
}

function sizeOf({ ends }: Cells): number {
  return ends.at(-1)! - ends[0]!;
}

export function weaveLines(
  rowCount: number,
  keys: Keys,
  columns: readonly Cells[],
  scratch: JsonBuffer,
): Uint8Array {
  const from = padded(scratch, 0);
  const size = columns.reduce((sum, cells) => sum + sizeOf(cells), rowCount * keys.rowBytes);
  const lines = Buffer.allocUnsafe(size + 4 * WORD);
  const to = viewOf(lines);
  let at = 0;
  for (let row = 0; row < rowCount; row++) {
    at = copyObject(row, keys, columns, from, to, at);
    to.setUint8(at++, LINE_FEED);
  }
  return lines.subarray(0, at);
}

/** Adds an object to the scratch buffer for each row that is not null, and notes where each ends. */
export function weaveObjects(
  data: Data,
  columns: readonly Cells[],
  scratch: JsonBuffer,
  ends: Int32Array,
): void {
  const keys = keysOf(data.type.children);
  const view = padded(
    scratch,
    columns.reduce((sum, cells) => sum + sizeOf(cells), data.length * keys.rowBytes),
  );
  const hasNulls = data.nullCount > 0;
  let at = (ends[0] = scratch.size);
  for (let row = 0; row < data.length; row++) {
    if (!hasNulls || data.getValid(row)) at = copyObject(row, keys, columns, view, view, at);
    ends[row + 1] = at;
  }
  scratch.size = at;
}

/** Like `weaveObjects`, for a list column. `items` start at its first offset. */
export function weaveArrays(data: Data, items: Cells, scratch: JsonBuffer, ends: Int32Array): void {
  const view = padded(
    scratch,
    sizeOf(items) + items.ends.length * 'null,'.length + data.length * '[]'.length,
  );
  const offsets = data.valueOffsets as Int32Array;
  const hasNulls = data.nullCount > 0;
  let at = (ends[0] = scratch.size);
  for (let row = 0, first = offsets[0]!; row < data.length; row++) {
    if (!hasNulls || data.getValid(row)) {
      view.setUint8(at++, OPEN_ARRAY);
      for (let start = offsets[row]!, item = start; item < offsets[row + 1]!; item++) {
        if (item > start) view.setUint8(at++, COMMA);
        view.setInt32(at, NULL, true);
        at = copyValue(item - first, items, view, view, at);
      }
      view.setUint8(at++, CLOSE_ARRAY);
    }
    ends[row + 1] = at;
  }
  scratch.size = at;
}

/** Copies a word at a time, and returns where the object ends. What a copy writes past its end, the next overwrites. */
function copyObject(
  row: number,
  keys: Keys,
  columns: readonly Cells[],
  from: DataView,
  to: DataView,
  at: number,
): number {
  const { words, wordEnds, sizes } = keys;
  if (columns.length === 0) to.setUint8(at++, OPEN);
  for (let c = 0, word = 0; c < columns.length; c++) {
    for (let target = at, last = wordEnds[c]!; word < last; target += WORD)
      to.setFloat64(target, words[word++]!, true);
    at = copyValue(row, columns[c]!, from, to, at + sizes[c]!);
  }
  to.setUint8(at, CLOSE);
  return at + 1;
}

/** Writes a value over the `null` that stands at `at`. */
function copyValue(row: number, cells: Cells, from: DataView, to: DataView, at: number): number {
  const { ends, bare, nulls } = cells;
  const start = ends[row]!;
  const size = ends[row + 1]! - start;
  const bit = cells.firstBit + row;
  if (nulls ? !((nulls[bit >> 3]! >> (bit & 7)) & 1) : size === 0 && !bare) return at + 'null'.length;
  if (bare) to.setUint8(at++, QUOTE);
  // Two words are enough for most values, and copying both costs less than a branch that is hard to predict.
  to.setFloat64(at, from.getFloat64(start, true), true);
  to.setFloat64(at + WORD, from.getFloat64(start + WORD, true), true);
  for (let done = 2 * WORD; done < size; done += WORD)
    to.setFloat64(at + done, from.getFloat64(start + done, true), true);
  at += size;
  if (bare) to.setUint8(at++, QUOTE);
  return at;
}
