import { isAscii, isUtf8, transcode } from 'node:buffer';
import type { Data, DataType } from 'apache-arrow';
import { release } from '../release.js';
import { getBit, nullBitmapOf } from './bitmap.js';
import { doesNotFit, Misfit, show } from './misfit.js';
import { checkSpanSize, type Spans, viewOf } from './spans.js';

/**
 * Text is decoded this many bytes at a time and then cut up, which costs a fraction of a call for each value.
 * A cut may keep its whole window alive, so windows are small.
 */
const WINDOW_BYTES = 16 * 1024;
/** Up to this length, a loop in JavaScript beats a call into Node. */
const SHORT = 40;
/** From this length on, text that is far from ASCII is quicker to encode by `transcode`, which takes a copy of it. */
const LONG = 256;
const MAX_TRANSCODED_BYTES = 64 * 2 ** 20;
const [SAMPLED_VALUES, SAMPLED_UNITS] = [32, 256];
/** The share that is added to an estimate of size. */
const MARGIN = 1 / 16;

type Texts = readonly (string | null | undefined)[];

export function readText(data: Data, { offsets, bytes }: Spans): (string | null)[] {
  const view = viewOf(bytes);
  const nulls = nullBitmapOf(data);
  const { length, offset } = data;
  const out = new Array<string | null>(length);
  for (let first = 0, end = 0; first < length; first = end) {
    const base = offsets[first]!;
    do end++;
    while (end < length && offsets[end + 1]! - base <= WINDOW_BYTES);
    const window = bytes.subarray(base, offsets[end]);
    const ascii = isAscii(window);
    const cuttable = ascii || (end - first > 1 && isUtf8(window));
    const text = cuttable ? decode(window, ascii) : '';
    let at = 0;
    let previous = '';
    let previousStart = 0;
    let previousSize = 0;
    for (let i = first; i < end; i++) {
      const start = offsets[i]!;
      const size = offsets[i + 1]! - start;
      const from = at;
      at += ascii ? size : utf16Length(view, start, start + size);
      if (nulls && !getBit(nulls, offset + i)) {
        out[i] = null;
        continue;
      }
      // A run of one value shares one string, which spares the garbage collector.
      if (size !== previousSize || size > SHORT || !sameBytes(bytes, start, previousStart, size)) {
        previous = cuttable ? text.slice(from, at) : bytes.toString('utf8', start, start + size);
        previousStart = start;
        previousSize = size;
      }
      out[i] = previous;
    }
  }
  return out;
}

function decode(window: Buffer, ascii: boolean): string {
  if (ascii) return window.toString('latin1');
  // Up to ten times faster than `toString('utf8')`.
  return transcode(window, 'utf8', 'utf16le').toString('utf16le');
}

function sameBytes(bytes: Uint8Array, a: number, b: number, size: number): boolean {
  while (size-- > 0) if (bytes[a + size] !== bytes[b + size]) return false;
  return true;
}

/** Each byte of valid UTF-8 starts a UTF-16 code unit, but 10xxxxxx starts none and 1111xxxx two. */
function unitsInWord(word: number): number {
  const starts = (~word | (word << 1)) & 0x80808080;
  const pairs = word & (word << 1) & (word << 2) & (word << 3) & 0x80808080;
  return Math.imul((starts >>> 7) + (pairs >>> 7), 0x01010101) >> 24;
}

function utf16Length(bytes: DataView, start: number, end: number): number {
  let units = 0;
  for (; start + 4 <= end; start += 4) units += unitsInWord(bytes.getInt32(start, true));
  for (; start < end; start++) units += unitsInWord(bytes.getUint8(start) | 0x80808000);
  return units;
}

export function fillText(values: readonly unknown[], type: DataType): Spans {
  let unitCount = 0;
  for (let i = 0; i < values.length; i++) {
    const value = values[i];
    if (typeof value === 'string') unitCount += value.length;
    else if (value != null) throw doesNotFit(i, value, type, 'text');
  }
  const size = likelySize(values, 0, 0, checkSpanSize(unitCount));
  const isProse = unitCount > LONG * values.length && size > 1.25 * unitCount && size < MAX_TRANSCODED_BYTES;
  return (isProse ? transcoded(values as Texts, unitCount) : undefined) ?? encoded(values, unitCount, size);
}

/**
 * Encodes a column in one call, with a NUL after each value to find its end by. Undefined if a value holds a NUL of
 * its own, or half of a surrogate pair.
 */
function transcoded(texts: Texts, unitCount: number): Spans | undefined {
  const units = Buffer.allocUnsafeSlow(2 * (unitCount + texts.length));
  for (let i = 0, at = 0; i < texts.length; i++)
    at = units.writeUInt16LE(0, at + units.write(texts[i] ?? '', at, 'utf16le'));
  let bytes: Buffer;
  try {
    bytes = transcode(units, 'utf16le', 'utf8');
  } catch {
    return undefined;
  } finally {
    release(units);
  }
  const offsets = new Int32Array(texts.length + 1);
  for (let i = 0; i < texts.length; i++) {
    const end = bytes.indexOf(0, offsets[i]! + i);
    bytes.copyWithin(offsets[i]!, offsets[i]! + i, end);
    offsets[i + 1] = end - i;
  }
  const size = offsets[texts.length]!;
  return size + texts.length === bytes.length ? { offsets, bytes: bytes.subarray(0, size) } : undefined;
}

function encoded(values: readonly unknown[], unitCount: number, size: number): Spans {
  const offsets = new Int32Array(values.length + 1);
  let bytes = Buffer.allocUnsafeSlow(size);
  let at = 0;
  for (let i = 0, unitsLeft = unitCount; i < values.length; i++) {
    const value = values[i] as string | null | undefined;
    if (value != null) {
      const units = value.length;
      unitsLeft -= units;
      if (units <= SHORT && putAscii(value, bytes, at)) at += units;
      else {
        // Room for this value at its largest, and for the rest as ASCII.
        const needed = at + 3 * units + unitsLeft;
        if (needed > bytes.length)
          bytes = resized(bytes, at, Math.max(needed, likelySize(values, i, at + 3 * units, unitsLeft)));
        at = checkSpanSize(at + bytes.write(value, at));
      }
    }
    offsets[i + 1] = at;
  }
  // Whatever is left over stays allocated, and travels with the buffer, for as long as the batch lives.
  bytes = at < bytes.length * (1 - 2 * MARGIN) ? resized(bytes, at, at) : bytes.fill(0, at).subarray(0, at);
  // Half of a pair was written as U+FFFD, which is far quicker to look for.
  if (at > unitCount && bytes.includes('\uFFFD')) {
    const index = values.findIndex((value) => typeof value === 'string' && !isWellFormed(value));
    if (index >= 0) throw brokenCharacter(index, values[index] as string);
  }
  return { offsets, bytes };
}

/** For values that are known to be text, with a character for each byte of its UTF-8. */
export function fillByteStrings(values: readonly unknown[]): Spans {
  const texts = values as Texts;
  const offsets = new Int32Array(texts.length + 1);
  for (let i = 0; i < texts.length; i++)
    offsets[i + 1] = checkSpanSize(offsets[i]! + (texts[i]?.length ?? 0));
  const bytes = Buffer.allocUnsafeSlow(offsets[texts.length]!);
  for (let i = 0; i < texts.length; i++) {
    const text = texts[i];
    if (text == null) continue;
    if (text.length <= SHORT) putAscii(text, bytes, offsets[i]!);
    else bytes.write(text, offsets[i]!, 'latin1');
  }
  return { offsets, bytes };
}

/** The bytes that are `taken` and those of the `units` of text from `index` on, going by a sample, with a margin. */
function likelySize(values: readonly unknown[], index: number, taken: number, units: number): number {
  let sample = ' ';
  for (let i = index; i < values.length; i += Math.ceil((values.length - index) / SAMPLED_VALUES))
    sample += ((values[i] ?? '') as string).slice(0, SAMPLED_UNITS);
  const size = taken + (units * Buffer.byteLength(sample)) / sample.length;
  return Math.min(Math.ceil(size * (1 + MARGIN)), 2 ** 31);
}

function putAscii(value: string, bytes: Uint8Array, at: number): boolean {
  let seen = 0;
  for (let i = 0; i < value.length; i++) seen |= bytes[at + i] = value.charCodeAt(i);
  return seen < 0x80;
}

function resized(bytes: Buffer, used: number, size: number): Buffer<ArrayBuffer> {
  const copy = Buffer.allocUnsafeSlow(size);
  bytes.copy(copy, 0, 0, used);
  return copy;
}

function isWellFormed(value: string): boolean {
  return (value as unknown as { isWellFormed(): boolean }).isWellFormed();
}

function brokenCharacter(index: number, value: string): Misfit {
  return new Misfit(
    index,
    `${show(value)} holds half of a surrogate pair, which UTF-8 cannot store. \`toWellFormed()\` replaces it.`,
  );
}
