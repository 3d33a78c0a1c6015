import { wellName, type Cell } from './blocks.js';
import { refusal } from './lines.js';
import type { Settings } from './settings.js';

const NUMBER = /^[+-]?(\d+([.,]\d+)?|[.,]\d+)(e[+-]?\d{1,2})?$/i;
/** Could be one thousand and something, or one and a bit. */
const AMBIGUOUS = /^[+-]?[1-9]\d{0,2}[.,]\d{3}$/;
/** What the software, or a spreadsheet, writes where it has no number. */
const MARK =
  /^(overflow|ovrflw|over|underflow|saturated|invalid|masked|missed|inj\.?|n\.?\/? ?a\.?|nan|-+|\*+|\?+|#.+|[<>].+)$/i;

export const isMark = (text: string): boolean => MARK.test(text);

const wrong = (cell: Cell, problem: string): Error =>
  refusal(cell.line, `well ${wellName(cell)} has "${cell.text}", ${problem}`);

/** Refuses a run unless each of its cells is empty, a mark, or a number that can be read in only one way. */
export function checkNumbers(
  cells: readonly Cell[],
  isAbsorbance: boolean,
  delimiter: string,
  { decimalMark }: Settings,
): void {
  const numbers = cells.filter(({ text }) => text !== '' && !isMark(text));
  const odd = numbers.find(({ text }) => !NUMBER.test(text));
  if (odd) throw wrong(odd, 'which is neither a plain number nor a mark such as "overflow".');

  const fractions = numbers.filter(({ text }) => /[.,]/.test(text));
  const [first] = fractions;
  if (!first) {
    // No absorbance is whole in every well, and no count starts with 0.
    const split =
      delimiter === ',' &&
      numbers.find(({ text }) => /^0\d/.test(text) || (isAbsorbance && Number(text) > 10));
    if (split) throw wrong(split, 'as if decimal commas had split the numbers. Export with semicolons.');
    return;
  }
  const mark = decimalMark ?? (first.text.includes(',') ? ',' : '.');
  const other = fractions.find(({ text }) => !text.includes(mark));
  if (other) throw wrong(other, `but the decimal mark is "${mark}". Export without thousands separators.`);
  // Absorbances never reach a thousand, and a file that is separated by commas has decimal points.
  const isEvident = decimalMark ?? (isAbsorbance || (delimiter === ',' && mark === '.'));
  if (!isEvident && fractions.every(({ text }) => AMBIGUOUS.test(text)))
    throw wrong(
      first,
      `where "${mark}" could mark decimals or thousands. For decimals, add --set decimalMark=${mark}`,
    );
}

export function numberOf(text: string): number | null {
  return NUMBER.test(text) ? Number(text.replace(',', '.')) : null;
}
