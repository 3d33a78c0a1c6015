import { copyBytes } from '@quarrykit/io-core';

/** Larger blocks cost the system more in fresh pages than they save in calls. */
const blockSize = 256 * 1024;

/** Text as it stands inside a JSON string. */
export const escaped = (text: string): string => JSON.stringify(text).slice(1, -1);

/** Gathers text and bytes into blocks, which end only where room is reserved. */
export class LineBuffer {
  #block = Buffer.alloc(0);
  #end = 0;
  readonly #full: Buffer[] = [];
  readonly #spare: Buffer<ArrayBuffer>[] = [];

  /** Makes room for a line of at most this many bytes. Call it before each line. */
  reserve(size: number): void {
    if (this.#end + size <= this.#block.length) return;
    this.#replaceBlock(Math.max(size, blockSize));
  }

  /** Reserves room for the text, and writes it. */
  add(text: string): void {
    this.reserve(3 * text.length);
    this.text(text);
  }

  text(text: string): void {
    this.#end += this.#block.write(text, this.#end);
  }

  /** For a few characters, a loop costs less than `text` does. */
  ascii(text: string): void {
    for (let at = 0; at < text.length; at++) this.byte(text.charCodeAt(at));
  }

  byte(byte: number): void {
    this.#block[this.#end++] = byte;
  }

  bytes(bytes: Uint8Array): void {
    this.#block.set(bytes, this.#end);
    this.#end += bytes.length;
  }

  range(bytes: Uint8Array, start: number, end: number): void {
    copyBytes(bytes, start, end, this.#block, this.#end);
    this.#end += end - start;
  }

  /** A place in the line that is being written. */
  get position(): number {
    return this.#end;
  }

  /** What has been written of this line since `position` was this. */
  since(position: number): Uint8Array {
    return this.#block.subarray(position, this.#end);
  }

  /** Takes back the last character, if it is this ASCII one. */
  trim(character: string): void {
    if (this.#block[this.#end - 1] === character.charCodeAt(0)) this.#end--;
  }

  /** Hands over the blocks that are full. */
  take(): Buffer[] {
    return this.#full.splice(0);
  }

  takeAll(): Buffer[] {
    this.#replaceBlock(0);
    return this.take();
  }

  /** Takes back a block that is no longer needed. A gigabyte of new ones would keep the collector busy. */
  recycle({ buffer }: Buffer): void {
    if (buffer.byteLength === blockSize) this.#spare.push(Buffer.from(buffer as ArrayBuffer));
  }

  #replaceBlock(size: number): void {
    if (this.#end > 0) this.#full.push(this.#block.subarray(0, this.#end));
    this.#block = (size === blockSize && this.#spare.pop()) || Buffer.allocUnsafeSlow(size);
    this.#end = 0;
  }
}
