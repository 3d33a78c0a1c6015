/** Refuses a file whose columns seem to be separated by spaces. It would pass for one column, and it may be one. */
import { invalidCsv, type Settings } from '../options.js';
import type { Cells } from './cells.js';
import { isWord, type SampleRow, shown, typedColumns, UNIT } from './header.js';
import { spellingOf, TEXT } from './numbers.js';
import { isUsualName } from './usual-names.js';

interface Line {
  readonly line: number;
  readonly text: string;
  /** What stands between its spaces. */
  readonly values: readonly string[];
}

/** The name of one column whose values have spaces in them: `sample name`, `phone number` or `date of birth`. */
const ONE_NAME =
  /^(?!(?:id|name|date|time) )(?:\S+ ){1,2}(?:name|number|address|id|code|date|time|title|label)$|^\S+ of \S+$/i;

/** Other than in `12 kg` or `2024-01-31 10:00`, which are one value each. */
function hasNumbers(body: readonly Line[]): boolean {
  if (body.every(({ values }) => values.length === 2 && UNIT.test(values[1]!))) return false;
  return typedColumns(body).some((c) => body.some(({ values }) => !(spellingOf(values[c]!) & TEXT)));
}

/** The lines all have one number of words, and `above` lines that do not come before them. */
function isTable({ text, values }: Line, body: readonly Line[], above: number): boolean {
  if (values.length < 2 || body.length === 0 || ONE_NAME.test(text)) return false;
  if (above > 0) return body.length >= Math.max(2, above) && values.every(isWord) && hasNumbers(body);
  const isPadded = text.includes('  ');
  const isLong = values.length > 3 && body.length > 2;
  return isPadded || isLong || hasNumbers(body) || values.filter(isUsualName).length > 1;
}

/** For rows that no delimiter splits. */
export function refuseSpaces(
  cells: Cells,
  rows: readonly SampleRow[],
  file: string,
  settings: Settings,
): void {
  const lines = rows
    .map(({ index, line }) => {
      const text = Buffer.from(cells.textOf(index), 'latin1').toString().trim();
      return { line, text, values: text.match(/"[^"]*"|[^ ]+/g) ?? [] };
    })
    .filter(({ text }) => !text.startsWith('#'));
  const width = lines.at(-1)?.values.length;
  const above = lines.findLastIndex(({ values }) => values.length !== width) + 1;
  const [first, ...body] = lines.slice(above);
  if (!first || !isTable(first, body, above)) return;
  throw invalidCsv(
    file,
    first.line,
    `${shown({ values: [first.text] })} may be ${width!} columns, separated by spaces. Set the option delimiter to a space if one stands between cells, or to ${settings.usualDelimiter ? 'a tab' : 'a comma'} for one column. Save a file that is padded with spaces as CSV.`,
  );
}
