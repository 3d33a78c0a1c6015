/** Turns a cell's text into a value of the type that `schema` declares. What does not fit is left for Arrow to report. */
import { fromBase64, valueType } from '@quarrykit/io-core';
import { type DataType, Type } from 'apache-arrow';
import { isBinary, isNumeric } from '../column-types.js';
import type { CsvReadOptions } from '../options.js';
import { type Mark, plainNumber } from './numbers.js';

const BOOLEANS = new Map([
  ...['true', 't', 'yes', 'y', '1'].map((word) => [word, true] as const),
  ...['false', 'f', 'no', 'n', '0'].map((word) => [word, false] as const),
]);
const MONTHS = ['jan', 'feb', 'mar', 'apr', 'may', 'jun', 'jul', 'aug', 'sep', 'oct', 'nov', 'dec'];
const DATE = /^(\d{1,4}|[a-z]{3,9})([-/. ])(\d\d?|[a-z]{3,9}),?\2(\d{1,4})(?:(?:T|,? +)(\d.*))?$/i;
const CLOCK = /^(\d\d?)(:\d\d(?::[\d.,]+)?) ?([ap]m)?(.*)$/i;

const twoDigits = (number: string | number): string => String(number).padStart(2, '0');

function isoTime(text: string): string {
  const [, hour, rest, half, zone] = CLOCK.exec(text) ?? [];
  if (!hour || (half && Number(hour) > 12)) return text;
  return twoDigits(half ? (Number(hour) % 12) + (/p/i.test(half) ? 12 : 0) : hour) + rest! + zone!;
}

/** Thrown for a date whose day and month could be either way round. */
export class UnknownDateOrder extends Error {}

function isoDateTime(text: string, given: CsvReadOptions['dateOrder']): string {
  const [, a = '', separator, b = '', c = '', time] = DATE.exec(text) ?? [];
  const monthOf = (part: string): string =>
    String(MONTHS.indexOf(part.slice(0, 3).toLowerCase()) + 1 || part);
  let parts = [a, monthOf(b), c];
  if (!/^\d{4}$/.test(a)) {
    if (c.length !== 4) return text;
    const order = /\D/.test(a)
      ? 'mdy'
      : /\D/.test(b)
        ? 'dmy'
        : (given ?? (separator === '.' ? 'dmy' : undefined));
    if (!order) throw new UnknownDateOrder();
    parts = order === 'dmy' ? [c, monthOf(b), a] : [c, monthOf(a), b];
  }
  return parts.map(twoDigits).join('-') + (time ? `T${isoTime(time)}` : '');
}

function numberOf(text: string, typeId: Type, mark: Mark): unknown {
  const plain = plainNumber(text, mark);
  if (plain === undefined) return text;
  if (typeId === Type.Float) return Number(plain);
  if (typeId === Type.Decimal) return plain;
  const [, digits] = /^(-?\d+)(?:\.0*)?$/.exec(plain) ?? [];
  return digits ? BigInt(digits) : /e/i.test(plain) ? Number(plain) : text;
}

export function parserFor(
  type: DataType,
  mark: Mark,
  { dateOrder }: CsvReadOptions,
): (text: string) => unknown {
  const { typeId } = valueType(type);
  if (isBinary(type)) return fromBase64;
  let parse = (text: string): unknown => text;
  if (isNumeric(type)) parse = (text) => numberOf(text, typeId, mark);
  else if (typeId === Type.Bool) parse = (text) => BOOLEANS.get(text.toLowerCase()) ?? text;
  else if (typeId === Type.Time) parse = isoTime;
  else if (typeId === Type.Timestamp) parse = (text) => isoDateTime(text, dateOrder);
  else if (typeId === Type.Date) parse = (text) => isoDateTime(text, dateOrder).replace(/T00:00(:00)?$/, '');
  return (text) => (text.trim() === '' ? null : parse(text.trim()));
}
