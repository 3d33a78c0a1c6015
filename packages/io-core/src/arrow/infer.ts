import * as arrow from 'apache-arrow';
import { type DataType, TimeUnit } from 'apache-arrow';
import { nanosecondsOf, originOf } from './dates.js';
import { Misfit, show } from './misfit.js';
import { isRecord } from './objects.js';

type Kind = 'text' | 'numbers' | 'booleans' | 'timestamps' | 'bytes' | 'lists' | 'maps' | 'objects';

export function isList(value: unknown): value is ArrayLike<unknown> {
  return Array.isArray(value) || (ArrayBuffer.isView(value) && !(value instanceof DataView));
}

function kindOf(value: unknown): Kind | undefined {
  if (typeof value === 'string') return 'text';
  if (typeof value === 'number' || typeof value === 'bigint') return 'numbers';
  if (typeof value === 'boolean') return 'booleans';
  if (value instanceof Date) return 'timestamps';
  if (value instanceof Uint8Array) return 'bytes';
  if (isList(value)) return 'lists';
  if (value instanceof Map) return 'maps';
  return isRecord(value) ? 'objects' : undefined;
}

/** The type of a column of scalars, or the kind of a nested one, whose parts are inferred as they are built. */
export function inferType(values: readonly unknown[]): DataType | 'lists' | 'maps' | 'objects' {
  switch (commonKind(values)) {
    case undefined:
      return new arrow.Null();
    case 'text':
      return new arrow.Utf8();
    case 'numbers':
      return numberType(values as (number | bigint | null)[]);
    case 'booleans':
      return new arrow.Bool();
    case 'timestamps':
      return timestampType(values as (Date | null)[]);
    case 'bytes':
      return new arrow.Binary();
    case 'lists':
      return 'lists';
    case 'maps':
      return 'maps';
    case 'objects':
      return 'objects';
  }
}

function commonKind(values: readonly unknown[]): Kind | undefined {
  let common: Kind | undefined;
  for (let i = 0; i < values.length; i++) {
    const value = values[i];
    if (value == null) continue;
    const kind = kindOf(value);
    if (!kind) throw new Misfit(i, `${show(value)} cannot be stored. Convert it to plain data first.`);
    if (kind !== (common ??= kind)) {
      throw new Misfit(
        i,
        `${show(value)} does not go with the ${common} before it. A column holds one type: convert its values to one, or leave it out.`,
      );
    }
  }
  return common;
}

function numberType(values: readonly (number | bigint | null | undefined)[]): DataType {
  let negative = false;
  let min = 0n;
  let max = 0n;
  for (let i = 0; i < values.length; i++) {
    const value = values[i];
    if (typeof value === 'number') {
      if (!Number.isSafeInteger(value) || Object.is(value, -0)) return new arrow.Float64();
      negative ||= value < 0;
    } else if (value != null) {
      if (value < min) min = value;
      if (value > max) max = value;
    }
  }
  if (min >= -(2n ** 63n) && max < 2n ** 63n) return new arrow.Int64();
  return !negative && min === 0n && max < 2n ** 64n ? new arrow.Uint64() : new arrow.Decimal(0, 38);
}

/** Dates that were read from a column keep its unit and zone. Others are in UTC, in the coarsest exact unit. */
function timestampType(values: readonly (Date | null | undefined)[]): DataType {
  let unit = TimeUnit.SECOND;
  let zone: string | null | undefined;
  for (const date of values) {
    if (date == null) continue;
    const origin = originOf(date);
    const nanos = nanosecondsOf(date);
    if (origin && origin.unit > unit) unit = origin.unit;
    if (nanos % 1000 !== 0) unit = TimeUnit.NANOSECOND;
    else if (nanos !== 0 && unit < TimeUnit.MICROSECOND) unit = TimeUnit.MICROSECOND;
    else if (unit === TimeUnit.SECOND && (!origin || date.getTime() % 1000 !== 0))
      unit = TimeUnit.MILLISECOND;
    const own = origin ? (origin.timezone ?? null) : 'UTC';
    zone = zone === undefined || zone === own ? own : 'UTC';
  }
  return new arrow.Timestamp(unit, zone);
}
