import { QuarrykitError } from '@quarrykit/objectstore';
import * as arrow from 'apache-arrow';
import { DataType, Field, Schema, Type } from 'apache-arrow';
import { isListType, type MapEntry } from '../arrow/build-column.js';
import { type DeclaredSchema, isWholeSchema } from '../arrow/index.js';
import { unsupported } from '../arrow/read-column.js';
import { hasSpans, isText } from '../arrow/spans.js';
import { fieldsOf } from '../arrow/unify.js';
import { valueType } from '../schemas.js';

/** A type as plain JSON, such as `'int64'`, `'decimal(12,2)'`, `'timestamp(us,UTC)'` or `{ list: 'string' }`. */
export type ColumnType =
  | string
  | { readonly list: ColumnType }
  | { readonly struct: readonly Column[] }
  | { readonly map: readonly [key: ColumnType, value: ColumnType] };

export interface Column {
  readonly name: string;
  readonly type: ColumnType;
}

/** A literal's columns, an Arrow schema, or types by name. */
export type DeclaredColumns = readonly Column[] | Schema | Readonly<Record<string, ColumnType | DataType>>;

/** By Arrow's `TimeUnit`. */
const UNITS = ['s', 'ms', 'us', 'ns'];

function columnTypeOf(given: DataType): ColumnType {
  const type = valueType(given);
  if (isText(type)) return 'string';
  if (hasSpans(type) || type.typeId === Type.FixedSizeBinary) return 'binary';
  if (DataType.isDecimal(type)) return `decimal(${type.precision},${type.scale})`;
  if (DataType.isTimestamp(type))
    return `timestamp(${UNITS[type.unit]!}${type.timezone ? `,${type.timezone}` : ''})`;
  if (DataType.isTime(type)) return `time(${UNITS[type.unit]!})`;
  if (DataType.isDuration(type)) return `duration(${UNITS[type.unit]!})`;
  if (DataType.isInt(type)) return `${type.isSigned ? '' : 'u'}int${type.bitWidth}`;
  if (DataType.isFloat(type)) return `float${16 << type.precision}`;
  if (isListType(type)) return { list: columnTypeOf(fieldsOf(type)[0]!.type) };
  if (type.typeId === Type.Struct) return { struct: columnsOf(new Schema([...fieldsOf(type)])) };
  if (type.typeId === Type.Map) {
    const [key, value] = fieldsOf(fieldsOf(type)[0]!.type).map((part) => columnTypeOf(part.type));
    return { map: [key!, value!] };
  }
  if ([Type.Null, Type.Bool, Type.Date, Type.Interval].includes(type.typeId))
    return Type[type.typeId].toLowerCase();
  throw unsupported(type);
}

const plainTypes = new Map<string, new () => DataType>([
  ...(['Null', 'Bool', 'Binary', 'Float16', 'Float32', 'Float64'] as const).map(named),
  ...(['Int8', 'Int16', 'Int32', 'Int64', 'Uint8', 'Uint16', 'Uint32', 'Uint64'] as const).map(named),
  ['string', arrow.Utf8],
  ['date', arrow.DateDay],
  ['interval', arrow.IntervalMonthDayNano],
]);

function named(name: keyof typeof arrow): [string, new () => DataType] {
  return [name.toLowerCase(), arrow[name] as new () => DataType];
}

function parseType(text: string): DataType | undefined {
  const Plain = plainTypes.get(text);
  if (Plain) return new Plain();
  const [, precision, scale] = (/^decimal\((\d+), ?(-?\d+)\)$/.exec(text) ?? []).map(Number);
  if (precision && precision <= 76) return new arrow.Decimal(scale!, precision, precision > 38 ? 256 : 128);
  const [, kind, unitName = '', zone] = /^(\w+)\((s|ms|us|ns)(?:, ?(.+))?\)$/.exec(text) ?? [];
  const { SECOND, MILLISECOND, MICROSECOND, NANOSECOND } = arrow.TimeUnit;
  const unit = [SECOND, MILLISECOND, MICROSECOND, NANOSECOND][UNITS.indexOf(unitName)]!;
  if (kind === 'timestamp') return new arrow.Timestamp(unit, zone);
  if (kind === 'time') return new arrow.Time(unit, unit < MICROSECOND ? 32 : 64);
  return kind === 'duration' ? new arrow.Duration(unit) : undefined;
}

function arrowTypeOf(type: ColumnType, column: string): DataType {
  const of = (inner: ColumnType): DataType => arrowTypeOf(inner, column);
  const { list, struct, map } = Object(type) as { list?: ColumnType; struct?: Column[]; map?: ColumnType[] };
  if (list) return new arrow.List(new Field('item', of(list), true));
  if (struct) return new arrow.Struct(schemaOf(struct).fields);
  if (map) {
    const parts = [new Field('key', of(map[0]!), false), new Field('value', of(map[1]!), true)];
    const entry = new arrow.Struct<arrow.TypeMap>(parts) as MapEntry;
    return new arrow.Map_(new Field('entries', entry, false));
  }
  const parsed = typeof type === 'string' ? parseType(type) : undefined;
  if (parsed) return parsed;
  throw new QuarrykitError(
    'INVALID_OPTION',
    `The column "${column}" is declared as ${JSON.stringify(type)}, which is not a type. Give an Arrow type, or one such as string, bool, int64, float64, date, decimal(12,2) or timestamp(us,UTC).`,
  );
}

export function schemaOf(columns: readonly Column[]): Schema {
  return new Schema(columns.map(({ name, type }) => new Field(name, arrowTypeOf(type, name), true)));
}

/** Columns as plain JSON. Layouts that hold the same values, such as a dictionary and its text, are one type. */
export function columnsOf(declared: DeclaredColumns): Column[] {
  let entries: [string, ColumnType | DataType][];
  if (Array.isArray(declared)) entries = (declared as Column[]).map(({ name, type }) => [name, type]);
  else if (isWholeSchema(declared as DeclaredSchema))
    entries = (declared as Schema<arrow.TypeMap>).fields.map(({ name, type }) => [name, type]);
  else entries = Object.entries(declared) as typeof entries;
  return entries.map(([name, type]) => ({
    name,
    type: columnTypeOf('typeId' in Object(type) ? (type as DataType) : arrowTypeOf(type as ColumnType, name)),
  }));
}

/** Refuses data that lacks a declared column. */
export function requireColumns(declared: readonly Column[], found: readonly string[], place: string): void {
  const names = new Set(found);
  const missing = declared.find(({ name }) => !names.has(name));
  if (!missing) return;
  throw new QuarrykitError(
    'COLUMN_NOT_FOUND',
    `The declared column "${missing.name}" is not in ${place}, which has ${found.slice(0, 30).join(', ') || 'none'}. Correct the declaration or the data.`,
  );
}
