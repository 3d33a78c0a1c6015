import { type Data, type DataType, type Float, Precision, util } from 'apache-arrow';
import { doesNotFit } from './misfit.js';

const WORD = 2 ** 32;
/** The high word of every 64-bit integer that is certain to be exact as a number is below this. */
const SAFE_HIGH = 2 ** 21 - 1;

export function wordsOf(values: ArrayBufferView): Int32Array {
  return new Int32Array(values.buffer, values.byteOffset, values.byteLength >> 2);
}

/** A `number` while that is exact, a `bigint` beyond. */
export function narrowInteger(value: bigint): number | bigint {
  const number = Number(value);
  return Number.isSafeInteger(number) ? number : value;
}

export function readIntegers(data: Data): (number | bigint)[] {
  const values = data.values as Int32Array | BigInt64Array | BigUint64Array;
  const out = new Array<number | bigint>(data.length);
  if (values.BYTES_PER_ELEMENT < 8) {
    for (let i = 0; i < out.length; i++) out[i] = values[i]!;
    return out;
  }
  const words = wordsOf(values);
  const lowest = values instanceof BigUint64Array ? 0 : -SAFE_HIGH;
  for (let i = 0; i < out.length; i++) {
    const low = words[2 * i]!;
    const high = words[2 * i + 1]!;
    if (high === low >> 31 && high >= lowest) out[i] = low;
    else if (high >= lowest && high < SAFE_HIGH) out[i] = high * WORD + (low >>> 0);
    else out[i] = narrowInteger(values[i] as bigint);
  }
  return out;
}

/** Stores a safe integer in a 64-bit slot without making a bigint. */
export function setInt64(words: Int32Array, index: number, value: number): void {
  words[2 * index] = value;
  words[2 * index + 1] = Math.floor(value / WORD);
}

export function fillIntegers(
  values: readonly unknown[],
  type: DataType,
  { bitWidth, isSigned }: { bitWidth: number; isSigned: boolean },
): ArrayBufferView {
  const out = new (type.ArrayType as new (length: number) => Int32Array | BigInt64Array)(values.length);
  const words = bitWidth === 64 ? wordsOf(out) : undefined;
  const end = 2 ** (isSigned ? bitWidth - 1 : bitWidth);
  const min = isSigned ? -end : 0;
  for (let i = 0; i < values.length; i++) {
    const value = values[i];
    if (value == null) continue;
    if (typeof value === 'number' && Number.isSafeInteger(value) && value >= min && value < end) {
      if (words) setInt64(words, i, value);
      else out[i] = value;
      continue;
    }
    // Database drivers give 64-bit integers as their digits.
    const integer = typeof value === 'string' && /^-?\d{1,20}$/.test(value) ? BigInt(value) : value;
    if (typeof integer !== 'bigint' || integer < min || integer >= end) {
      throw doesNotFit(i, value, type, `exact whole numbers from ${BigInt(min)} to ${BigInt(end) - 1n}`);
    }
    out[i] = words ? integer : Number(integer);
  }
  return out;
}

export function readFloats(data: Data<Float>): number[] {
  const { values } = data;
  const out = new Array<number>(data.length);
  const half = data.type.precision === Precision.HALF;
  for (let i = 0; i < out.length; i++) out[i] = half ? util.uint16ToFloat64(values[i]!) : values[i]!;
  return out;
}

/** The numbers that JSON has no digits for, by the text that stands for them. */
const NON_FINITE: ReadonlyMap<unknown, number> = new Map(
  [NaN, Infinity, -Infinity].map((number) => [String(number), number]),
);

/** A narrow float takes the nearest value that it has, but never turns a finite number into an infinity. */
export function fillFloats(values: readonly unknown[], type: Float): ArrayBufferView {
  const out = new type.ArrayType(values.length);
  const { precision } = type;
  const overflow = [65_520, 2 ** 128 - 2 ** 103, Infinity][precision]!;
  for (let i = 0; i < values.length; i++) {
    const value = values[i];
    if (value == null) continue;
    const number = typeof value === 'number' ? value : exactFloat(value);
    if (number === undefined || (Math.abs(number) >= overflow && Number.isFinite(number))) {
      throw doesNotFit(i, value, type, 'numbers within its range and precision');
    }
    out[i] = precision === Precision.HALF ? halfBits(number) : number;
  }
  return out;
}

function exactFloat(value: unknown): number | undefined {
  if (typeof value !== 'bigint') return NON_FINITE.get(value);
  const number = Number(value);
  // JavaScript prints a large float as its shortest digits and then zeros, and JSON gives that back as an integer.
  const same = Number.isFinite(number) && (BigInt(number) === value || String(number) === String(value));
  return same ? number : undefined;
}

/** Rounds to the nearest half float, ties to even. apache-arrow's own conversion is wrong for subnormals. */
function halfBits(value: number): number {
  if (Number.isNaN(value)) return 0x7e00;
  const sign = value < 0 || Object.is(value, -0) ? 0x8000 : 0;
  const size = Math.abs(value);
  if (size === Infinity) return sign | 0x7c00;
  const exponent = Math.max(-14, Math.floor(Math.log2(size)));
  const steps = size * 2 ** (10 - exponent);
  const rounded = steps % 2 === 0.5 ? Math.floor(steps) : Math.round(steps);
  return sign | (((exponent + 14) << 10) + rounded);
}
