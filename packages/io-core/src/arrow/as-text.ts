/** Columns as the bytes of their text, with no string or `Date` in between. */
import { type Data, type Date_, DateUnit, type Timestamp, Type } from 'apache-arrow';
import { MILLIS_PER_DAY } from './dates.js';
import { holds } from './holds.js';
import { MAX_TEXT_BYTES, putDate, putDateTime } from './iso-8601.js';
import { readIntegers } from './numbers.js';
import { checkSpanSize, isText, type Spans, spansOf } from './spans.js';
import { farText, instantsOf, LAST_DATE } from './temporal.js';

/** `put` writes a value, and gives where it ends. */
function spelled(length: number, put: (bytes: Buffer, at: number, index: number) => number): Spans {
  const bytes = Buffer.allocUnsafe(length * MAX_TEXT_BYTES);
  const offsets = new Int32Array(length + 1);
  for (let i = 0; i < length; i++) offsets[i + 1] = checkSpanSize(put(bytes, offsets[i]!, i));
  // What follows the last value was never written, and holds whatever the memory did.
  return { offsets, bytes: bytes.subarray(0, offsets[length]) };
}

function spellDates(data: Data<Date_>): Spans {
  const perDay = data.type.unit === DateUnit.DAY ? 1 : MILLIS_PER_DAY;
  const ticks = readIntegers(data);
  return spelled(data.length, (bytes, at, i) => putDate(bytes, at, Math.floor(Number(ticks[i]) / perDay)));
}

function spellTimestamps(data: Data<Timestamp>): Spans {
  const { millis, nanos } = instantsOf(data);
  const zoned = Boolean(data.type.timezone);
  return spelled(data.length, (bytes, at, i) => {
    if (Math.abs(millis[i]!) > LAST_DATE) return at + bytes.write(farText(data.values[i]!, data.type), at);
    const days = Math.floor(millis[i]! / MILLIS_PER_DAY);
    return putDateTime(bytes, at, days, (millis[i]! - days * MILLIS_PER_DAY) * 1e6 + nanos[i]!, zoned);
  });
}

/**
 * The bytes of a text column in any layout, or the ISO 8601 text of dates or timestamps. Undefined for other types.
 * A null may have bytes too.
 */
export function textSpansOf(data: Data): Spans | undefined {
  if (holds<Date_>(data, Type.Date)) return spellDates(data);
  if (holds<Timestamp>(data, Type.Timestamp)) return spellTimestamps(data);
  return isText(data.type) ? spansOf(data) : undefined;
}
