/**
 * Regroups wide lines by column before they are parsed. `JSON.parse` makes an object of many keys a hash table, and
 * takes a fraction of the time over the same values in arrays. Nothing here reads a value: this only finds the commas
 * between them, and leaves `JSON.parse` to refuse whatever is not JSON.
 */
import type { ByteRange } from '@quarrykit/objectstore';
import { JsonBuffer, viewOf } from '../write/json-buffer.js';
import { textOf } from './records.js';

const [LINE_FEED, RETURN, QUOTE, COMMA, COLON, BACKSLASH] = [0x0a, 0x0d, 0x22, 0x2c, 0x3a, 0x5c];
const [OPEN_ARRAY, CLOSE_ARRAY, OPEN, CLOSE] = [0x5b, 0x5d, 0x7b, 0x7d];
const IS_PUNCTUATION = new Uint8Array(256).map((_, byte) => +'"\n,:[]{}'.includes(String.fromCharCode(byte)));
/** Bytes are compared and copied this many at a time. No label is shorter: the least is `,"":`. */
const WORD = 4;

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

function isLabelAt(view: DataView, at: number, { start, end }: ByteRange): boolean {
  const shift = at - start;
  for (let word = start; word < end - WORD; word += WORD)
    if (view.getInt32(word, true) !== view.getInt32(word + shift, true)) return false;
  return view.getInt32(end - WORD, true) === view.getInt32(end - WORD + shift, true);
}

/** Where each value starts and ends, line after line. Undefined unless every line has just these labels. */
function findValues(bytes: Buffer, labels: readonly ByteRange[]): Int32Array | undefined {
  let lineCount = 0;
  for (let at = 0; (at = bytes.indexOf(LINE_FEED, at) + 1);) lineCount++;
  if (lineCount * labels.length * WORD > bytes.length) return undefined;

  const view = viewOf(bytes);
  const spans = new Int32Array(2 * labels.length * lineCount);
  let at = 0;
  for (let count = 0; count < spans.length;) {
    for (const label of labels) {
      const start = at + label.end - label.start;
      if (start > bytes.length || !isLabelAt(view, at, label)) return undefined;
      spans[count++] = start;
      spans[count++] = at = endOf(bytes, start);
    }
    if (bytes[at++] !== CLOSE) return undefined;
    if (bytes[at] === RETURN) at++;
    if (bytes[at++] !== LINE_FEED) return undefined;
  }
  return at === bytes.length ? spans : undefined;
}

/** Every `step`th span from `first` on, with commas between them. */
function gather(from: DataView, spans: Int32Array, first: number, step: number, out: JsonBuffer): Buffer {
  const lastWord = from.byteLength - WORD;
  out.size = 0;
  for (let span = first; span < spans.length; span += step) {
    let at = spans[span]!;
    const end = spans[span + 1]!;
    out.reserve(end - at);
    const to = out.view;
    const shift = out.size - at;
    for (; at < end && at <= lastWord; at += WORD) to.setInt32(at + shift, from.getInt32(at, true), true);
    for (; at < end; at++) to.setUint8(at + shift, from.getUint8(at));
    to.setUint8(end + shift, COMMA);
    out.size = end + shift + 1;
  }
  return out.contents().subarray(0, -1);
}

/** One at a time, so that each is collected young. */
function* columnTexts(bytes: Buffer, labels: readonly ByteRange[], spans: Int32Array): Generator<string> {
  const [view, scratch] = [viewOf(bytes), new JsonBuffer()];
  for (const [c, { start, end }] of labels.entries()) {
    const key = textOf(bytes.subarray(start + 1, end), '', 1);
    const values = textOf(gather(view, spans, 2 * c, 2 * labels.length, scratch), '', 1);
    yield `{${key}[${values}]}`;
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
