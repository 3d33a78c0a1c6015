/** Joins values that are already spelled out, column by column, into objects and arrays. */
import { viewOf } from '@quarrykit/io-core';
import type { Data } from 'apache-arrow';
import { type JsonBuffer, literal } from './json-buffer.js';

const WORD = 8;
const [LINE_FEED, QUOTE, COMMA, OPEN_ARRAY, CLOSE_ARRAY] = [0x0a, 0x22, 0x2c, 0x5b, 0x5d];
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

/** An object of nulls, `{"a":null,"b":null}`. A row is a copy of it, with values in place of some. */
export interface Keys {
  readonly blank: DataView;
  /** Where each `null` starts, and lastly where the object ends. */
  readonly places: Int32Array;
  /** The size of a line of nulls. */
  readonly rowBytes: number;
}

export function keysOf(fields: readonly { readonly name: string }[]): Keys {
  const members = fields.map(({ name }) => `${JSON.stringify(name)}:null`);
  const { words, size } = literal(`{${members.join()}}${SPACES}`);
  let end = 0;
  const nulls = members.map((member) => (end += 1 + Buffer.byteLength(member)) - 'null'.length);
  const rowBytes = size - SPACES.length + 1;
  return { blank: new DataView(words.buffer), places: Int32Array.of(...nulls, rowBytes - 1), rowBytes };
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
  const isBare = items.bare[0]!;
  const hasNulls = data.nullCount > 0;
  let at = (ends[0] = scratch.size);
  for (let row = 0, first = offsets[0]!; row < data.length; row++) {
    if (!hasNulls || data.getValid(row)) {
      view.setUint8(at++, OPEN_ARRAY);
      for (let item = offsets[row]!; item < offsets[row + 1]!; item++) {
        if (item > offsets[row]!) view.setUint8(at++, COMMA);
        const start = startOf(items.ends, item - first);
        const end = items.ends[item - first + 1]!;
        view.setInt32(at, NULL, true);
        at = isNull(start, end, isBare) ? at + 'null'.length : copyValue(view, start, end, isBare, view, at);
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
  { blank, places }: Keys,
  { rowCount, ends, bare }: Cells,
  from: DataView,
  to: DataView,
  at: number,
): number {
  const count = bare.length;
  let copied = 0;
  for (let c = 0, cell = row; c < count; c++, cell += rowCount + 1) {
    const start = startOf(ends, cell);
    const end = ends[cell + 1]!;
    const isBare = bare[c]!;
    if (isNull(start, end, isBare)) continue;
    const place = places[c]!;
    at = copyValue(from, start, end, isBare, to, copyWords(blank, copied, place, to, at));
    copied = place + 'null'.length;
  }
  return copyWords(blank, copied, places[count]!, to, at);
}

function startOf(ends: Int32Array, cell: number): number {
  return ends[cell]! ^ (ends[cell]! >> 31);
}

function isNull(start: number, end: number, isBare: number): boolean {
  return end - start + isBare <= 0;
}

function copyValue(
  from: DataView,
  start: number,
  end: number,
  isBare: number,
  to: DataView,
  at: number,
): number {
  if (isBare) to.setUint8(at++, QUOTE);
  at = copyWords(from, start, end, to, at);
  if (isBare) to.setUint8(at++, QUOTE);
  return at;
}

function copyWords(from: DataView, start: number, end: number, to: DataView, at: number): number {
  // Two words are enough for most, and copying both costs less than a branch that is hard to predict.
  to.setFloat64(at, from.getFloat64(start, true), true);
  to.setFloat64(at + WORD, from.getFloat64(start + WORD, true), true);
  const size = end - start;
  for (let done = 2 * WORD; done < size; done += WORD)
    to.setFloat64(at + done, from.getFloat64(start + done, true), true);
  return at + size;
}
