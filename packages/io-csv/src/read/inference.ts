/** From what a column's cells look like to how they are read. */
import type { Cells } from './cells.js';
import * as is from './numbers.js';
import { type Mark, spellingOf } from './numbers.js';

export interface Reading {
  readonly type: 'null' | 'boolean' | 'integer' | 'float' | 'text';
  /** Undefined where the column's numbers could be read with either. */
  readonly mark: Mark | undefined;
}

/** One column of one block. */
export interface Looks {
  readonly flags: number;
  /** The value of each plain number, with any point as a decimal mark, and of each boolean. */
  readonly values: Float64Array;
  /** The rows whose number is spelled in some other way. */
  readonly others: readonly number[];
}

const [MINUS, DOT, COMMA, ZERO, NINE, LOWER_CASE] = [0x2d, 0x2e, 0x2c, 0x30, 0x39, 0x20];
const POWERS_OF_TEN = Array.from({ length: 23 }, (_, power) => Number(`1e${power}`));
const WORDS = [Buffer.from('false'), Buffer.from('true')];

function booleanAt(bytes: Uint8Array, start: number, end: number): number {
  const value = 5 - (end - start);
  const word = WORDS[value];
  if (!word) return -1;
  for (let at = start; at < end; at++) if ((bytes[at]! | LOWER_CASE) !== word[at - start]) return -1;
  return value;
}

/** Reads the usual numbers from their bytes, and leaves the rest to `spellingOf`. It stops at any flag in `enough`. */
export function look(cells: Cells, places: Int32Array, enough: number): Looks {
  const { bytes, spans, text } = cells;
  const values = new Float64Array(places.length);
  const others = [];
  let flags = 0;
  for (let i = 0; i < places.length && !(flags & enough); i++) {
    const cell = places[i]!;
    if (cell < 0) continue;
    const start = spans[cell]!;
    const end = spans[cell + 1]!;
    const first = bytes[start] === MINUS ? start + 1 : start;
    let at = first;
    let mark = end;
    let digits = 0;
    for (; at < end; at++) {
      const byte = bytes[at]!;
      if (byte >= ZERO && byte <= NINE) digits = digits * 10 + (byte - ZERO);
      else if (mark === end && (byte === DOT || byte === COMMA)) mark = at;
      else break;
    }
    const whole = mark - first;
    const fraction = end - mark - 1;
    const startsWithZero = bytes[first] === ZERO;
    const isPlain = at === end && whole > 0 && (whole === 1 || !startsWithZero);
    // Both a double, and so their quotient is the nearest one.
    const isSmall = digits < 1e15 && fraction < POWERS_OF_TEN.length;
    if (isPlain && mark === end && isSmall && (digits > 0 || first === start)) {
      flags |= is.INTEGER;
      values[i] = first > start ? -digits : digits;
    } else if (isPlain && fraction > 0 && (isSmall || (whole < 10 && digits < 1e17 && bytes[mark] === DOT))) {
      const mayBeGroup = fraction === 3 && whole <= 3 && !startsWithZero;
      if (bytes[mark] === DOT) flags |= mayBeGroup ? is.POINT_OR_GROUP : is.POINT;
      else flags |= mayBeGroup ? is.COMMA_OR_GROUP : is.COMMA;
      if (bytes[mark] === COMMA && !mayBeGroup && fraction > 1 && bytes[mark + 1] === ZERO)
        flags |= is.NO_LIST;
      if (mayBeGroup && bytes[end - 1] === ZERO) flags |= is.ENDS_IN_ZERO;
      if (isSmall) values[i] = (first > start ? -digits : digits) / POWERS_OF_TEN[fraction]!;
      else values[i] = Number(text.slice(start, end));
    } else if (start === end) flags |= is.EMPTY_TEXT;
    else if ((values[i] = booleanAt(bytes, start, end)) >= 0) flags |= is.BOOLEAN;
    else {
      flags |= spellingOf(cells.valueAt(cell));
      others.push(i);
    }
  }
  return { flags, values, others };
}

const SHOWS_POINT = is.POINT | is.COMMA_GROUPS;
const SHOWS_COMMA = is.COMMA | is.POINT_GROUPS;

function markShownBy(flags: number): Mark | undefined {
  if (!(flags & SHOWS_POINT) === !(flags & SHOWS_COMMA)) return undefined;
  return flags & SHOWS_POINT ? '.' : ',';
}

export const hintsAtComma = (flags: number): boolean =>
  !(flags & (is.TEXT | is.VERBATIM)) && markShownBy(flags) === ',';

/** Whether a file's numbers have decimal commas even though commas are its delimiter, as Google Sheets saves them. */
export function provesComma(columns: readonly number[]): boolean {
  const flags = columns.reduce((all, it) => (it & (is.TEXT | is.VERBATIM) ? all : all | it), 0);
  return Boolean(flags & is.NO_LIST) && markShownBy(flags) === ',';
}

export interface FileStyle {
  readonly delimiter: string;
  readonly decimal: Mark | undefined;
  /** The flags of all its columns of numbers. */
  readonly numbers: number;
  /** Whether any column has nothing but what could be numbers with a decimal comma. */
  readonly hintsAtComma: boolean;
}

/** Between commas, `"1,2"` is as likely a list. Only semicolons suggest that `1.234.567` is no version. */
export function isNumbers(
  flags: number,
  { delimiter, decimal }: Pick<FileStyle, 'delimiter' | 'decimal'>,
): boolean {
  if (flags & (is.TEXT | is.BOOLEAN | is.VERBATIM) || !(flags & ~(is.FLOAT_OR_TEXT | is.EMPTY_TEXT)))
    return false;
  if (flags & is.WHOLE_OR_CODE && !(flags & (is.POINT | is.COMMA))) return false;
  if (decimal) return !(flags & (decimal === '.' ? SHOWS_COMMA : SHOWS_POINT));
  if (flags & SHOWS_COMMA && (flags & SHOWS_POINT || delimiter.startsWith(','))) return false;
  return !(flags & is.POINT_GROUPS) || Boolean(flags & is.COMMA) || delimiter.startsWith(';');
}

function markOf(flags: number, { delimiter, decimal, numbers, hintsAtComma }: FileStyle): Mark | undefined {
  const own = delimiter.startsWith(',') && flags & SHOWS_COMMA ? '.' : markShownBy(flags);
  const mark = decimal ?? own ?? markShownBy(numbers);
  if (mark) return mark;
  const isUneven = flags & is.INTEGER && flags & is.ENDS_IN_ZERO && !delimiter.startsWith(',');
  const mayGroupByPoints = delimiter.startsWith(';') || hintsAtComma || isUneven;
  const isUnsure = flags & is.COMMA_OR_GROUP || (flags & is.POINT_OR_GROUP && mayGroupByPoints);
  return isUnsure ? undefined : '.';
}

export function readingOf(flags: number, style: FileStyle): Reading {
  const mark = markOf(flags, style);
  if (flags === 0) return { type: 'null', mark };
  if ((flags & ~is.EMPTY_TEXT) === is.BOOLEAN) return { type: 'boolean', mark };
  if (!isNumbers(flags, style)) return { type: 'text', mark };
  const fractions = is.POINT | is.COMMA | (mark === ',' ? is.COMMA_OR_GROUP : is.POINT_OR_GROUP);
  return { type: flags & (fractions | is.FLOAT | is.FLOAT_OR_TEXT) ? 'float' : 'integer', mark };
}

/** The type for a column that two files read differently. */
export function widerType(a: Reading['type'], b: Reading['type']): Reading['type'] {
  if (a === b || b === 'null') return a;
  if (a === 'null') return b;
  return [a, b].every((type) => type === 'integer' || type === 'float') ? 'float' : 'text';
}
