/** What a cell's spelling says of its column, as flags that add up over the column. */

export const INTEGER = 1;
/** A number that can only be a float, with no mark: `1e-5`. */
export const FLOAT = 2;
/** `1.5` and `1,234.5`; `1,5` and `1.234,5`. */
export const [POINT, COMMA] = [4, 8];
/** `1.234` and `1,234`, which may be a fraction or a thousand. */
export const [POINT_OR_GROUP, COMMA_OR_GROUP] = [16, 32];
/** `1.234.567` and `1,234,567`. */
export const [POINT_GROUPS, COMMA_GROUPS] = [64, 128];
/** A float only among other numbers: `NaN`, or `1E5`, which may be a code. */
export const FLOAT_OR_TEXT = 256;
/** A number that would lose something as one: `007`, or too many digits. */
export const VERBATIM = 512;
export const [BOOLEAN, TEXT] = [1024, 2048];
/** `""`, which is text unless the column holds something else. */
export const EMPTY_TEXT = 4096;
/** A number only among fractions: `555 123`, `+49` and `(12)` may be phone numbers or marks. */
export const WHOLE_OR_CODE = 8192;
/** Beside `POINT_OR_GROUP`: `2.500`. Whoever pads a fraction so would not write a bare `12` in the same column. */
export const ENDS_IN_ZERO = 16_384;
/** Beside `COMMA`: `1,05` and `1.234,5`, which unlike `1,5` are no list of two numbers. */
export const NO_LIST = 32_768;

export const MARKED = POINT | COMMA | POINT_OR_GROUP | COMMA_OR_GROUP | POINT_GROUPS | COMMA_GROUPS;

export type Mark = '.' | ',';

const NON_FINITE = /^(?:nan|([+-]?)inf(?:inity)?)$/i;
const SIGNED = /^([+-]?)([\d.,' ]+)(e[+-]?\d+)?$/i;
const GROUPS = /^[1-9]\d{0,2}([.,' ])\d{3}(?:\1\d{3})*$/;

/** Takes the other ways to write a digit, a minus and a gap to the usual ones. */
function usual(text: string): string {
  return text
    .trim()
    .replace(/[\uff0b-\uff19]/g, (wide) => wide.normalize('NFKC'))
    .replace(/^\u2212/, '-')
    .replace(/^\((\d[\d.,]*)\)$|^(\d[\d.,]*[.,]\d+)-$/, '-$1$2')
    .replace(/[\u00a0\u202f\u2019]/g, "'");
}

function marksOf(body: string): number {
  if (/^\d+$/.test(body)) return INTEGER;
  const [, group] = GROUPS.exec(body) ?? [];
  // With plain spaces and no fraction, it is as likely a phone number.
  if (group) {
    if (group === ' ' || group === "'") return group === ' ' ? WHOLE_OR_CODE : INTEGER;
    const isOne = body.indexOf(group) === body.lastIndexOf(group);
    return group === '.' ? (isOne ? POINT_OR_GROUP : POINT_GROUPS) : isOne ? COMMA_OR_GROUP : COMMA_GROUPS;
  }
  const [, whole = '', mark, fraction] = /^(.*)([.,])(\d*)$/.exec(body) ?? [];
  const isWhole = /^\d*$/.test(whole) || (GROUPS.test(whole) && !whole.includes(mark!));
  if (!mark || !isWhole || (!fraction && (!whole || mark === ','))) return TEXT;
  // `1.` is as likely a rank.
  if (mark === '.') return POINT | (fraction ? 0 : VERBATIM);
  return COMMA | (/\D/.test(whole) || /^0\d/.test(fraction!) ? NO_LIST : 0);
}

/** Whether a double keeps all of these digits. It prints at most 17, and seldom 16 of an amount or an id. */
function isExact(body: string): boolean {
  const [whole = '', fraction = ''] = body.replace(/[.,' ](?=.*[.,])|[' ]/g, '').split(/[.,]/);
  const digits = (whole + fraction.replace(/0+$/, '')).replace(/^0+/, '');
  if (!/[.,]/.test(body)) return Number.isSafeInteger(Number(whole));
  if (digits.length <= 15 || (digits.length <= 17 && whole.length < 10)) return true;
  const printed = digits.length <= 17 && Number(`${whole}.${fraction}`).toPrecision(digits.length);
  return printed !== false && printed.replace('.', '') === digits;
}

export function spellingOf(given: string): number {
  const text = usual(given);
  if (/^(?:true|false)$/i.test(text)) return BOOLEAN;
  if (NON_FINITE.test(text)) return FLOAT_OR_TEXT;
  const [, sign, body, exponent] = SIGNED.exec(text) ?? [];
  if (!body) return TEXT;
  const marks = marksOf(body);
  const verbatim = /^0\d/.test(body) ? VERBATIM : 0;
  if (exponent) {
    const size = /^\d*[.,]?\d*$/.test(body) ? Number(body.replace(',', '.') + exponent) : NaN;
    if (!Number.isFinite(size) || (size === 0 && /[1-9]/.test(body))) return TEXT;
    if (marks !== INTEGER) return verbatim | (body.includes('.') ? POINT : COMMA);
    return verbatim | (/[+-]/.test(exponent) ? FLOAT : FLOAT_OR_TEXT);
  }
  if (sign === '-' && body === '0' && !given.includes('(')) return FLOAT;
  const isCode = marks === INTEGER && (sign === '+' || given.includes('('));
  return (isCode ? WHOLE_OR_CODE : marks) | verbatim | (isExact(body) ? 0 : VERBATIM);
}

/** A number as JavaScript spells it, or undefined for text that is none with this decimal mark. */
export function plainNumber(given: string, mark: Mark): string | undefined {
  const spelling = spellingOf(given);
  if (spelling & (TEXT | BOOLEAN | (mark === '.' ? COMMA | POINT_GROUPS : POINT | COMMA_GROUPS)))
    return undefined;
  const text = usual(given);
  const [word, sign] = NON_FINITE.exec(text) ?? [];
  if (word) return sign === undefined ? 'NaN' : `${sign}Infinity`;
  return text.replace(mark === '.' ? /^\+|[,' ]/g : /^\+|[.' ]/g, '').replace(',', '.');
}
