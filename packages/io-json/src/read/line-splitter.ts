import { type Records, type Splitter, textOf, Unfinished } from './records.js';

const LINE_FEED = 0x0a;

/** JSON Lines: each line that is not blank is a record. */
export class LineSplitter implements Splitter {
  readonly #unfinished: Unfinished;
  #line = 1;

  constructor(
    readonly file: string,
    readonly decode = textOf,
  ) {
    this.#unfinished = new Unfinished(file);
  }

  push(chunk: Buffer): Records {
    const end = chunk.lastIndexOf(LINE_FEED);
    const records = end < 0 ? { texts: [], lines: [] } : this.#split(chunk.subarray(0, end));
    this.#unfinished.add(chunk.subarray(end + 1), this.#line);
    return records;
  }

  end(): Records {
    return this.#split(Buffer.alloc(0));
  }

  #split(bytes: Buffer): Records {
    const records: Records = { texts: [], lines: [] };
    for (const line of this.decode(this.#unfinished.finish(bytes), this.file, this.#line).split('\n')) {
      // This also drops a byte-order mark, which joined files have on any line.
      const text = line.trim();
      if (text !== '') {
        records.texts.push(text);
        records.lines.push(this.#line);
      }
      this.#line++;
    }
    return records;
  }
}
