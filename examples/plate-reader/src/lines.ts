import { legacyHookDecode } from '@exodus/bytes/encoding.js';
import Papa from 'papaparse';

export interface Line {
  /** From 1. */
  readonly number: number;
  /** Trimmed, and without the empty ones at the end. */
  readonly cells: readonly string[];
  /** How many cells it had with those. */
  readonly width: number;
}

export interface Sheet {
  /** Those that are not empty. */
  readonly lines: readonly Line[];
  readonly delimiter: string;
  /** Whether the last line has its line end. */
  readonly isTerminated: boolean;
}

/** The same file will fail in the same way, so workers are told not to try again. */
export function refusal(line: Pick<Line, 'number'> | undefined, problem: string): Error {
  const message = line ? `Line ${line.number}: ${problem}` : problem;
  return Object.assign(new Error(message), { code: 'UNREADABLE_EXPORT', retryable: false });
}

/** The start of the line above the data: `,1,2` in the plate view, and `Well,` or `Well Row,` in the table view. */
const HEADING =
  /^[ "]*(?:([,;\t|])(?:[ "]*\1)*[ "]*\d+(?:[.,]0+)?[ "]*\1[ "]*\d+|(?:[,;\t|][ "]*)*well(?: row)?[ "]*([,;\t|]))/im;

export function readSheet(bytes: Uint8Array, encoding: string): Sheet {
  const text = legacyHookDecode(bytes, encoding).replace(/\r\n?/g, '\n');
  const unreadable = /[\uFFFD\0]/.exec(text);
  if (unreadable) {
    throw refusal(
      { number: text.slice(0, unreadable.index).split('\n').length },
      `this is not text in ${encoding}. Export the run as CSV, or name its encoding, as in --set encoding=windows-1252.`,
    );
  }
  const heading = HEADING.exec(text);
  const delimiter = heading?.[1] ?? heading?.[2];
  if (!delimiter)
    throw refusal(
      undefined,
      'There is no plate in the file: no line of column numbers (",1,2,3"), and none that starts with "Well".',
    );

  const { data, errors } = Papa.parse<string[]>(text, { delimiter, newline: '\n' });
  if (errors[0]) throw refusal({ number: (errors[0].row ?? 0) + 1 }, 'a quotation mark is not closed.');
  // A spreadsheet may have moved everything to the right.
  const rows = data.map((row) => row.map((cell) => cell.replaceAll('\u00A0', ' ').trim()));
  const margin = rows.reduce(
    (least, row) => (row.some(Boolean) ? Math.min(least, row.findIndex(Boolean)) : least),
    Infinity,
  );
  const lines = rows.map((row, index) => ({
    number: index + 1,
    cells: row.slice(margin, row.findLastIndex(Boolean) + 1),
    width: row.length - margin,
  }));
  return {
    lines: lines.filter(({ cells }) => cells.length > 0),
    delimiter,
    isTerminated: lines.at(-1)?.cells.length === 0,
  };
}
