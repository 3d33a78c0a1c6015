import type { Settings } from './settings.js';

const pad = (value: number): string => String(value).padStart(2, '0');

function isoDate(year: number, month: number, day: number): string | undefined {
  const text = `${year}-${pad(month)}-${pad(day)}`;
  return new Date(Date.UTC(year, month - 1, day)).toISOString().startsWith(text) ? text : undefined;
}

/** Every day that a date in the reader's locale could mean. */
function readingsOf(date: string, order: Settings['dateOrder']): string[] {
  const [, a, separator, b, c] = /^(\d{4}|\d\d?)([/.-])(\d\d?)\2(\d{4}|\d\d?)$/.exec(date) ?? [];
  const [first, second, third] = [a, b, c].map(Number) as [number, number, number];
  if (a?.length === 4) return [isoDate(first, second, third) ?? []].flat();
  if (c?.length !== 4) return [];
  const readings = { dmy: isoDate(third, second, first), mdy: isoDate(third, first, second) };
  // No locale puts the month first with dots.
  const known = separator === '.' ? 'dmy' : order;
  return [...new Set(known ? [readings[known]] : Object.values(readings))].filter((day) => day !== undefined);
}

function isoTime(time: string): string | undefined {
  const [, hours, minutes, seconds = '00', half] =
    /^([01]?\d|2[0-3])[:.]([0-5]\d)(?:[:.]([0-5]\d))?\s*(?:([ap])\.?m\.?)?$/i.exec(time) ?? [];
  if (!minutes) return undefined;
  const hour = half ? (Number(hours) % 12) + (half.toLowerCase() === 'p' ? 12 : 0) : Number(hours);
  return `${pad(hour)}:${minutes}:${seconds}.000`;
}

/** ISO 8601 with no zone, since the export gives none. A date is never guessed: `warn` hears why it is null. */
export function timestampOf(
  date: string,
  time: string,
  { dateOrder }: Settings,
  warn: (message: string) => void,
): string | null {
  const [day, rival] = readingsOf(date, dateOrder);
  const clock = isoTime(time);
  if (day && clock && !rival) return `${day}T${clock}`;
  warn(
    rival
      ? `The date ${date} could be ${day!} or ${rival}, so measured_at is null. Add --set dateOrder=dmy or mdy.`
      : `"${date} ${time}" is not a date and a time in a known form, so measured_at is null.`,
  );
  return null;
}
