/** Builds Arrow columns from cells, with no string or object for each value. */
import { Bool, Data, type DataType, Float64, Int64, Null, Utf8 } from 'apache-arrow';
import { unescapeFormula } from '../formulas.js';
import { type Cells, HAS_QUOTES } from './cells.js';
import type { Looks, Reading } from './inference.js';
import { COMMA_OR_GROUP, plainNumber, POINT_OR_GROUP } from './numbers.js';

const [APOSTROPHE, EQUALS] = [0x27, 0x3d];
/** Up to this many bytes, a loop costs less than a call into Node. */
const SHORT = 256;

function bitmapOf(length: number): Uint8Array {
  return new Uint8Array(Math.ceil(length / 64) * 8);
}

function columnOf(
  type: DataType,
  { spans }: Cells,
  places: Int32Array,
  values: ArrayBufferView,
  offsets?: Int32Array,
): Data {
  const bitmap = bitmapOf(places.length);
  let nullCount = 0;
  for (let i = 0; i < places.length; i++) {
    const cell = places[i]!;
    if (cell < 0 || (!offsets && spans[cell] === spans[cell + 1])) nullCount++;
    else bitmap[i >> 3]! |= 1 << (i & 7);
  }
  return new Data(type, 0, places.length, nullCount, [offsets, values, nullCount > 0 ? bitmap : undefined]);
}

export function textColumn(cells: Cells, places: Int32Array, unescapes: boolean): Data {
  const { bytes, spans } = cells;
  let size = 0;
  for (let i = 0; i < places.length; i++)
    if (places[i]! >= 0) size += spans[places[i]! + 1]! - spans[places[i]!]!;
  const out = Buffer.allocUnsafeSlow(size);
  const [from, to] = [new DataView(bytes.buffer, bytes.byteOffset, bytes.length), new DataView(out.buffer)];
  const offsets = new Int32Array(places.length + 1);
  let at = 0;
  for (let i = 0; i < places.length; i++) {
    const cell = places[i]!;
    if (cell >= 0) {
      let start = spans[cell]!;
      const end = spans[cell + 1]!;
      if (spans[cell + 2] === HAS_QUOTES || (unescapes && mayBeEscaped(bytes[start]!, bytes[start + 1]!))) {
        const value = cells.valueAt(cell);
        at += out.write(unescapes ? unescapeFormula(value) : value, at);
      } else if (end - start > SHORT) at += bytes.copy(out, at, start, end);
      else {
        for (; start + 4 <= end; start += 4, at += 4) to.setInt32(at, from.getInt32(start, true), true);
        while (start < end) out[at++] = bytes[start++]!;
      }
    }
    offsets[i + 1] = at;
  }
  return columnOf(new Utf8(), cells, places, new Uint8Array(out.buffer, 0, at), offsets);
}

/** No formula starts with a letter or a digit. */
function mayBeEscaped(first: number, next: number): boolean {
  if (first !== APOSTROPHE) return first === EQUALS;
  return next < 0x30 || (next > 0x39 && next <= 0x40) || next > 0x7f;
}

function numbersOf(
  cells: Cells,
  places: Int32Array,
  { flags, values, others }: Looks,
  { mark = '.' }: Reading,
): Float64Array {
  const hasGroups = flags & (mark === '.' ? COMMA_OR_GROUP : POINT_OR_GROUP);
  for (const i of hasGroups ? places.keys() : others)
    if (places[i]! >= 0) values[i] = Number(plainNumber(cells.valueAt(places[i]!), mark) ?? 0);
  return values;
}

function integersOf(values: Float64Array): BigInt64Array {
  const words = new Int32Array(2 * values.length);
  for (let i = 0; i < values.length; i++) {
    words[2 * i] = values[i]!;
    words[2 * i + 1] = Math.floor(values[i]! / 2 ** 32);
  }
  return new BigInt64Array(words.buffer);
}

/** For any reading but text. */
export function typedColumn(cells: Cells, places: Int32Array, looks: Looks, reading: Reading): Data {
  if (reading.type === 'null') return new Data(new Null(), 0, places.length, places.length);
  if (reading.type === 'boolean') {
    const { values, others } = looks;
    for (const i of others) values[i] = /t/i.test(cells.valueAt(places[i]!)) ? 1 : 0;
    const bits = bitmapOf(places.length);
    for (let i = 0; i < values.length; i++) bits[i >> 3]! |= values[i]! << (i & 7);
    return columnOf(new Bool(), cells, places, bits);
  }
  const values = numbersOf(cells, places, looks, reading);
  return reading.type === 'float'
    ? columnOf(new Float64(), cells, places, values)
    : columnOf(new Int64(), cells, places, integersOf(values));
}
