import Papa from 'papaparse';

/** How a file's text is cut into cells. */
export interface Syntax {
  readonly delimiter: string;
  /** `\n` also stands for `\r\n`. */
  readonly newline: '\n' | '\r';
  readonly quotes: boolean;
  readonly trim: boolean;
}

export const BARE = 0;
const QUOTED = 1;
export const HAS_QUOTES = 2;

const [SPACE, RETURN, QUOTE] = [0x20, 0x0d, 0x22];

export function countOf(text: string, character: string, end = text.length): number {
  let count = 0;
  for (let at = text.indexOf(character); at >= 0 && at < end; at = text.indexOf(character, at + 1)) count++;
  return count;
}

/**
 * The cells of some rows, as ranges of their UTF-8 bytes. The parser is given one character for each byte, so that the
 * lengths of its values say where they lie, and whether they were quoted. Columns are then built from the bytes.
 */
export class Cells {
  readonly text: string;
  /** For each cell: where it starts and ends, and its quoting. */
  spans: Int32Array;
  /** Where each row's cells start in `spans`, and then where the last row's end. */
  readonly rows = [0];
  /** Where each row starts in `bytes`, and then where the first row that is not whole does. */
  readonly offsets = [0];
  /** The rows whose quotes are wrong. */
  readonly faults = new Map<number, string>();

  /** Unless `isLast`, a row that has not ended is left out. */
  constructor(
    readonly bytes: Buffer,
    readonly syntax: Syntax,
    readonly firstLine: number,
    isLast: boolean,
  ) {
    this.text = bytes.toString('latin1');
    this.spans = new Int32Array(3 * (64 + (bytes.length >> 3)));
    const hasQuotes = syntax.quotes && bytes.includes(QUOTE);
    if (!hasQuotes && syntax.delimiter.length === 1) this.#split(isLast);
    else this.#parse(isLast);
  }

  get rowCount(): number {
    return this.rows.length - 1;
  }

  widthOf(row: number): number {
    return (this.rows[row + 1]! - this.rows[row]!) / 3;
  }

  lineOf(row: number): number {
    return this.firstLine + countOf(this.text, this.syntax.newline, this.offsets[row]);
  }

  /** A row as it is written, a character for each byte, without a byte-order mark or a line break. */
  textOf(row: number): string {
    return this.text
      .slice(this.offsets[row], this.offsets[row + 1])
      .replace(/^\xef\xbb\xbf|\r{0,2}\n?$/g, '');
  }

  /** The text of the cell at this place in `spans`. */
  valueAt(cell: number): string {
    const text = this.bytes.toString('utf8', this.spans[cell], this.spans[cell + 1]);
    return this.spans[cell + 2] === HAS_QUOTES ? text.replaceAll('""', '"') : text;
  }

  valuesOf(row: number): string[] {
    return Array.from({ length: this.widthOf(row) }, (_, c) => this.valueAt(this.rows[row]! + 3 * c));
  }

  #parse(isLast: boolean): void {
    const { syntax } = this;
    const step = ({ data, errors, meta }: Papa.ParseStepResult<string[][]>): void => {
      if (errors[0]) this.faults.set(this.rowCount, errors[0].code);
      // What follows the last line break is no row.
      if (meta.cursor > this.offsets.at(-1)!) this.#addRow(data[0]!, meta.cursor);
    };
    new Papa.Parser({ ...syntax, fastMode: !syntax.quotes, step }).parse(this.text, 0, !isLast);
  }

  /** Without quotes there is nothing to parse, and no need for a string for each cell. */
  #split(isLast: boolean): void {
    const { bytes, syntax } = this;
    const delimiter = syntax.delimiter.charCodeAt(0);
    const newline = syntax.newline.charCodeAt(0);
    const { length } = bytes;
    let cell = 0;
    let start = 0;
    for (let at = 0; at < length; at++) {
      const byte = bytes[at];
      if (byte !== delimiter && byte !== newline) continue;
      this.#setBare(cell, start, at, byte === newline);
      cell += 3;
      start = at + 1;
      if (byte === newline) this.#endRow(cell, start);
    }
    if (!isLast || this.offsets.at(-1) === length) return;
    this.#setBare(cell, start, length, true);
    this.#endRow(cell + 3, length);
  }

  #addRow(values: readonly string[], rowEnd: number): void {
    const { bytes, syntax } = this;
    const delimiter = syntax.delimiter.charCodeAt(0);
    let cell = this.rows[this.rows.length - 1]!;
    let at = this.offsets[this.offsets.length - 1]!;
    for (let c = 0; c < values.length; c++, cell += 3) {
      const value = values[c]!;
      if (bytes[at] === QUOTE && syntax.quotes) {
        const doubled = countOf(value, '"');
        const end = at + 1 + value.length + doubled;
        this.#set(cell, at + 1, end, doubled > 0 ? HAS_QUOTES : QUOTED);
        for (at = end + 1; at < rowEnd && bytes[at] !== delimiter;) at++;
      } else this.#setBare(cell, at, (at += value.length), c === values.length - 1);
      at += syntax.delimiter.length;
    }
    this.#endRow(cell, rowEnd);
  }

  #setBare(cell: number, start: number, end: number, endsRow: boolean): void {
    const { bytes } = this;
    if (endsRow) while (end > start && bytes[end - 1] === RETURN) end--;
    if (this.syntax.trim) {
      while (start < end && bytes[start] === SPACE) start++;
      while (end > start && bytes[end - 1] === SPACE) end--;
    }
    this.#set(cell, start, end, BARE);
  }

  #set(cell: number, start: number, end: number, quoting: number): void {
    if (cell === this.spans.length) {
      const larger = new Int32Array(2 * cell);
      larger.set(this.spans);
      this.spans = larger;
    }
    const { spans } = this;
    spans[cell] = start;
    spans[cell + 1] = end;
    spans[cell + 2] = quoting;
  }

  #endRow(cell: number, offset: number): void {
    this.rows.push(cell);
    this.offsets.push(offset);
  }
}
