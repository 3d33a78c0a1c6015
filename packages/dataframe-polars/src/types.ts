/** Which Arrow types Polars takes as they are. Given others, it changes values without a word, or panics. */
import { readColumn } from '@quarrykit/io-core';
import { QuarrykitError } from '@quarrykit/objectstore';
import * as arrow from 'apache-arrow';
import { type Data, DataType, Field, type RecordBatch, Schema, TimeUnit, Type } from 'apache-arrow';

function refusal(column: string, what: string): QuarrykitError {
  const message = `Polars cannot hold the column ${JSON.stringify(column)}: it has ${what}. Leave it out with \`columns\`, or declare another type.`;
  return new QuarrykitError('UNSUPPORTED_TYPE', message);
}

function heldField(field: Field<DataType>, column = field.name): Field {
  return new Field(field.name, heldAs(field.type, column), true);
}

function heldAs(type: DataType, column: string): DataType {
  const inner = (): Field[] => (type.children as Field<DataType>[]).map((field) => heldField(field, column));
  const is = (...ids: Type[]): boolean => ids.includes(type.typeId);
  if (is(Type.Map, Type.Interval, Type.Union)) throw refusal(column, `the type ${Type[type.typeId]}`);
  if (is(Type.List, Type.LargeList, Type.FixedSizeList)) return new arrow.List(inner()[0]!);
  if (is(Type.Struct)) return new arrow.Struct(inner());
  if (is(Type.Utf8View)) return new arrow.Utf8();
  if (is(Type.BinaryView, Type.FixedSizeBinary)) return new arrow.Binary();
  if (is(Type.Date)) return new arrow.DateDay();
  if (DataType.isDictionary(type)) return heldAs(type.dictionary as DataType, column);
  if (DataType.isFloat(type) && type.precision === arrow.Precision.HALF) return new arrow.Float32();
  if (DataType.isDuration(type) && type.unit === TimeUnit.SECOND) return new arrow.Int64();
  if (DataType.isTimestamp(type) && /^[+-]|^Z$/.test(type.timezone ?? ''))
    return new arrow.Timestamp(type.unit, 'UTC');
  if (!DataType.isDecimal(type)) return type;
  if (type.scale > 38) throw refusal(column, 'over 38 decimal places');
  const scale = Math.max(type.scale, 0);
  return new arrow.Decimal(scale, Math.min(Math.max(type.precision - type.scale, 0) + scale, 38), 128);
}

/** The schema that Polars is given. Casting to it refuses any value that would change. */
export function heldSchema({ fields }: Schema): Schema {
  return new Schema((fields as Field<DataType>[]).map((field) => heldField(field)));
}

export function hasTimes(type: DataType): boolean {
  return (
    type.typeId === Type.Time ||
    ((type.children as Field<DataType>[] | null) ?? []).some((it) => hasTimes(it.type))
  );
}

/** Databases store `24:00:00`, which Polars turns into null. */
export function checkTimes({ schema, data }: RecordBatch): void {
  const check = (column: Data, name: string): void => {
    if (
      column.typeId === Type.Time &&
      (readColumn(column) as (string | null)[]).some((it) => it && !/^([01]|2[0-3])/.test(it))
    )
      throw refusal(name, 'a time outside the day, such as 24:00:00');
    for (const child of column.children) check(child, name);
  };
  for (const [c, { name }] of schema.fields.entries()) check(data.children[c]!, name);
}
