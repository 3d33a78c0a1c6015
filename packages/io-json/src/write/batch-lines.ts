import { isUtf8 } from 'node:buffer';
import { readColumn } from '@quarrykit/io-core';
import { type Data, type RecordBatch, Type } from 'apache-arrow';
import { JsonBuffer, literal, needsEscape, viewOf } from './json-buffer.js';
import { ValueWriter } from './values.js';

/** A batch is written about this much at a time, so that neither the bytes nor the wait grow with it. */
const SLICE_BYTES = 2 ** 20;
/** Below this, setting up each column of a wide batch costs more than writing it. */
const MIN_CELLS_PER_COLUMN = 512;
const WORD = 8;
const QUOTE = 0x22;
const OPEN = 0x7b;
/** `}` and a line feed. */
const END_OF_LINE = 0x7d0a;
const SPACES = ' '.repeat(WORD);

/** Where one column's values lie in the scratch buffer. A null takes no bytes there. */
interface Cells {
  readonly ends: Int32Array;
  /** Whether the values are bare text, which still needs its quotes. */
  readonly bare: boolean;
  /** For bare text, where no bytes may also be an empty string. */
  readonly nulls: Uint8Array | undefined;
  readonly firstBit: number;
}

/** A batch as JSON Lines. Each column is spelled out on its own, then the columns are woven into lines. */
export function* linesOf(batch: RecordBatch): Generator<Uint8Array> {
  const { numRows, numCols } = batch;
  const keys = keysOf(batch);
  const writer = new ValueWriter(new JsonBuffer());
  const most = Math.max(SLICE_BYTES, numCols * MIN_CELLS_PER_COLUMN * 16);
  // Slices of a batch share its buffers, so this may overstate a row. Later slices go by what was written.
  let rowBytes = keys.rowBytes + batch.data.byteLength / numRows;
  for (let start = 0, count; start < numRows; start += count) {
    count = Math.min(Math.ceil(most / rowBytes), numRows - start);
    writer.out.size = 0;
    const columns = batch.data.children.map((data) => spell(data.slice(start, count), writer));
    const lines = weave(count, keys, columns, writer.out);
    rowBytes = lines.length / count;
    yield lines;
  }
}

function spell(data: Data, writer: ValueWriter): Cells {
  const { out } = writer;
  const ends = new Int32Array(data.length + 1).fill(out.size);
  const text = textOf(data);
  const bare = text !== undefined && !hasEscapes(viewOf(text));
  if (!text) spellValues(readColumn(data), writer, ends);
  else if (bare) copyText(text, data.valueOffsets as Int32Array, out, ends);
  else escapeText(viewOf(text), data, out, ends);
  return {
    ends,
    bare,
    nulls: bare && data.nullCount > 0 ? data.nullBitmap : undefined,
    firstBit: data.offset,
  };
}

function spellValues(values: readonly unknown[], writer: ValueWriter, ends: Int32Array): void {
  for (let i = 0; i < values.length; i++) {
    if (values[i] !== null) writer.value(values[i]);
    ends[i + 1] = writer.out.size;
  }
}

function copyText(text: Uint8Array, offsets: Int32Array, out: JsonBuffer, ends: Int32Array): void {
  const shift = out.size - offsets[0]!;
  out.bytes(text);
  for (let i = 1; i < ends.length; i++) ends[i] = offsets[i]! + shift;
}

function escapeText(text: DataView, data: Data, out: JsonBuffer, ends: Int32Array): void {
  const offsets = data.valueOffsets as Int32Array;
  for (let i = 0, first = offsets[0]!; i < data.length; i++) {
    if (data.getValid(i)) out.utf8(text, offsets[i]! - first, offsets[i + 1]! - first);
    ends[i + 1] = out.size;
  }
}

/** The bytes of a text column, if they can be copied with no string in between. */
function textOf(data: Data): Uint8Array | undefined {
  if (data.typeId !== Type.Utf8 || data.nullCount === data.length) return undefined;
  const offsets = data.valueOffsets as Int32Array;
  const bytes = (data.values as Uint8Array).subarray(offsets[0], offsets[data.length]);
  return isUtf8(bytes) ? bytes : undefined;
}

function hasEscapes(text: DataView): boolean {
  const size = text.byteLength;
  let at = 0;
  for (; at + 4 <= size; at += 4) if (needsEscape(text.getInt32(at))) return true;
  for (; at < size; at++) if (needsEscape(text.getUint8(at) | 0x20202000)) return true;
  return false;
}

/** For each column, `,"name":null` in whole words. A value is written over the `null`. */
interface Keys {
  readonly words: Float64Array;
  readonly wordEnds: Int32Array;
  /** Without the `null`. */
  readonly sizes: Int32Array;
  /** The size of a line of nulls. */
  readonly rowBytes: number;
}

function keysOf({ schema }: RecordBatch): Keys {
  const keys = schema.fields.map(({ name }, c) =>
    literal(`${c === 0 ? '{' : ','}${JSON.stringify(name)}:null`),
  );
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

function weave(rowCount: number, keys: Keys, columns: readonly Cells[], scratch: JsonBuffer): Uint8Array {
  // The last word must be text too: see `literal`.
  scratch.ascii(SPACES);
  const from = viewOf(scratch.contents());
  const lines = Buffer.allocUnsafe(rowCount * keys.rowBytes + scratch.size + 2 * WORD);
  const to = viewOf(lines);
  let at = 0;
  for (let row = 0; row < rowCount; row++) at = copyLine(row, keys, columns, from, to, at);
  return lines.subarray(0, at);
}

/** Copies a word at a time, and returns where the line ends. What a copy writes past its end, the next overwrites. */
function copyLine(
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
    at += sizes[c]!;
    const { ends, bare, nulls, firstBit } = columns[c]!;
    const start = ends[row]!;
    const size = ends[row + 1]! - start;
    const bit = firstBit + row;
    if (nulls ? !((nulls[bit >> 3]! >> (bit & 7)) & 1) : size === 0 && !bare) {
      at += 'null'.length;
      continue;
    }
    if (bare) to.setUint8(at++, QUOTE);
    for (let done = 0; done < size; done += WORD)
      to.setFloat64(at + done, from.getFloat64(start + done, true), true);
    at += size;
    if (bare) to.setUint8(at++, QUOTE);
  }
  to.setUint16(at, END_OF_LINE);
  return at + 2;
}
