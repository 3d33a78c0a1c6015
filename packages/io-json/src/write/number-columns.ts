/** Spells a column of numbers or booleans straight from its buffer. */
import { getBit, nullBitmapOf } from '@quarrykit/io-core';
import { type Data, Type } from 'apache-arrow';
import type { JsonBuffer } from './json-buffer.js';
import { writeNumber } from './numbers.js';
import { BOOLEANS } from './values.js';

/** A 64-bit integer whose high word is smaller than this is exact as a number. */
const SAFE_HIGH = 2 ** 20;

/** Integers, and floats that a typed array holds as such. */
export function isPlainNumbers({ typeId, values }: Data): boolean {
  return typeId === Type.Int || (typeId === Type.Float && !(values instanceof Uint16Array));
}

export function spellNumbers(data: Data, out: JsonBuffer, ends: Int32Array): void {
  const values = data.values as Float64Array | BigInt64Array;
  const spell = typeof values[0] === 'bigint' ? spellLongs : spellEach;
  spell(values as Float64Array & BigInt64Array, nullBitmapOf(data), data.offset, out, ends);
}

export function spellBooleans(data: Data, out: JsonBuffer, ends: Int32Array): void {
  const [bits, nulls] = [data.values as Uint8Array, nullBitmapOf(data)];
  for (let i = 0; (i = pastNulls(nulls, data.offset, i, ends)) < data.length; i++) {
    out.literal(BOOLEANS[getBit(bits, data.offset + i)]!);
    ends[i + 1] = out.size;
  }
}

type Nulls = Uint8Array | undefined;

function spellEach(
  values: Float64Array,
  nulls: Nulls,
  firstBit: number,
  out: JsonBuffer,
  ends: Int32Array,
): void {
  for (let i = 0, count = ends.length - 1; (i = pastNulls(nulls, firstBit, i, ends)) < count; i++) {
    writeNumber(out, values[i]!);
    ends[i + 1] = out.size;
  }
}

function spellLongs(
  values: BigInt64Array,
  nulls: Nulls,
  firstBit: number,
  out: JsonBuffer,
  ends: Int32Array,
): void {
  const words = new Int32Array(values.buffer, values.byteOffset, 2 * values.length);
  const leastHigh = values instanceof BigUint64Array ? 0 : -SAFE_HIGH;
  for (let i = 0, count = ends.length - 1; (i = pastNulls(nulls, firstBit, i, ends)) < count; i++) {
    const low = words[2 * i]!;
    const high = words[2 * i + 1]!;
    if (high === 0 && low >= 0) out.digits(low);
    else if (high >= leastHigh && high < SAFE_HIGH) writeNumber(out, high * 2 ** 32 + (low >>> 0));
    else out.ascii(String(values[i]));
    ends[i + 1] = out.size;
  }
}

/** Notes that the nulls from row `i` on take no bytes, and gives the row after them. */
function pastNulls(nulls: Nulls, firstBit: number, i: number, ends: Int32Array): number {
  if (!nulls) return i;
  const end = ends[i]!;
  for (const count = ends.length - 1; i < count && !getBit(nulls, firstBit + i);) ends[++i] = end;
  return i;
}
