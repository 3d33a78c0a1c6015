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

const TWO_DIGITS = Array.from({ length: 100 }, (_, n) => String(n).padStart(2, '0'));

export function formatDate(days: number): string {
  const era = Math.floor((days + EPOCH_DAY) / DAYS_PER_ERA);
  const day = (days + EPOCH_DAY - era * DAYS_PER_ERA) | 0;
  const yearOfEra = ((day - ((day / 1460) | 0) + ((day / 36_524) | 0) - ((day / 146_096) | 0)) / 365) | 0;
  const dayOfYear = day - (365 * yearOfEra + (yearOfEra >> 2) - ((yearOfEra / 100) | 0));
  const fromMarch = ((5 * dayOfYear + 2) / 153) | 0;
  const month = fromMarch < 10 ? fromMarch + 3 : fromMarch - 9;
  const year = era * 400 + yearOfEra + (month <= 2 ? 1 : 0);
  const yearText =
    year >= 0 && year <= 9999
      ? String(year).padStart(4, '0')
      : (year < 0 ? '-' : '+') + String(Math.abs(year)).padStart(6, '0');
  return `${yearText}-${TWO_DIGITS[month]!}-${TWO_DIGITS[dayOfYear - (((153 * fromMarch + 2) / 5) | 0) + 1]!}`;
}

function formatClock(seconds: number): string {
  return `${TWO_DIGITS[(seconds / 3600) | 0] ?? String(Math.floor(seconds / 3600))}:${TWO_DIGITS[((seconds / 60) | 0) % 60]!}:${TWO_DIGITS[seconds % 60]!}`;
}

/** Three, six or nine digits: the fewest that are exact. */
function formatFraction(nanos: number): string {
  const digits = nanos % 1e6 === 0 ? 3 : nanos % 1e3 === 0 ? 6 : 9;
  return `.${String(1e9 + nanos).slice(1, 1 + digits)}`;
}

export function formatTime(seconds: number, nanos: number): string {
  return formatClock(seconds) + (nanos === 0 ? '' : formatFraction(nanos));
}

export function formatDateTime(days: number, secondOfDay: number, nanos: number, zoned: boolean): string {
  return `${formatDate(days)}T${formatClock(secondOfDay)}${formatFraction(nanos)}${zoned ? 'Z' : ''}`;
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
