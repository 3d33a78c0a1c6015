import { dateFromColumn, nanosecondsOf, originOf, PreciseDate } from '../arrow/dates.js';
import type { Row } from '../arrow/index.js';

/** Deeper than this, a value may well contain itself. */
const MAX_DEPTH = 16;

class NotPlain extends Error {}

function copyDate(date: Date): Date {
  const [origin, nanoseconds] = [originOf(date), nanosecondsOf(date)];
  if (origin) return dateFromColumn(date.getTime(), nanoseconds, origin);
  return nanoseconds ? new PreciseDate(date.getTime(), nanoseconds) : new Date(date);
}

function copy(value: unknown, depth: number): unknown {
  if (typeof value !== 'object' || value === null) return value;
  if (depth > MAX_DEPTH) throw new NotPlain();
  if (Array.isArray(value)) return value.map((item) => copy(item, depth + 1));
  if (value instanceof Date) return copyDate(value);
  if (value instanceof Uint8Array) return new Uint8Array(value);
  if (Object.getPrototypeOf(value) !== Object.prototype) throw new NotPlain();
  const row: Row = { ...value };
  for (const key in row) if (typeof row[key] === 'object') row[key] = copy(row[key], depth + 1);
  return row;
}

/**
 * A deep copy, or undefined unless the rows are plain data. `structuredClone` is several times slower,
 * and would lose a timestamp's nanoseconds and zone.
 */
export function copyRows(rows: readonly Row[]): Row[] | undefined {
  try {
    return copy(rows, 0) as Row[];
  } catch (error) {
    if (error instanceof NotPlain) return undefined;
    throw error;
  }
}
