import { inspect } from 'node:util';
import { messageOf, QuarrykitError } from '@quarrykit/objectstore';
import { DataType } from 'apache-arrow';
import { batchFromRows, columnValues, nanosecondsOf } from '../arrow/index.js';
import type { ColumnBounds, Condition, Filter } from '../filter.js';
import { invalidOption } from '../job.js';
import { valueType } from '../schemas.js';

/** Negative, zero or positive, or NaN where either is NaN. */
type Compare = (value: unknown, operand: unknown) => number;

/** A condition, made ready for a column of one type. */
export interface Predicate {
  passes(value: unknown): boolean;
  /** False only if no value within the bounds can pass. */
  mayPass(bounds: ColumnBounds): boolean;
}

const verdicts: Record<string, ((order: number) => boolean) | undefined> = {
  '=': (order) => order === 0,
  '!=': (order) => order !== 0,
  '<': (order) => order < 0,
  '<=': (order) => order <= 0,
  '>': (order) => order > 0,
  '>=': (order) => order >= 0,
};

function isScalar(value: unknown): boolean {
  if (value instanceof Date) return !Number.isNaN(value.getTime());
  return ['string', 'number', 'bigint', 'boolean'].includes(typeof value) && !Number.isNaN(value);
}

export function checkFilter(filter: Filter): void {
  const isValid = (condition: unknown): boolean => {
    const [column, operator, operand] = Array.isArray(condition) ? (condition as unknown[]) : [];
    if (typeof column !== 'string' || typeof operator !== 'string') return false;
    if (operator === 'is null' || operator === 'is not null') return true;
    if (operator === 'in' || operator === 'not in') return Array.isArray(operand) && operand.every(isScalar);
    return Object.hasOwn(verdicts, operator) && isScalar(operand);
  };
  if (Array.isArray(filter) && filter.every(isValid)) return;
  const expected =
    "a list of conditions such as [['year', '>=', 2024], ['tag', 'in', ['a']], ['note', 'is null']]";
  throw invalidOption('filter', { toString: () => inspect(filter) }, expected);
}

/** By code point, as Parquet's statistics order text. JavaScript's `<` puts U+FFFD after an emoji. */
function compareText(a: string, b: string): number {
  if (a === b) return 0;
  let i = 0;
  while (a.charCodeAt(i) === b.charCodeAt(i)) i++;
  return (a.codePointAt(i) ?? -1) - (b.codePointAt(i) ?? -1);
}

function compareNumbers(a: number | bigint, b: number | bigint): number {
  return a < b ? -1 : a > b ? 1 : a >= b ? 0 : NaN;
}

function compareValues(a: unknown, b: unknown): number | undefined {
  const isNumber = (value: unknown): value is number | bigint =>
    typeof value === 'number' || typeof value === 'bigint';
  if (isNumber(a) && isNumber(b)) return compareNumbers(a, b);
  if (typeof a === 'string' && typeof b === 'string') return compareText(a, b);
  if (typeof a === 'boolean' && typeof b === 'boolean') return Number(a) - Number(b);
  if (a instanceof Date && b instanceof Date)
    return a.getTime() - b.getTime() || nanosecondsOf(a) - nanosecondsOf(b);
  return undefined;
}

function compareDecimals(a: unknown, b: unknown): number | undefined {
  const [x, y] = [a, b].map((value) => {
    const [, whole, fraction = '', exponent = 0] =
      /^([+-]?\d+)(?:\.(\d*))?(?:e([+-]?\d{1,3}))?$/i.exec(String(value)) ?? [];
    return whole === undefined
      ? undefined
      : { digits: BigInt(whole + fraction), scale: fraction.length - Number(exponent) };
  });
  if (!x || !y) return undefined;
  const shift = 10n ** BigInt(Math.abs(x.scale - y.scale));
  return x.scale < y.scale
    ? compareNumbers(x.digits * shift, y.digits)
    : compareNumbers(x.digits, y.digits * shift);
}

/** An operand as the column's values appear in rows, so that a date may be given as a Date or as text. */
function asRowValue(column: string, operand: unknown, type: DataType | undefined): unknown {
  const isTemporal = DataType.isDate(type) || DataType.isTime(type) || DataType.isTimestamp(type);
  if (!isTemporal || (DataType.isTimestamp(type) && operand instanceof Date)) return operand;
  try {
    return columnValues(batchFromRows([{ [column]: operand }], { schema: { [column]: type } }), column)[0];
  } catch (cause) {
    const message = `The filter cannot compare the column "${column}" with ${inspect(operand)}: ${messageOf(cause)}`;
    throw new QuarrykitError('INVALID_FILTER', message, { cause });
  }
}

/** The position of the first of the sorted operands that is not below a value. */
function lowerBound(operands: readonly unknown[], value: unknown, compare: Compare): number {
  let [low, high] = [0, operands.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (compare(value, operands[middle]) > 0) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** `columnType` is unknown for rows that did not come through Arrow. */
export function predicateOf([column, operator, given]: Condition, columnType?: DataType): Predicate {
  if (operator === 'is null')
    return { passes: (value) => value == null, mayPass: (it) => it.hasNulls !== false };
  if (operator === 'is not null') return { passes: (value) => value != null, mayPass: (it) => !it.allNull };

  const type = columnType && valueType(columnType);
  const order = DataType.isDecimal(type) ? compareDecimals : compareValues;
  const compare: Compare = (value, operand) => {
    const result = order(value, operand);
    if (result !== undefined) return result;
    throw new QuarrykitError(
      'INVALID_FILTER',
      `The filter cannot compare ${inspect(value)}, in the column "${column}", with ${inspect(operand)}. Give a value of the column's type, or declare that type in \`schema\`.`,
    );
  };
  const operands = [given]
    .flat()
    .map((operand) => asRowValue(column, operand, type))
    .sort(compare);
  const verdict = verdicts[operator];
  const includes = (value: unknown): boolean => {
    const at = lowerBound(operands, value, compare);
    return at < operands.length && compare(value, operands[at]) === 0;
  };
  const test = verdict
    ? (value: unknown) => verdict(compare(value, operands[0]))
    : (value: unknown) => includes(value) === (operator === 'in');

  return {
    passes: (value) => value != null && test(value),
    mayPass({ min, max, allNull }) {
      if (allNull) return false;
      // Bounds of another type than the operand's say nothing: they may be from before a declared cast.
      if (![min, max].every((bound) => Number.isFinite(order(bound, operands[0])))) return true;
      if (operator === '<' || operator === '<=') return test(min);
      if (operator === '>' || operator === '>=') return test(max);
      // Statistics leave out NaN, which differs from everything.
      if (operator === '!=' || operator === 'not in')
        return DataType.isFloat(type) || order(min, max) !== 0 || test(min);
      const at = lowerBound(operands, min, compare);
      return at < operands.length && compare(max, operands[at]) >= 0;
    },
  };
}
