/** Which DuckDB type holds each Arrow type. */
import { QuarrykitError } from '@quarrykit/objectstore';
import * as arrow from 'apache-arrow';
import { DataType, Field, Schema, TimeUnit, Type } from 'apache-arrow';
import { quoted } from './session.js';

/** The types whose values DuckDB and Arrow lay out alike, by DuckDB's name. */
export const fixedTypes = new Map<string, DataType>([
  ['TINYINT', new arrow.Int8()],
  ['SMALLINT', new arrow.Int16()],
  ['INTEGER', new arrow.Int32()],
  ['BIGINT', new arrow.Int64()],
  ['UTINYINT', new arrow.Uint8()],
  ['USMALLINT', new arrow.Uint16()],
  ['UINTEGER', new arrow.Uint32()],
  ['UBIGINT', new arrow.Uint64()],
  ['FLOAT', new arrow.Float32()],
  ['DOUBLE', new arrow.Float64()],
  ['DATE', new arrow.DateDay()],
  ['TIME', new arrow.TimeMicrosecond()],
  ['TIME_NS', new arrow.TimeNanosecond()],
  ['TIMESTAMP_S', new arrow.TimestampSecond()],
  ['TIMESTAMP_MS', new arrow.TimestampMillisecond()],
  ['TIMESTAMP', new arrow.TimestampMicrosecond()],
  ['TIMESTAMP_NS', new arrow.TimestampNanosecond()],
  ['TIMESTAMP WITH TIME ZONE', new arrow.TimestampMicrosecond('UTC')],
]);

const nameOf = (type: DataType): string => (type as { toString(): string }).toString();

const fixedNames = new Map([...fixedTypes].map(([name, type]) => [nameOf(type), name]));

/** The bytes that DuckDB gives a decimal of this precision. */
export const decimalBytes = (precision: number): number =>
  precision <= 4 ? 2 : precision <= 9 ? 4 : precision <= 18 ? 8 : 16;

export const fieldsOf = (type: DataType): Field<DataType>[] => type.children as Field<DataType>[];

export const listOf = (item: DataType): DataType => new arrow.List(new Field('item', item, true));

export function mapOf(key: DataType, value: DataType): DataType {
  const entry = new arrow.Struct([new Field('key', key, false), new Field('value', value, true)]);
  return new arrow.Map_(new Field('entries', entry as arrow.Map_['childType'], false));
}

function refusal(column: string, what: string): QuarrykitError {
  const message = `DuckDB cannot hold the column "${column}": it has ${what}. Leave it out with \`columns\`, or declare another type.`;
  return new QuarrykitError('UNSUPPORTED_TYPE', message);
}

function heldFields(fields: readonly Field<DataType>[], column?: string): Field<DataType>[] {
  const names = new Set<string>();
  return fields.map(({ name, type }) => {
    if (name === '') throw refusal(column ?? name, 'an empty name');
    if (names.size === names.add(name.replace(/[A-Z]/g, (letter) => letter.toLowerCase())).size)
      throw refusal(column ?? name, `a name, "${name}", that differs from another only in letter case`);
    return new Field(name, heldAs(type, column ?? name), true);
  });
}

function heldAs(type: DataType, column: string): DataType {
  const inner = (fields: Field<DataType>[]): DataType[] => fields.map((it) => heldAs(it.type, column));
  const is = (...ids: Type[]): boolean => ids.includes(type.typeId);
  if (is(Type.Null, Type.Utf8, Type.LargeUtf8, Type.Utf8View)) return new arrow.Utf8();
  if (is(Type.Binary, Type.LargeBinary, Type.BinaryView, Type.FixedSizeBinary)) return new arrow.Binary();
  if (is(Type.List, Type.LargeList, Type.FixedSizeList)) return listOf(inner(fieldsOf(type))[0]!);
  if (is(Type.Map)) return mapOf(...(inner(fieldsOf(fieldsOf(type)[0]!.type)) as [DataType, DataType]));
  if (is(Type.Struct)) {
    if (fieldsOf(type).length === 0) throw refusal(column, 'an object that never has a key');
    return new arrow.Struct(heldFields(fieldsOf(type), column));
  }
  if (is(Type.Date)) return new arrow.DateDay();
  if (is(Type.Duration)) return new arrow.Int64();
  if (is(Type.Interval)) return new arrow.IntervalMonthDayNano();
  if (is(Type.Bool, Type.Int)) return type;
  if (DataType.isDictionary(type)) return heldAs(type.dictionary as DataType, column);
  if (DataType.isFloat(type)) return type.precision === arrow.Precision.HALF ? new arrow.Float32() : type;
  if (DataType.isTime(type)) return type.unit === TimeUnit.NANOSECOND ? type : new arrow.TimeMicrosecond();
  if (DataType.isTimestamp(type)) {
    if (type.timezone) return new arrow.TimestampMicrosecond('UTC');
    return type.unit === TimeUnit.NANOSECOND ? type : new arrow.TimestampMicrosecond();
  }
  if (!DataType.isDecimal(type) || type.scale > 38) throw refusal(column, `the type ${nameOf(type)}`);
  const scale = Math.max(type.scale, 0);
  return new arrow.Decimal(scale, Math.min(Math.max(type.precision - type.scale, 0) + scale, 38), 128);
}

/** The schema that DuckDB keeps these columns in. Casting to it refuses any value that would change. */
export function heldSchema({ fields }: Schema): Schema {
  return new Schema(heldFields(fields as Field<DataType>[]));
}

export function sqlColumns(fields: readonly Field<DataType>[]): string {
  return fields.map(({ name, type }) => `${quoted(name)} ${sqlType(type)}`).join(', ');
}

/** DuckDB's name for a type of `heldSchema`. */
function sqlType(type: DataType): string {
  const inner = (of: DataType): string[] => fieldsOf(of).map((field) => sqlType(field.type));
  if (type.typeId === Type.List) return `${inner(type)[0]!}[]`;
  if (type.typeId === Type.Map) return `MAP(${inner(fieldsOf(type)[0]!.type).join(', ')})`;
  if (type.typeId === Type.Struct) return `STRUCT(${sqlColumns(fieldsOf(type))})`;
  if (type.typeId === Type.Utf8) return 'VARCHAR';
  if (type.typeId === Type.Binary) return 'BLOB';
  if (type.typeId === Type.Bool) return 'BOOLEAN';
  if (type.typeId === Type.Interval) return 'INTERVAL';
  return DataType.isDecimal(type)
    ? `DECIMAL(${type.precision},${type.scale})`
    : fixedNames.get(nameOf(type))!;
}
