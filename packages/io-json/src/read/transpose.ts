/**
 * Regroups lines by column before they are parsed. `JSON.parse` looks up each key of each object, and takes a
 * fraction of the time over the same values in arrays. Nothing here reads a value: this only finds the commas
 * between them, and leaves `JSON.parse` to refuse whatever is not JSON.
 */
import { viewOf } from '@quarrykit/io-core';
import type { ByteRange } from '@quarrykit/objectstore';
import { textOf } from './records.js';

const [LINE_FEED, RETURN, QUOTE, COMMA, COLON, BACKSLASH] = [0x0a, 0x0d, 0x22, 0x2c, 0x3a, 0x5c];
const [OPEN_ARRAY, CLOSE_ARRAY, OPEN, CLOSE] = [0x5b, 0x5d, 0x7b, 0x7d];
const IS_PUNCTUATION = new Uint8Array(256).map((_, byte) => +'"\n,:[]{}'.includes(String.fromCharCode(byte)));
/** Bytes are compared and copied this many at a time. No label is shorter: the least is `,"":`. */
const WORD = 4;
const NULL = Buffer.from('null').readInt32LE();

/** Where the key or value that starts `at` ends: at the first punctuation that is not within its quotes or brackets. */
function endOf(bytes: Buffer, at: number): number {
  const { length } = bytes;
  for (let depth = 0; at < length; at++) {
    const byte = bytes[at]!;
    if (IS_PUNCTUATION[byte] === 0) continue;
    if (byte === QUOTE) {
      for (at++; at < length && bytes[at] !== QUOTE; at++) if (bytes[at] === BACKSLASH) at++;
    } else if (byte === OPEN || byte === OPEN_ARRAY) depth++;
    else if (depth === 0 || byte === LINE_FEED) break;
    else if (byte === CLOSE || byte === CLOSE_ARRAY) depth--;
  }
  return at;
}

/** What stands before each value of the first line: `{"a":`, `,"b":` and so on. */
export function labelsOf(bytes: Buffer): ByteRange[] {
  const labels = [];
  for (let start = 0; bytes[start] === (start === 0 ? OPEN : COMMA);) {
    const end = endOf(bytes, start + 1) + 1;
    if (bytes[end - 1] !== COLON || end - start < WORD) break;
    labels.push({ start, end });
    start = endOf(bytes, end);
  }
  return labels;
}

function isLabelAt(view: DataView, at: number, start: number, end: number): boolean {
  const shift = at - start;
  for (let word = start; word < end - WORD; word += WORD)
    if (view.getInt32(word, true) !== view.getInt32(word + shift, true)) return false;
  return view.getInt32(end - WORD, true) === view.getInt32(end - WORD + shift, true);
}

/** Notes where the values of the line `at` start and end, in the spans of its `row`. Gives where the next line starts, or -1. */
function findLine(
  bytes: Buffer,
  view: DataView,
  at: number,
  labels: readonly ByteRange[],
  spans: Int32Array,
  row: number,
): number {
  const step = (spans.length / labels.length) | 0;
  for (let c = 0, span = 2 * row; c < labels.length; c++, span += step) {
    const label = labels[c]!;
    const start = at + label.end - label.start;
    if (start > bytes.length || !isLabelAt(view, at, label.start, label.end)) return -1;
    const isNull = start + WORD < bytes.length && view.getInt32(start, true) === NULL;
    spans[span] = start;
    spans[span + 1] = at = isNull ? start + WORD : endOf(bytes, start);
  }
  if (bytes[at++] !== CLOSE) return -1;
  if (bytes[at] === RETURN) at++;
  return bytes[at] === LINE_FEED ? at + 1 : -1;
}

/** Where each value starts and ends, column after column. Undefined unless every line has just these labels. */
function findValues(bytes: Buffer, labels: readonly ByteRange[]): Int32Array | undefined {
  let lineCount = 0;
  for (let at = 0; (at = bytes.indexOf(LINE_FEED, at) + 1);) lineCount++;
  if (lineCount * labels.length * WORD > bytes.length) return undefined;

  const view = viewOf(bytes);
  const spans = new Int32Array(2 * labels.length * lineCount);
  let at = 0;
  for (let row = 0; row < lineCount && at >= 0; row++) at = findLine(bytes, view, at, labels, spans, row);
  return at === bytes.length ? spans : undefined;
}

/** Copies these spans, each with a comma after it, and gives how many bytes that took. */
function gather(from: DataView, spans: Int32Array, to: DataView): number {
  const lastWord = from.byteLength - WORD;
  let size = 0;
  for (let span = 0; span < spans.length; span += 2) {
    let at = spans[span]!;
    const end = spans[span + 1]!;
    const shift = size - at;
    for (; at < end && at <= lastWord; at += WORD) to.setInt32(at + shift, from.getInt32(at, true), true);
    for (; at < end; at++) to.setUint8(at + shift, from.getUint8(at));
    to.setUint8(end + shift, COMMA);
    size = end + shift + 1;
  }
  return size;
}

/** One at a time, so that each is collected young. */
function* columnTexts(bytes: Buffer, labels: readonly ByteRange[], spans: Int32Array): Generator<string> {
  const scratch = Buffer.allocUnsafe(bytes.length);
  const [from, to] = [viewOf(bytes), viewOf(scratch)];
  const step = spans.length / labels.length;
  for (const [c, { start, end }] of labels.entries()) {
    const key = textOf(bytes.subarray(start + 1, end), '', 1);
    const size = gather(from, spans.subarray(c * step, (c + 1) * step), to);
    yield `{${key}[${textOf(scratch.subarray(0, size - 1), '', 1)}]}`;
  }
}

export interface Transposed {
  /** For each key, such as `a`, the text `{"a":[1,2,3]}` of its values. */
  readonly texts: Iterable<string>;
  readonly rowCount: number;
}

/** Undefined unless every line has the keys of the first, spelled the same and in the same order. */
export function transpose(bytes: Buffer): Transposed | undefined {
  const labels = labelsOf(bytes);
  const spans = labels.length > 0 && findValues(bytes, labels);
  if (!spans) return undefined;
  return { texts: columnTexts(bytes, labels, spans), rowCount: spans.length / (2 * labels.length) };
}
