import { malformed, NOT_UTF8, type Records, type Splitter, textOf, Unfinished } from './records.js';

const [TAB, LINE_FEED, RETURN, SPACE, QUOTE, BACKSLASH, OPEN, CLOSE] = Buffer.from('\t\n\r "\\{}');
const BYTE_ORDER_MARK = Buffer.from('\uFEFF');

/** Where we are between records, and where each character that may come next leads. */
const GRAMMAR = {
  outside: { '{': 'outside', '[': 'arrayStart' },
  arrayStart: { '{': 'afterItem', ']': 'outside' },
  afterItem: { ',': 'afterComma', ']': 'outside' },
  afterComma: { '{': 'afterItem' },
} as const;
type Position = keyof typeof GRAMMAR;

/**
 * Objects in an array or one after another, laid out in any way. It only matches braces outside strings, so that
 * a file of any size can be streamed; `JSON.parse` checks and reads what is between them.
 */
export class BraceSplitter implements Splitter {
  readonly #unfinished: Unfinished;
  #position: Position = 'outside';
  #depth = 0;
  #inString = false;
  /** 1 when the last chunk ended on the backslash of an escape. */
  #skip = 0;
  #line = 1;
  #recordLine = 1;
  #previous: number | undefined;

  constructor(readonly file: string) {
    this.#unfinished = new Unfinished(file);
  }

  push(chunk: Buffer): Records {
    const records: Records = { texts: [], lines: [] };
    let start = 0;
    let at = this.#skip;
    while (at < chunk.length) {
      if (this.#depth === 0) {
        this.#passBetweenRecords(chunk, at);
        start = at++;
        continue;
      }
      at = this.#passRecord(chunk, at);
      if (this.#depth > 0) break;
      const bytes = this.#unfinished.finish(chunk.subarray(start, at));
      records.texts.push(textOf(bytes, this.file, this.#recordLine));
      records.lines.push(this.#recordLine);
    }
    if (this.#depth > 0) this.#unfinished.add(chunk.subarray(start), this.#recordLine);
    this.#skip = at - chunk.length;
    this.#previous = chunk.at(-1);
    return records;
  }

  end(): Records {
    if (this.#depth > 0) {
      throw malformed(
        this.file,
        this.#recordLine,
        'the object that starts there is never closed. Is the file cut short?',
      );
    }
    if (this.#position !== 'outside') {
      throw malformed(this.file, this.#line, 'the file ends before its array does. Is it cut short?');
    }
    return { texts: [], lines: [] };
  }

  #passBetweenRecords(chunk: Buffer, at: number): void {
    const byte = chunk[at]!;
    if (byte === LINE_FEED || byte === RETURN) this.#countLine(chunk, at);
    if (byte === LINE_FEED || byte === RETURN || byte === SPACE || byte === TAB) return;
    if (this.#position === 'outside' && BYTE_ORDER_MARK.includes(byte)) return;
    const allowed: Partial<Record<string, Position>> = GRAMMAR[this.#position];
    const next = allowed[String.fromCharCode(byte)];
    if (!next) {
      if (byte === 0 || byte >= 0xfe) throw malformed(this.file, this.#line, NOT_UTF8);
      const found = JSON.stringify(chunk.toString('utf8', at, at + 30).split(/[\r\n]/)[0]);
      const expected = Object.keys(allowed).join(' or ');
      throw malformed(
        this.file,
        this.#line,
        `expected ${expected} but found ${found}. Each row must be a JSON object.`,
      );
    }
    this.#position = next;
    if (byte !== OPEN) return;
    this.#depth = 1;
    this.#recordLine = this.#line;
  }

  /** Stops after the brace that closes the record, or at the end of the chunk. */
  #passRecord(chunk: Buffer, at: number): number {
    let depth = this.#depth;
    let inString = this.#inString;
    while (depth > 0 && at < chunk.length) {
      const byte = chunk[at++];
      if (byte === QUOTE) inString = !inString;
      else if (byte === 0) throw malformed(this.file, this.#line, NOT_UTF8);
      else if (byte === LINE_FEED || byte === RETURN) {
        if (inString)
          throw malformed(
            this.file,
            this.#line,
            'a string is not closed on its line. Write a line break in text as \\n.',
          );
        this.#countLine(chunk, at - 1);
      } else if (inString) {
        if (byte === BACKSLASH) at++;
      } else if (byte === OPEN) depth++;
      else if (byte === CLOSE) depth--;
    }
    this.#depth = depth;
    this.#inString = inString;
    return at;
  }

  #countLine(chunk: Buffer, at: number): void {
    if (chunk[at] === RETURN || (chunk[at - 1] ?? this.#previous) !== RETURN) this.#line++;
  }
}
