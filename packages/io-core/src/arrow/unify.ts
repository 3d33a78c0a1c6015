import { QuarrykitError } from '@quarrykit/objectstore';
import * as arrow from 'apache-arrow';
import { DataType, Field, Schema, Type } from 'apache-arrow';
import { isListType, type MapEntry } from './build-column.js';
import { typeName } from './misfit.js';
import { MAX_COLUMNS } from './objects.js';
import { hasSpans, isBytes, isText } from './spans.js';

type Fields = readonly Field<DataType>[];

export function fieldsOf(type: DataType): Fields {
  return DataType.isDictionary(type) ? [] : ((type.children as Fields | null) ?? []);
}

/** Equal in all but metadata and dictionary ids. */
export function sameType(a: DataType, b: DataType): boolean {
  if (a === b) return true;
  if (a.typeId !== b.typeId) return false;
  if (DataType.isDictionary(a) && DataType.isDictionary(b)) {
    return sameType(a.indices, b.indices) && sameType(a.dictionary as DataType, b.dictionary as DataType);
  }
  if (DataType.isDecimal(a) && DataType.isDecimal(b) && a.bitWidth !== b.bitWidth) return false;
  if (DataType.isFixedSizeList(a) && DataType.isFixedSizeList(b) && a.listSize !== b.listSize) return false;
  return fieldsOf(a).length > 0 ? sameFields(fieldsOf(a), fieldsOf(b)) : typeName(a) === typeName(b);
}

function sameFields(a: Fields, b: Fields): boolean {
  return (
    a.length === b.length &&
    a.every(
      ({ name, nullable, type }, i) =>
        name === b[i]!.name && nullable === b[i]!.nullable && sameType(type, b[i]!.type),
    )
  );
}

/** Whether two schemas have the same columns, in the same order, with the same types and nullability. */
export function sameSchema(a: Schema, b: Schema): boolean {
  return a === b || sameFields(a.fields, b.fields);
}

/**
 * The narrowest schema for the rows of both: the columns of `a`, then those that only `b` has. It is `a` itself
 * when that is wide enough. Throws `SCHEMA_MISMATCH`, naming the column, where two types have nothing in common.
 */
export function unifySchemas(a: Schema, b: Schema): Schema {
  if (a === b) return a;
  const fields = unifyFields(a.fields, b.fields, '');
  // Schema metadata, such as pandas's, describes the columns as they were, so it is not carried over.
  return sameFields(fields, a.fields) ? a : new Schema(fields);
}

function unifyFields(a: Fields, b: Fields, prefix: string): Field<DataType>[] {
  const others = new Map(b.map((field) => [field.name, field]));
  const fields = a.map((field) => {
    const other = others.get(field.name);
    others.delete(field.name);
    return other ? unifyField(field, other, prefix + field.name) : field.clone({ nullable: true });
  });
  for (const field of others.values()) fields.push(field.clone({ nullable: true }));
  if (fields.length <= Math.max(MAX_COLUMNS, a.length, b.length)) return fields;
  throw new QuarrykitError(
    'LIMIT_EXCEEDED',
    `There are over ${MAX_COLUMNS} different keys${prefix && ` in ${JSON.stringify(prefix.slice(0, -1))}`}. If the keys are data, put them in a column declared as a Map in \`schema\`.`,
  );
}

function unifyField(a: Field<DataType>, b: Field<DataType>, path: string): Field<DataType> {
  const type = unifyTypes(a.type, b.type, path);
  if (!type) {
    throw new QuarrykitError(
      'SCHEMA_MISMATCH',
      `Column ${JSON.stringify(path)} is ${typeName(a.type)} in some rows and ${typeName(b.type)} in later ones. A column holds one type: convert its values to one, or declare it in \`schema\`.`,
    );
  }
  // Metadata may name an extension type, which holds only for the storage type that it came with.
  const metadata = [a, b].find((field) => field.type === type)?.metadata;
  return new Field(a.name, type, a.nullable || b.nullable, metadata);
}

function unifyTypes(a: DataType, b: DataType, path: string): DataType | undefined {
  if (b.typeId === Type.Null || sameType(a, b)) return a;
  if (a.typeId === Type.Null) return b;
  if (DataType.isDictionary(a)) return unifyTypes(a.dictionary as DataType, b, path);
  if (DataType.isDictionary(b)) return unifyTypes(a, b.dictionary as DataType, path);
  if (isText(a) && isText(b)) return a;
  if (isBytes(a) && isBytes(b)) return [a, b].find(hasSpans) ?? new arrow.Binary();
  if (isListType(a) && isListType(b)) return unifyLists(a, b, path);
  if (DataType.isStruct(a) && DataType.isStruct(b)) {
    return new arrow.Struct(unifyFields(a.children, b.children, `${path}.`));
  }
  if (DataType.isMap(a) && DataType.isMap(b)) {
    const [own, other] = [fieldsOf(a.children[0]!.type), fieldsOf(b.children[0]!.type)];
    const entry = own.map((field, i) => unifyField(field, other[i]!, `${path}.${field.name}`));
    return new arrow.Map_(
      new Field(a.children[0]!.name, new arrow.Struct<arrow.TypeMap>(entry) as MapEntry, false),
    );
  }
  return unifyNumbers(a, b) ?? unifyUnits(a, b);
}

function unifyLists(a: DataType, b: DataType, path: string): DataType {
  const item = unifyField(fieldsOf(a)[0]!, fieldsOf(b)[0]!, `${path}[]`);
  if (DataType.isFixedSizeList(a) && DataType.isFixedSizeList(b) && a.listSize === b.listSize) {
    return new arrow.FixedSizeList(a.listSize, item);
  }
  return a.typeId === Type.LargeList ? new arrow.LargeList(item) : new arrow.List(item);
}

/** No type holds every Int64 and also every Uint64 or Float64. There, a cast refuses the values that would change. */
function unifyNumbers(a: DataType, b: DataType): DataType | undefined {
  if (DataType.isInt(a) && DataType.isInt(b)) {
    if (a.isSigned === b.isSigned) return a.bitWidth >= b.bitWidth ? a : b;
    const [signed, unsigned] = a.isSigned ? [a, b] : [b, a];
    if (unsigned.bitWidth === 64) return unsigned;
    return signed.bitWidth > unsigned.bitWidth ? signed : new arrow.Int(true, (unsigned.bitWidth * 2) as 64);
  }
  if (DataType.isFloat(a) && DataType.isFloat(b)) return a.precision >= b.precision ? a : b;
  if ([a, b].every(({ typeId }) => typeId === Type.Int || typeId === Type.Float)) return new arrow.Float64();
  const [x, y] = [asDecimal(a), asDecimal(b)];
  if (!x || !y) return undefined;
  const scale = Math.max(x.scale, y.scale);
  const precision = Math.max(x.precision - x.scale, y.precision - y.scale) + scale;
  if (precision > 76) return undefined;
  return new arrow.Decimal(scale, precision, Math.max(x.bitWidth, y.bitWidth, precision > 38 ? 256 : 128));
}

function asDecimal(type: DataType): arrow.Decimal | undefined {
  if (DataType.isInt(type)) return new arrow.Decimal(0, String(2 ** type.bitWidth).length);
  return DataType.isDecimal(type) ? type : undefined;
}

function unifyUnits(a: DataType, b: DataType): DataType | undefined {
  if (DataType.isTimestamp(a) && DataType.isTimestamp(b)) {
    if (Boolean(a.timezone) !== Boolean(b.timezone)) return undefined;
    return new arrow.Timestamp(
      a.unit > b.unit ? a.unit : b.unit,
      !a.timezone || a.timezone === b.timezone ? a.timezone : 'UTC',
    );
  }
  if (a.typeId !== b.typeId || !hasUnit(a) || !hasUnit(b)) return undefined;
  return a.unit >= b.unit ? a : b;
}

function hasUnit(type: DataType): type is DataType & { unit: number } {
  return [Type.Date, Type.Time, Type.Duration].includes(type.typeId);
}
