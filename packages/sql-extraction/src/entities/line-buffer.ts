const blockSize = 1 << 20;

/** Gathers text and bytes into blocks of whole lines, about a megabyte each. */
export class LineBuffer {
  #block = Buffer.alloc(0);
  #length = 0;
  #full: Uint8Array[] = [];

  /** Makes room for a line of at most this many bytes. Call it before each line. */
  reserve(size: number): void {
    if (this.#length + size <= this.#block.length) return;
    this.end();
    this.#block = Buffer.allocUnsafe(Math.max(size, blockSize));
  }

  text(text: string): void {
    this.#length += this.#block.write(text, this.#length);
  }

  bytes(bytes: Uint8Array): void {
    this.#block.set(bytes, this.#length);
    this.#length += bytes.length;
  }

  /** Takes back the last character, if it is this ASCII one. */
  trim(character: string): void {
    if (this.#block[this.#length - 1] === character.charCodeAt(0)) this.#length--;
  }

  /** Closes the current block, full or not. */
  end(): void {
    if (this.#length > 0) this.#full.push(this.#block.subarray(0, this.#length));
    this.#block = this.#block.subarray(this.#length);
    this.#length = 0;
  }

  /** Hands over the closed blocks. */
  take(): Uint8Array[] {
    return this.#full.splice(0);
  }
}
