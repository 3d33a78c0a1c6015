/** Calendar arithmetic of our own, because `Date` stops at milliseconds and at year 275760, and Arrow does not. */

export const SECONDS_PER_DAY = 86_400;
const DAYS_PER_ERA = 146_097;
/** From 0000-03-01, where a 400-year era starts, to 1970-01-01. */
const EPOCH_DAY = 719_468;

/** Whole seconds since the epoch or midnight, and the nanoseconds after them. */
export interface Moment {
  readonly seconds: number;
  readonly nanos: number;
}

/** Room for any date, time or timestamp. */
export const MAX_TEXT_BYTES = 40;

const [PLUS, MINUS, POINT, ZERO, COLON, T, Z] = [0x2b, 0x2d, 0x2e, 0x30, 0x3a, 0x54, 0x5a];

// Each `put` writes ASCII from `at` on, and gives where it ends.

function putByte(out: Uint8Array, at: number, byte: number): number {
  out[at] = byte;
  return at + 1;
}

/** The last `count` digits of a number below 2³¹. */
function putDigits(out: Uint8Array, at: number, value: number, count: number): number {
  for (let rest = value | 0, place = at + count - 1; place >= at; place--, rest = (rest / 10) | 0)
    out[place] = ZERO + (rest % 10);
  return at + count;
}

/** All the digits of a number, and at least `count`. */
function putNumber(out: Buffer, at: number, value: number, count: number): number {
  return at + out.write(String(value).padStart(count, '0'), at, 'latin1');
}

export function putDate(out: Buffer, at: number, days: number): number {
  const era = Math.floor((days + EPOCH_DAY) / DAYS_PER_ERA);
  const day = (days + EPOCH_DAY - era * DAYS_PER_ERA) | 0;
  const yearOfEra = ((day - ((day / 1460) | 0) + ((day / 36_524) | 0) - ((day / 146_096) | 0)) / 365) | 0;
  const dayOfYear = day - (365 * yearOfEra + (yearOfEra >> 2) - ((yearOfEra / 100) | 0));
  const fromMarch = ((5 * dayOfYear + 2) / 153) | 0;
  const month = fromMarch < 10 ? fromMarch + 3 : fromMarch - 9;
  const year = era * 400 + yearOfEra + (month <= 2 ? 1 : 0);
  if (year >= 0 && year <= 9999) at = putDigits(out, at, year, 4);
  else at = putNumber(out, putByte(out, at, year < 0 ? MINUS : PLUS), Math.abs(year), 6);
  at = putDigits(out, putByte(out, at, MINUS), month, 2);
  return putDigits(out, putByte(out, at, MINUS), dayOfYear - (((153 * fromMarch + 2) / 5) | 0) + 1, 2);
}

function putClock(out: Buffer, at: number, seconds: number): number {
  const hours = Math.floor(seconds / 3600);
  const rest = (seconds - 3600 * hours) | 0;
  at = hours < 100 ? putDigits(out, at, hours, 2) : putNumber(out, at, hours, 2);
  at = putDigits(out, putByte(out, at, COLON), rest / 60, 2);
  return putDigits(out, putByte(out, at, COLON), rest % 60, 2);
}

/** Three, six or nine digits: the fewest that are exact. */
function putFraction(out: Buffer, at: number, nanos: number): number {
  const whole = nanos | 0;
  const end = putDigits(out, putByte(out, at, POINT), whole, 9);
  return whole % 1e6 === 0 ? end - 6 : whole % 1e3 === 0 ? end - 3 : end;
}

export function putDateTime(
  out: Buffer,
  at: number,
  days: number,
  nanoOfDay: number,
  zoned: boolean,
): number {
  const seconds = Math.floor(nanoOfDay / 1e9);
  at = putClock(out, putByte(out, putDate(out, at, days), T), seconds);
  at = putFraction(out, at, nanoOfDay - seconds * 1e9);
  return zoned ? putByte(out, at, Z) : at;
}

const scratch = Buffer.alloc(MAX_TEXT_BYTES);

export function formatTime(seconds: number, nanos: number): string {
  const end = putClock(scratch, 0, seconds);
  return scratch.toString('latin1', 0, nanos === 0 ? end : putFraction(scratch, end, nanos));
}

export function formatDateTime(days: number, nanoOfDay: number, zoned: boolean): string {
  return scratch.toString('latin1', 0, putDateTime(scratch, 0, days, nanoOfDay, zoned));
}

const DATE = /^(\d{4}|[+-]\d{6,12})-(\d\d)-(\d\d)$/;
const TIME = /^(\d\d):([0-5]\d)(?::([0-5]\d)(?:[.,](\d{1,9})0*)?)?$/;
const DATE_TIME = /^([+-]?\d+-\d\d-\d\d)(?:[T ]([\d:.,]+) ?(Z|([+-])([01]\d|2[0-3])(?::?([0-5]\d))?)?)?$/i;
const MONTH_LENGTHS = [31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31];

/** Days since the epoch, or undefined for text that is not a date of the calendar. */
export function parseDate(text: string): number | undefined {
  const match = DATE.exec(text);
  if (!match) return undefined;
  const [year, month, day] = [Number(match[1]), Number(match[2]), Number(match[3])];
  const leapDay = month === 2 && year % 4 === 0 && (year % 100 !== 0 || year % 400 === 0) ? 1 : 0;
  if (day < 1 || day > (MONTH_LENGTHS[month - 1] ?? 0) + leapDay) return undefined;
  const marchYear = month <= 2 ? year - 1 : year;
  const leapDays = Math.floor(marchYear / 4) - Math.floor(marchYear / 100) + Math.floor(marchYear / 400);
  return marchYear * 365 + leapDays + Math.floor((153 * ((month + 9) % 12) + 2) / 5) + day - 1 - EPOCH_DAY;
}

/** Accepts `24:00:00`, which databases store. */
export function parseTime(text: string): Moment | undefined {
  const match = TIME.exec(text);
  if (!match) return undefined;
  const seconds = Number(match[1]) * 3600 + Number(match[2]) * 60 + Number(match[3] ?? 0);
  const nanos = match[4] ? Number(match[4].padEnd(9, '0')) : 0;
  return seconds + Math.sign(nanos) > SECONDS_PER_DAY ? undefined : { seconds, nanos };
}

/** `seconds` count from the start of day `days`, in UTC if the text has an offset. */
export function parseDateTime(text: string): (Moment & { days: number; zoned: boolean }) | undefined {
  const match = DATE_TIME.exec(text);
  if (!match) return undefined;
  const days = parseDate(match[1]!);
  const time = parseTime(match[2] ?? '00:00');
  if (days === undefined || !time) return undefined;
  const offset = (Number(match[5] ?? 0) * 3600 + Number(match[6] ?? 0) * 60) * (match[4] === '-' ? -1 : 1);
  return { days, seconds: time.seconds - offset, nanos: time.nanos, zoned: match[3] !== undefined };
}
