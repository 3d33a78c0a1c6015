/** Spells a column of numbers straight from its buffer. */
import { type Data, Type } from 'apache-arrow';
import type { JsonBuffer } from './json-buffer.js';
import { writeNumber } from './numbers.js';

const COMMA = 0x2c;
/** A float with more characters than this is taken for a measurement, in a column of others like it. */
const SHORT = 12;

/** Integers, and floats that a typed array holds as such. */
export function isPlainNumbers({ typeId, values }: Data): boolean {
  return typeId === Type.Int || (typeId === Type.Float && !(values instanceof Uint16Array));
}

export function spellNumbers(data: Data, out: JsonBuffer, ends: Int32Array): void {
  const values = data.values as Float64Array | BigInt64Array;
  const present = presentRows(data);
  // Each value's size stands where its end will, until they are added up.
  const sizes = ends.subarray(1).fill(0);
  if (typeof values[0] === 'bigint') spellLongs(values as BigInt64Array, present, out, sizes);
  else if (!spellMeasurements(values as Float64Array, present, out, sizes))
    spellEach(values as Float64Array, present, out, sizes);
  for (let i = 1; i < ends.length; i++) ends[i]! += ends[i - 1]!;
}

function presentRows({ length, offset, nullCount, nullBitmap }: Data): Int32Array {
  const rows = new Int32Array(length);
  let count = 0;
  for (let row = 0, bit = offset; row < length; row++, bit++) {
    rows[count] = row;
    count += nullCount > 0 ? (nullBitmap[bit >> 3]! >> (bit & 7)) & 1 : 1;
  }
  return rows.subarray(0, count);
}

function spellEach(values: Float64Array, rows: Int32Array, out: JsonBuffer, sizes: Int32Array): void {
  for (let i = 0; i < rows.length; i++) {
    const start = out.size;
    writeNumber(out, values[rows[i]!]!);
    sizes[rows[i]!] = out.size - start;
  }
}

function spellLongs(values: BigInt64Array, rows: Int32Array, out: JsonBuffer, sizes: Int32Array): void {
  const words = new Int32Array(values.buffer, values.byteOffset, 2 * values.length);
  for (let i = 0; i < rows.length; i++) {
    const row = rows[i]!;
    const start = out.size;
    if (words[2 * row + 1] === 0 && words[2 * row]! >= 0) out.digits(words[2 * row]!);
    else out.ascii(String(values[row]));
    sizes[row] = out.size - start;
  }
}

/** Has V8 spell the whole column in one call. False, having written nothing, unless that is quicker and exact. */
function spellMeasurements(
  values: Float64Array,
  rows: Int32Array,
  out: JsonBuffer,
  sizes: Int32Array,
): boolean {
  if (String(values[rows[0]!]).length <= SHORT) return false;
  const numbers: number[] = [];
  for (let i = 0; i < rows.length; i++) {
    const value = values[rows[i]!]!;
    if (!(Math.abs(value) <= Number.MAX_SAFE_INTEGER) || Object.is(value, -0)) return false;
    numbers.push(value);
  }
  const text = Buffer.from(JSON.stringify(numbers), 'latin1');
  let size = 0;
  for (let at = 1, i = 0, start = 0; at < text.length; at++) {
    if (text[at] !== COMMA && at < text.length - 1) text[size++] = text[at]!;
    else {
      sizes[rows[i++]!] = size - start;
      start = size;
    }
  }
  out.bytes(text.subarray(0, size));
  return true;
}
