import type { Timestamp } from 'apache-arrow';
import { formatDateTime } from './iso-8601.js';

export const MILLIS_PER_DAY = 86_400_000;

/** A `Date` that also carries the digits below a millisecond, so that writing it back is exact. */
export class PreciseDate extends Date {
  /** The nanoseconds after `getTime()`, from 0 to 999,999. */
  readonly nanoseconds: number;

  constructor(milliseconds: number, nanoseconds: number) {
    super(milliseconds);
    if (!Number.isInteger(nanoseconds) || nanoseconds < 0 || nanoseconds > 999_999) {
      throw new RangeError(`nanoseconds must be a whole number from 0 to 999999, not ${nanoseconds}`);
    }
    this.nanoseconds = nanoseconds;
  }

  override toISOString(): string {
    return Number.isNaN(this.getTime()) ? super.toISOString() : format(this, true);
  }
}

/** The digits of a `Date` below a millisecond, as nanoseconds. */
export function nanosecondsOf(date: Date): number {
  return (date as Partial<PreciseDate>).nanoseconds ?? 0;
}

// A constructor that returns its argument lets a subclass put a private field on that object.
const Adopting = function (target: object) {
  return target;
} as unknown as new (target: object) => object;

/** Notes a column's unit and zone on a `Date`, which still prints and compares as any other. */
class Origin extends Adopting {
  readonly #type: Timestamp;

  constructor(date: Date, type: Timestamp) {
    super(date);
    this.#type = type;
  }

  static of(date: Date): Timestamp | undefined {
    return #type in date ? date.#type : undefined;
  }
}

export function dateFromColumn(milliseconds: number, nanoseconds: number, type: Timestamp): Date {
  const date = nanoseconds === 0 ? new Date(milliseconds) : new PreciseDate(milliseconds, nanoseconds);
  new Origin(date, type);
  return date;
}

/** The type of the column that a `Date` was read from, if it was. */
export function originOf(date: Date): Timestamp | undefined {
  return Origin.of(date);
}

/** A valid `Date` in ISO 8601, with all its digits. One read from a column with no zone gets no `Z`. */
export function timestampText(date: Date): string {
  const origin = originOf(date);
  return format(date, !origin || Boolean(origin.timezone));
}

function format(date: Date, zoned: boolean): string {
  const days = Math.floor(date.getTime() / MILLIS_PER_DAY);
  const millis = date.getTime() - days * MILLIS_PER_DAY;
  return formatDateTime(days, millis * 1e6 + nanosecondsOf(date), zoned);
}
