import {
  type Data,
  type Date_,
  DateUnit,
  type Interval,
  IntervalUnit,
  type Time,
  type Timestamp,
} from 'apache-arrow';
import { dateFromColumn, MILLIS_PER_DAY, nanosecondsOf } from './dates.js';
import {
  formatDateTime,
  formatTime,
  parseDate,
  parseDateTime,
  parseTime,
  SECONDS_PER_DAY,
} from './iso-8601.js';
import { doesNotFit } from './misfit.js';
import { fillIntegers, narrowInteger, readIntegers, setInt64, wordsOf } from './numbers.js';

/** By Arrow's `TimeUnit`. */
const TICKS_PER_SECOND = [1, 1e3, 1e6, 1e9];
export const LAST_DATE = 8.64e15;

interface Instants {
  readonly millis: Float64Array;
  readonly nanos: Int32Array;
}

export function fillDates(values: readonly unknown[], type: Date_): ArrayBufferView {
  const inDays = type.unit === DateUnit.DAY;
  const ticks = values.map((value, i) => {
    if (value == null) return null;
    const days = value instanceof Date ? daysOf(value) : typeof value === 'string' ? parseDate(value) : NaN;
    if (days !== undefined && Number.isInteger(days)) return inDays ? days : days * MILLIS_PER_DAY;
    throw doesNotFit(i, value, type, 'text such as 2024-12-31, or a Date at midnight UTC');
  });
  return fillIntegers(ticks, type, { bitWidth: inDays ? 32 : 64, isSigned: true });
}

function daysOf(date: Date): number {
  return nanosecondsOf(date) === 0 ? date.getTime() / MILLIS_PER_DAY : NaN;
}

export function readTimes(data: Data<Time>): string[] {
  const perSecond = TICKS_PER_SECOND[data.type.unit]!;
  return readIntegers(data).map((value) => {
    const ticks = Math.abs(Number(value));
    return (
      (value < 0 ? '-' : '') +
      formatTime(Math.floor(ticks / perSecond), (ticks % perSecond) * (1e9 / perSecond))
    );
  });
}

export function fillTimes(values: readonly unknown[], type: Time): ArrayBufferView {
  const nanosPerTick = 1e9 / TICKS_PER_SECOND[type.unit]!;
  const ticks = values.map((value, i) => {
    if (value == null) return null;
    const time = typeof value === 'string' ? parseTime(value) : undefined;
    if (time && time.nanos % nanosPerTick === 0) return (time.seconds * 1e9 + time.nanos) / nanosPerTick;
    throw doesNotFit(i, value, type, 'text such as 23:59:59, with no digits below its unit');
  });
  return fillIntegers(ticks, type, { bitWidth: type.bitWidth, isSigned: true });
}

/** Each timestamp as whole milliseconds, which are exact up to `LAST_DATE`, and the nanoseconds after them. */
export function instantsOf({ type, values, length }: Data<Timestamp>): Instants {
  const perSecond = TICKS_PER_SECOND[type.unit]!;
  const perMilli = perSecond / 1000;
  const nanosPerTick = 1e9 / perSecond;
  const words = wordsOf(values);
  const [millis, nanos] = [new Float64Array(length), new Int32Array(length)];
  for (let i = 0; i < length; i++) {
    const low = words[2 * i]! >>> 0;
    const high = words[2 * i + 1]!;
    if (perMilli <= 1) millis[i] = (high * 2 ** 32 + low) * (perSecond === 1 ? 1000 : 1);
    else {
      // Long division, a word at a time, stays exact without a bigint.
      const highMillis = Math.floor(high / perMilli);
      const rest = (high - highMillis * perMilli) * 2 ** 32 + low;
      const lowMillis = Math.floor(rest / perMilli);
      millis[i] = highMillis * 2 ** 32 + lowMillis;
      nanos[i] = (rest - lowMillis * perMilli) * nanosPerTick;
    }
  }
  return { millis, nanos };
}

/** A timestamp past the last `Date`, in year 275760, is given as ISO 8601 text. */
export function readTimestamps(data: Data<Timestamp>): (Date | string)[] {
  const { type, values } = data;
  const { millis, nanos } = instantsOf(data);
  const out = new Array<Date | string>(data.length);
  for (let i = 0; i < out.length; i++) {
    const isDate = Math.abs(millis[i]!) <= LAST_DATE;
    out[i] = isDate ? dateFromColumn(millis[i]!, nanos[i]!, type) : farText(values[i]!, type);
  }
  return out;
}

export function farText(ticks: bigint, type: Timestamp): string {
  const perSecond = TICKS_PER_SECOND[type.unit]!;
  const perDay = BigInt(perSecond * SECONDS_PER_DAY);
  const inDay = ((ticks % perDay) + perDay) % perDay;
  const days = Number((ticks - inDay) / perDay);
  return formatDateTime(days, Number(inDay) * (1e9 / perSecond), Boolean(type.timezone));
}

export function fillTimestamps(values: readonly unknown[], type: Timestamp): BigInt64Array {
  const out = new BigInt64Array(values.length);
  const words = wordsOf(out);
  const nanosPerTick = 1e9 / TICKS_PER_SECOND[type.unit]!;
  const perMilli = 1e6 / nanosPerTick;
  const bigTick = BigInt(nanosPerTick);
  // A local time does not say which instant it is.
  const needsOffset = Boolean(type.timezone) && !/^(UTC|Etc\/UTC|Z|\+00:00)$/.test(type.timezone!);
  for (let i = 0; i < values.length; i++) {
    const value = values[i];
    if (value == null) continue;
    if (value instanceof Date && perMilli >= 1 && nanosecondsOf(value) % nanosPerTick === 0) {
      const ticks = value.getTime() * perMilli + nanosecondsOf(value) / nanosPerTick;
      if (Math.abs(ticks) < 2 ** 52) {
        setInt64(words, i, ticks);
        continue;
      }
    }
    const nanos = epochNanos(value, needsOffset);
    if (nanos === undefined) {
      throw doesNotFit(
        i,
        value,
        type,
        `a valid Date, or ISO 8601 text${needsOffset ? ' with an offset' : ''}`,
      );
    }
    const ticks = nanos / bigTick;
    out[i] = ticks;
    if (ticks * bigTick !== nanos) throw doesNotFit(i, value, type, 'no digits below its unit');
    if (out[i] !== ticks) throw doesNotFit(i, value, type, 'only the years that 64 bits of its unit reach');
  }
  return out;
}

function epochNanos(value: unknown, needsOffset: boolean): bigint | undefined {
  if (value instanceof Date) {
    const millis = value.getTime();
    return Number.isNaN(millis) ? undefined : BigInt(millis) * 1_000_000n + BigInt(nanosecondsOf(value));
  }
  const moment = typeof value === 'string' ? parseDateTime(value) : undefined;
  if (!moment || (needsOffset && !moment.zoned)) return undefined;
  return BigInt(moment.days) * 86_400_000_000_000n + BigInt(moment.seconds * 1e9 + moment.nanos);
}

interface IntervalValue {
  readonly months: number;
  readonly days: number;
  readonly nanoseconds: number | bigint;
}

export function readIntervals(data: Data<Interval>): IntervalValue[] {
  const words = wordsOf(data.values);
  return Array.from({ length: data.length }, (_, i) => {
    const [a = 0, b = 0, c = 0, d = 0] = words.subarray(i * data.stride, (i + 1) * data.stride);
    return data.type.unit === IntervalUnit.DAY_TIME
      ? { months: 0, days: a, nanoseconds: narrowInteger(BigInt(b) * 1_000_000n) }
      : { months: a, days: b, nanoseconds: narrowInteger((BigInt(d) << 32n) | BigInt(c >>> 0)) };
  });
}

export function fillIntervals(values: readonly unknown[], type: Interval): Int32Array {
  const stride = 2 ** type.unit;
  const out = new Int32Array(values.length * stride);
  values.forEach((value, i) => {
    if (value == null) return;
    const words = intervalWords(value, type.unit);
    if (!words?.every((word) => typeof word === 'number' && word === (word | 0))) {
      throw doesNotFit(i, value, type, '{ months, days, nanoseconds }, in the parts that its unit has');
    }
    out.set(words as number[], i * stride);
  });
  return out;
}

function intervalWords(value: object, unit: IntervalUnit): unknown[] | undefined {
  const { months, days, nanoseconds } = value as Record<string, unknown>;
  if (typeof nanoseconds !== 'bigint' && !Number.isSafeInteger(nanoseconds)) return undefined;
  const nanos = BigInt(nanoseconds as number | bigint);
  if (unit === IntervalUnit.YEAR_MONTH) return days === 0 && nanos === 0n ? [months] : undefined;
  if (unit === IntervalUnit.MONTH_DAY_NANO) {
    return [months, days, Number(BigInt.asIntN(32, nanos)), Number(nanos >> 32n)];
  }
  return months === 0 && nanos % 1_000_000n === 0n ? [days, Number(nanos / 1_000_000n)] : undefined;
}
