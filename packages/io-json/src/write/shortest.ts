/**
 * Spells a double as `JSON.stringify` does, over twice as fast and with no string in between.
 *
 * The double is scaled to 17 digits, exactly, as the sum of two doubles. Any integer within half the gap to the next
 * double reads back as the same one. The gap is then between 1 and 23, so the shortest such integer is the nearest
 * multiple of 100, or else of 10, or else of 1.
 */
import { FOUR_DIGITS, type JsonBuffer } from './json-buffer.js';

const POINT = 0x2e;
const ZEROS = 0x30303030;
/** Below 10⁻⁶, JavaScript writes an exponent, and the scale is no longer exact as a double. */
const [LEAST, END] = [1e-6, 1e15];
/** From 10⁻⁷ to 10²². */
const POWERS_OF_TEN = Float64Array.from({ length: 30 }, (_, i) => Number(`1e${i - 7}`));
/** Half the gap between doubles, by their biased exponent. */
const HALF_GAPS = Float64Array.from({ length: 2048 }, (_, exponent) => 2 ** (exponent - 1023 - 53));
/** Far above the one rounding error in a distance. A choice that is closer than this is left to V8. */
const DOUBT = 1e-6;

const bits = new DataView(new ArrayBuffer(8));

const tenTo = (power: number): number => POWERS_OF_TEN[power + 7]!;

/** The upper 26 bits of a double. Products of such halves are exact. */
function upperHalf(value: number): number {
  const shifted = value * (2 ** 27 + 1);
  return shifted - (shifted - value);
}

/** What rounding takes from `a * b`, by Dekker's method. */
function productError(a: number, b: number): number {
  const a1 = upperHalf(a);
  const b1 = upperHalf(b);
  return a1 * b1 - a * b + a1 * (b - b1) + (a - a1) * b1 + (a - a1) * (b - b1);
}

/** The roundest integer within `reach` of `exact`, or NaN where that is in doubt. No branch here is hard to predict. */
function roundest(exact: number, reach: number): number {
  const ones = Math.floor(exact + 0.5);
  const tens = Math.floor(exact * 0.1 + 0.5) * 10;
  const hundreds = Math.floor(exact * 0.01 + 0.5) * 100;
  const toTens = Math.abs(exact - tens);
  const toHundreds = Math.abs(exact - hundreds);
  const isTie = Math.abs(exact - ones) > 0.5 - DOUBT || toTens > 5 - DOUBT;
  if (isTie || Math.abs(toTens - reach) < DOUBT || Math.abs(toHundreds - reach) < DOUBT) return NaN;
  return ones + +(toTens < reach) * (tens - ones) + +(toHundreds < reach) * (hundreds - tens);
}

/** Prices and coordinates: numbers of at most 15 digits, no two of which share a double, and six after the point. */
function writeMillionths(out: JsonBuffer, value: number): boolean {
  const millionths = Math.floor(value * 1e6 + 0.5);
  if (value >= 1e9 || millionths / 1e6 !== value) return false;
  const fraction = (millionths - (value | 0) * 1e6) | 0;
  out.digits(value | 0);
  const { view, size: point } = out;
  view.setInt32(point, FOUR_DIGITS[(fraction / 1000) | 0]!, true);
  view.setInt32(point + 3, FOUR_DIGITS[fraction % 1e4]!, true);
  endFraction(out, point, point + 7);
  return true;
}

/** Writes a positive number. False, having written nothing, if it is very large or small, or a tie. */
export function writeShortest(out: JsonBuffer, value: number): boolean {
  if (!(value >= LEAST && value < END)) return false;
  if (writeMillionths(out, value)) return true;
  bits.setFloat64(0, value);
  const exponent = bits.getUint16(0) >> 4;
  const atLeast = Math.floor((exponent - 1023) * (Math.LN2 * Math.LOG10E)) | 0;
  const power = atLeast + +(value >= tenTo(atLeast + 1));
  const scale = tenTo(16 - power);

  // The first nine digits and the last eight.
  let high = (value * scale * 1e-8) | 0;
  const rounded = roundest(
    value * scale - high * 1e8 + productError(value, scale),
    HALF_GAPS[exponent]! * scale,
  );
  if (Number.isNaN(rounded)) return false;
  const carry = rounded < 0 ? -1 : rounded < 1e8 ? 0 : 1;
  high += carry;
  writeDigits(out, high, (rounded | 0) - carry * 1e8, power);
  return true;
}

/** Writes 17 digits, of which the first is worth ten to the `power`. */
function writeDigits(out: JsonBuffer, high: number, low: number, power: number): void {
  out.reserve(24);
  const { view, size: start } = out;
  view.setInt32(start, ZEROS, true);
  view.setInt32(start + 4, ZEROS, true);
  const first = start + 1 + Math.max(0, -power);
  view.setUint8(first, 0x30 + ((high / 1e8) | 0));
  view.setInt32(first + 1, FOUR_DIGITS[((high / 1e4) | 0) % 1e4]!, true);
  view.setInt32(first + 5, FOUR_DIGITS[high % 1e4]!, true);
  view.setInt32(first + 9, FOUR_DIGITS[(low / 1e4) | 0]!, true);
  view.setInt32(first + 13, FOUR_DIGITS[low % 1e4]!, true);

  let point = start;
  do view.setUint8(point, view.getUint8(++point));
  while (point <= start + power);
  endFraction(out, point, first + 17);
}

/** Puts the point in its place, and drops the zeros before `end`. A loop over single digits would be hard to predict. */
function endFraction(out: JsonBuffer, point: number, end: number): void {
  const { view } = out;
  view.setUint8(point, POINT);
  for (let zeros = 4; zeros === 4; end -= zeros)
    zeros = Math.clz32(view.getInt32(end - 4, true) ^ ZEROS) >> 3;
  out.size = end === point + 1 ? point : end;
}
