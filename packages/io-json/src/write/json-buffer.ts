import { viewOf } from '@quarrykit/io-core';

const QUOTE = 0x22;
const BACKSLASH = 0x5c;
/** Writes of a fixed size, and the overshoot of copying by words, fit in this. */
const SLACK = 64;
/** Up to this length, a loop in JavaScript beats a call into V8. */
const SHORT = 128;

/** The digits of each number below 10,000, with zeros before them, as a little-endian word. */
export const FOUR_DIGITS = new Int32Array(10_000).map(
  (_, n) => 0x30303030 | (n / 1000) | (((n / 100) % 10) << 8) | (((n / 10) % 10) << 16) | ((n % 10) << 24),
);

/** Bytes that are written many times, such as `,"name":`, held as words to copy eight at a time. */
export interface Literal {
  readonly words: Float64Array;
  readonly size: number;
}

/** No eight bytes of UTF-8 read as a NaN, the one float whose bits a copy may change. */
export function literal(text: string): Literal {
  const size = Buffer.byteLength(text);
  const words = new Float64Array(Math.ceil(size / 8));
  Buffer.from(words.buffer).write(text);
  return { words, size };
}

const ESCAPES = Array.from({ length: 0x60 }, (_, byte) =>
  literal(JSON.stringify(String.fromCharCode(byte)).slice(1, -1)),
);

/** Whether any of a word's four bytes is a control character, a quote or a backslash. */
export function needsEscape(word: number): boolean {
  const below = (word - 0x20202020) | ((word ^ 0x22222222) - 0x01010101) | ((word ^ 0x5c5c5c5c) - 0x01010101);
  return (below & ~word & 0x80808080) !== 0;
}

/** A growing buffer of JSON text, as UTF-8. */
export class JsonBuffer {
  size = 0;
  #bytes: Buffer;
  #view: DataView;

  constructor(capacity = 1024) {
    this.#bytes = Buffer.allocUnsafe(capacity + SLACK);
    this.#view = viewOf(this.#bytes);
  }

  /** What has been written. It is not a copy. */
  contents(): Buffer {
    return this.#bytes.subarray(0, this.size);
  }

  /** All of its memory, until it next grows. */
  get view(): DataView {
    return this.#view;
  }

  reserve(count: number): void {
    if (this.size + count + SLACK > this.#bytes.length) this.#grow(count);
  }

  #grow(count: number): void {
    const larger = Buffer.allocUnsafe(Math.max(this.size + count + SLACK, 2 * this.size));
    this.#bytes.copy(larger, 0, 0, this.size);
    this.#bytes = larger;
    this.#view = viewOf(larger);
  }

  byte(byte: number): void {
    this.reserve(1);
    this.#bytes[this.size++] = byte;
  }

  bytes(bytes: Uint8Array): void {
    this.reserve(bytes.length);
    this.#bytes.set(bytes, this.size);
    this.size += bytes.length;
  }

  literal({ words, size }: Literal): void {
    this.reserve(size);
    const view = this.#view;
    const at = this.size;
    for (let i = 0; i < words.length; i++) view.setFloat64(at + 8 * i, words[i]!, true);
    this.size = at + size;
  }

  /** Text that is ASCII and needs no escapes. */
  ascii(text: string): void {
    this.reserve(text.length);
    const bytes = this.#bytes;
    const at = this.size;
    for (let i = 0; i < text.length; i++) bytes[at + i] = text.charCodeAt(i);
    this.size = at + text.length;
  }

  /** A whole number from 0 to 2³¹ - 1. */
  digits(value: number): void {
    this.reserve(10);
    const lead = value < 1e4 ? value : value < 1e8 ? (value / 1e4) | 0 : (value / 1e8) | 0;
    const zeros = +(lead < 1000) + +(lead < 100) + +(lead < 10);
    this.#word(FOUR_DIGITS[lead]! >> (8 * zeros), 4 - zeros);
    if (value >= 1e8) this.#word(FOUR_DIGITS[((value / 1e4) | 0) % 1e4]!, 4);
    if (value >= 1e4) this.#word(FOUR_DIGITS[value % 1e4]!, 4);
  }

  /** A whole number from 10⁸ to 2⁵³ - 1. */
  longDigits(value: number): void {
    const low = (value % 1e8) | 0;
    this.digits(((value - low) / 1e8) | 0);
    this.#word(FOUR_DIGITS[(low / 1e4) | 0]!, 4);
    this.#word(FOUR_DIGITS[low % 1e4]!, 4);
  }

  #word(word: number, size: number): void {
    this.#view.setInt32(this.size, word, true);
    this.size += size;
  }

  string(text: string): void {
    if (text.length <= SHORT && this.#plainString(text)) return;
    const quoted = JSON.stringify(text);
    this.reserve(3 * quoted.length);
    this.size += this.#bytes.write(quoted, this.size);
  }

  /** Gives up, having written nothing, at a character that needs an escape or is half of a pair. */
  #plainString(text: string): boolean {
    const { length } = text;
    this.reserve(3 * length);
    const bytes = this.#bytes;
    let at = this.size;
    bytes[at++] = QUOTE;
    for (let i = 0; i < length; i++) {
      const code = text.charCodeAt(i);
      if (code < 0x80) {
        if (code < 0x20 || code === QUOTE || code === BACKSLASH) return false;
        bytes[at++] = code;
        continue;
      }
      if (code < 0x800) bytes[at++] = 0xc0 | (code >> 6);
      else if ((code & 0xf800) === 0xd800) return false;
      else {
        bytes[at++] = 0xe0 | (code >> 12);
        bytes[at++] = 0x80 | ((code >> 6) & 0x3f);
      }
      bytes[at++] = 0x80 | (code & 0x3f);
    }
    bytes[at++] = QUOTE;
    this.size = at;
    return true;
  }

  /** A string that is already valid UTF-8. */
  utf8(source: DataView, start: number, end: number): void {
    this.reserve(end - start);
    let view = this.#view;
    let at = this.size;
    view.setUint8(at++, QUOTE);
    while (start < end) {
      for (; start + 4 <= end; start += 4, at += 4) {
        const word = source.getInt32(start, true);
        if (needsEscape(word)) break;
        view.setInt32(at, word, true);
      }
      for (const stop = Math.min(start + 4, end); start < stop; start++) {
        const byte = source.getUint8(start);
        if (byte >= 0x20 && byte !== QUOTE && byte !== BACKSLASH) view.setUint8(at++, byte);
        else {
          this.size = at;
          this.literal(ESCAPES[byte]!);
          this.reserve(end - start);
          view = this.#view;
          at = this.size;
        }
      }
    }
    view.setUint8(at++, QUOTE);
    this.size = at;
  }
}
