const blockSize = 1 << 20;

/** Gathers text and bytes into blocks of whole lines, about a megabyte each. */
export class LineBuffer {
  #block = Buffer.alloc(0);
  #start = 0;
  #end = 0;
  #full: Buffer[] = [];

  /** Makes room for a line of at most this many bytes. Call it before each line. */
  reserve(size: number): void {
    if (this.#end + size <= this.#block.length) return;
    this.end();
    this.#block = Buffer.allocUnsafe(Math.max(size, blockSize));
    this.#start = this.#end = 0;
  }

  text(text: string): void {
    this.#end += this.#block.write(text, this.#end);
  }

  /** For a few characters, a loop costs less than a call into Node. */
  ascii(text: string): void {
    const block = this.#block;
    let to = this.#end;
    for (let at = 0; at < text.length; at++) block[to++] = text.charCodeAt(at);
    this.#end = to;
  }

  bytes(bytes: Uint8Array): void {
    this.#block.set(bytes, this.#end);
    this.#end += bytes.length;
  }

  range(bytes: Uint8Array, start: number, end: number): void {
    const block = this.#block;
    let to = this.#end;
    for (let at = start; at < end; at++) block[to++] = bytes[at]!;
    this.#end = to;
  }

  /** Takes back the last character, if it is this ASCII one. */
  trim(character: string): void {
    if (this.#block[this.#end - 1] === character.charCodeAt(0)) this.#end--;
  }

  /** Closes the current block, full or not. */
  end(): void {
    if (this.#end > this.#start) this.#full.push(this.#block.subarray(this.#start, this.#end));
    this.#start = this.#end;
  }

  /** Hands over the closed blocks. */
  take(): Buffer[] {
    return this.#full.splice(0);
  }
}
