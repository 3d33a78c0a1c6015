/** Joins values that are already spelled out, column by column, into objects and arrays. */
import type { Data } from 'apache-arrow';
import { type JsonBuffer, literal, viewOf } from './json-buffer.js';

const WORD = 8;
const [LINE_FEED, QUOTE, COMMA, OPEN_ARRAY, CLOSE_ARRAY, OPEN, CLOSE] = [
  0x0a, 0x22, 0x2c, 0x5b, 0x5d, 0x7b, 0x7d,
];
const NULL = Buffer.from('null').readInt32LE();
const SPACES = ' '.repeat(2 * WORD);

/** Where the values of some columns lie in the scratch buffer. One flat table keeps a wide row within the cache. */
export interface Cells {
  readonly rowCount: number;
  /**
   * For each column, where its first value starts and then where each ends. A null takes no bytes. In bare text, where
   * no bytes are an empty string, a null's end has its bits inverted.
   */
  readonly ends: Int32Array;
  /** For each column, 1 if its values are bare text, which still needs its quotes. */
  readonly bare: Uint8Array;
  /** At least the bytes of all the values. */
  readonly size: number;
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

export function weaveLines(keys: Keys, cells: Cells, scratch: JsonBuffer): Uint8Array {
  const from = padded(scratch, 0);
  const size = cells.size + cells.rowCount * keys.rowBytes;
  const lines = Buffer.allocUnsafe(size + 4 * WORD);
  const to = viewOf(lines);
  let at = 0;
  for (let row = 0; row < cells.rowCount; row++) {
    at = copyObject(row, keys, cells, from, to, at);
    to.setUint8(at++, LINE_FEED);
  }
  return lines.subarray(0, at);
}

/** Adds an object to the scratch buffer for each row that is not null, and notes where each ends. */
export function weaveObjects(data: Data, cells: Cells, scratch: JsonBuffer, ends: Int32Array): void {
  const keys = keysOf(data.type.children);
  const view = padded(scratch, cells.size + data.length * keys.rowBytes);
  const hasNulls = data.nullCount > 0;
  let at = (ends[0] = scratch.size);
  for (let row = 0; row < data.length; row++) {
    if (!hasNulls || data.getValid(row)) at = copyObject(row, keys, cells, view, view, at);
    ends[row + 1] = at;
  }
  scratch.size = at;
}

/** Like `weaveObjects`, for a list column. `items` start at its first offset. */
export function weaveArrays(data: Data, items: Cells, scratch: JsonBuffer, ends: Int32Array): void {
  const view = padded(scratch, items.size + items.ends.length * 'null,'.length + data.length * '[]'.length);
  const offsets = data.valueOffsets as Int32Array;
  const hasNulls = data.nullCount > 0;
  let at = (ends[0] = scratch.size);
  for (let row = 0, first = offsets[0]!; row < data.length; row++) {
    if (!hasNulls || data.getValid(row)) {
      view.setUint8(at++, OPEN_ARRAY);
      for (let start = offsets[row]!, item = start; item < offsets[row + 1]!; item++) {
        if (item > start) view.setUint8(at++, COMMA);
        view.setInt32(at, NULL, true);
        at = copyValue(items.ends, item - first, items.bare[0]!, view, view, at);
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
  { rowCount, ends, bare }: Cells,
  from: DataView,
  to: DataView,
  at: number,
): number {
  const { words, wordEnds, sizes } = keys;
  if (bare.length === 0) to.setUint8(at++, OPEN);
  for (let c = 0, word = 0, cell = row; c < bare.length; c++, cell += rowCount + 1) {
    for (let target = at, last = wordEnds[c]!; word < last; target += WORD)
      to.setFloat64(target, words[word++]!, true);
    at = copyValue(ends, cell, bare[c]!, from, to, at + sizes[c]!);
  }
  to.setUint8(at, CLOSE);
  return at + 1;
}

/** Writes a value over the `null` that stands at `at`. */
function copyValue(
  ends: Int32Array,
  cell: number,
  bare: number,
  from: DataView,
  to: DataView,
  at: number,
): number {
  const start = ends[cell]! ^ (ends[cell]! >> 31);
  const size = ends[cell + 1]! - start;
  if (size + bare <= 0) return at + 'null'.length;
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
