import { isQuarrykitError, QuarrykitError } from '@quarrykit/objectstore';
import { DataType, Field, Schema, Struct, Table, tableFromIPC, tableToIPC, type TypeMap } from 'apache-arrow';
import { type DeclaredSchema, isWholeSchema, sameSchema, typeName, unifySchemas } from './arrow/index.js';

function signatureOf(type: DataType): unknown {
  if (DataType.isDictionary(type)) return signatureOf(valueType(type));
  const children = (type.children as Field<DataType>[] | null) ?? [];
  if (DataType.isStruct(type)) return children.map((child) => [child.name, signatureOf(child.type)]);
  return children.length > 0
    ? [type.typeId, ...children.map((child) => signatureOf(child.type))]
    : typeName(type);
}

/** Whether two types give the same rows. Nullability, encoding and a list's item name do not matter. */
function sameValues(a: DataType, b: DataType): boolean {
  return a === b || JSON.stringify(signatureOf(a)) === JSON.stringify(signatureOf(b));
}

/** Whether files with these schemas read as one table. */
export function sameColumns(a: Schema, b: Schema): boolean {
  return a === b || sameValues(new Struct(a.fields), new Struct(b.fields));
}

/** Runs a conversion, and says `where` it was if it fails. */
export function locating<T>(where: () => string, convert: () => T): T {
  try {
    return convert();
  } catch (cause) {
    if (!isQuarrykitError(cause)) throw cause;
    throw new QuarrykitError(cause.code, `${where()}: ${cause.message}`, { cause });
  }
}

/** `known` itself where it already covers `next`. */
export function widen(known: Schema | undefined, next: Schema, where: () => string): Schema {
  return known && !sameSchema(known, next)
    ? locating(where, () => unifySchemas(known, next))
    : (known ?? next);
}

export function fieldOf(schema: Schema, name: string): Field<DataType> | undefined {
  return (schema as Schema<TypeMap>).fields.find((field) => field.name === name);
}

export function declaredFields(declared: DeclaredSchema = {}): Field[] {
  if (isWholeSchema(declared)) return declared.fields;
  return Object.entries(declared).map(([name, type]) => new Field(name, type, true));
}

/** A schema with the declared types in place of its own. Declared columns that it lacks come last. */
export function withDeclared(schema: Schema, declared: DeclaredSchema | undefined): Schema {
  if (!declared) return schema;
  if (isWholeSchema(declared)) return declared;
  const fields = new Map([...schema.fields, ...declaredFields(declared)].map((field) => [field.name, field]));
  return new Schema([...fields.values()], schema.metadata);
}

/** An Arrow IPC stream with no rows, in base64. */
export function serializeSchema(schema: Schema): string {
  return Buffer.from(tableToIPC(new Table(schema))).toString('base64');
}

export function parseSchema(text: string): Schema {
  return tableFromIPC(Buffer.from(text, 'base64')).schema;
}

/** The type of a column's values, looking through dictionary encoding. */
export function valueType(type: DataType): DataType {
  return DataType.isDictionary(type) ? (type.dictionary as DataType) : type;
}

/** `schema`, but with a dictionary wherever `own` has one of the same values. */
export function keepingDictionaries(schema: Schema, own: Schema): Schema {
  const types = new Map((own as Schema<TypeMap>).fields.map(({ name, type }) => [name, type]));
  const fields = (schema as Schema<TypeMap>).fields.map((field) => {
    const type = types.get(field.name);
    return type && sameValues(type, field.type) ? field.clone({ type }) : field;
  });
  return new Schema(fields);
}
