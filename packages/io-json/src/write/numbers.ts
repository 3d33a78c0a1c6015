import type { JsonBuffer } from './json-buffer.js';

const MINUS = 0x2d;
const POINT = 0x2e;
/** With six digits after the point, numbers below this have at most 15, and no two such numbers share a double. */
const SHORT_DECIMALS_END = 1e9;

/** Writes the shortest digits that read back as the same number. */
export function writeNumber(out: JsonBuffer, value: number): void {
  const size = Math.abs(value);
  if (size < SHORT_DECIMALS_END && writeShortDecimal(out, value, size)) return;
  // `String` gives the same digits, but also enters each in a cache, at twice the cost.
  if (size <= Number.MAX_SAFE_INTEGER) out.ascii(JSON.stringify(value));
  // Plain digits would be read back as an exact integer, and not the same one.
  else if (size < Infinity) out.ascii(value.toExponential());
  else out.string(String(value));
}

/** Counts, prices and coordinates, with no string in between. False, having written nothing, for other numbers. */
function writeShortDecimal(out: JsonBuffer, value: number, size: number): boolean {
  const whole = size | 0;
  let fraction = 0;
  if (whole !== size) {
    const millionths = Math.round(size * 1e6);
    if (millionths / 1e6 !== size) return false;
    fraction = (millionths - whole * 1e6) | 0;
  }
  const negativeZero = Object.is(value, -0);
  if (value < 0 || negativeZero) out.byte(MINUS);
  out.digits(whole);
  // Other readers take `-0` for an integer, and lose its sign.
  if (fraction === 0 && !negativeZero) return true;
  let width = 6;
  for (; width > 1 && fraction % 10 === 0; width--) fraction = (fraction / 10) | 0;
  out.byte(POINT);
  out.digits(fraction, width);
  return true;
}
