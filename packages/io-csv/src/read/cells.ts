import Papa from 'papaparse';

/** How a file's text is cut into cells. */
export interface Syntax {
  readonly delimiter: string;
  /** `\n` also stands for `\r\n`. */
  readonly newline: '\n' | '\r';
  readonly quotes: boolean;
  readonly trim: boolean;
}

export const [BARE, QUOTED, HAS_QUOTES] = [0, 1, 2];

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
    const step = ({ data, errors, meta }: Papa.ParseStepResult<string[][]>): void => {
      if (errors[0]) this.faults.set(this.rowCount, errors[0].code);
      // What follows the last line break is no row.
      if (meta.cursor > this.offsets.at(-1)!) this.#addRow(data[0]!, meta.cursor);
    };
    new Papa.Parser({ ...syntax, fastMode: !syntax.quotes, step }).parse(this.text, 0, !isLast);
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

  /** The text of the cell at this place in `spans`. */
  valueAt(cell: number): string {
    const text = this.bytes.toString('utf8', this.spans[cell], this.spans[cell + 1]);
    return this.spans[cell + 2] === HAS_QUOTES ? text.replaceAll('""', '"') : text;
  }

  valuesOf(row: number): string[] {
    return Array.from({ length: this.widthOf(row) }, (_, c) => this.valueAt(this.rows[row]! + 3 * c));
  }

  #addRow(values: readonly string[], rowEnd: number): void {
    const { bytes, syntax } = this;
    const delimiter = syntax.delimiter.charCodeAt(0);
    let cell = this.rows.at(-1)!;
    if (cell + 3 * values.length > this.spans.length) {
      const larger = new Int32Array(2 * (cell + 3 * values.length));
      larger.set(this.spans);
      this.spans = larger;
    }
    const { spans } = this;
    let at = this.offsets.at(-1)!;
    for (let c = 0; c < values.length; c++, cell += 3) {
      const value = values[c]!;
      let start = at;
      let end = at + value.length;
      if (bytes[at] === QUOTE && syntax.quotes) {
        const doubled = countOf(value, '"');
        spans[cell + 2] = doubled > 0 ? HAS_QUOTES : QUOTED;
        start++;
        end += 1 + doubled;
        for (at = end + 1; at < rowEnd && bytes[at] !== delimiter;) at++;
      } else {
        at = end;
        if (c === values.length - 1) while (end > start && bytes[end - 1] === RETURN) end--;
        if (syntax.trim) {
          while (start < end && bytes[start] === SPACE) start++;
          while (end > start && bytes[end - 1] === SPACE) end--;
        }
      }
      spans[cell] = start;
      spans[cell + 1] = end;
      at += syntax.delimiter.length;
    }
    this.rows.push(cell);
    this.offsets.push(rowEnd);
  }
}
