import type { JsonBuffer } from './json-buffer.js';
import { writeShortest } from './shortest.js';

const MINUS = 0x2d;

/** Writes the shortest digits that read back as the same number. */
export function writeNumber(out: JsonBuffer, value: number): void {
  const size = Math.abs(value);
  if (!(size < Infinity)) out.string(String(value));
  // Other readers take `-0` for an integer, and lose its sign.
  else if (Object.is(value, -0)) out.ascii('-0.0');
  else {
    if (value < 0) out.byte(MINUS);
    if ((size | 0) === size) out.digits(size | 0);
    // Plain digits would be read back as an exact integer, and not the same one.
    else if (size > Number.MAX_SAFE_INTEGER) out.ascii(size.toExponential());
    else if (Number.isInteger(size)) out.longDigits(size);
    // `String` gives the same digits, but also enters each in a cache, at twice the cost.
    else if (!writeShortest(out, size)) out.ascii(JSON.stringify(size));
  }
}
