import { messageOf, QuarrykitError } from '@quarrykit/objectstore';
import {
  DataType,
  Field,
  type RecordBatch,
  Schema,
  Table,
  tableFromIPC,
  tableToIPC,
  type TypeMap,
} from 'apache-arrow';
import { castBatch, type DeclaredSchema, unifySchemas } from './arrow/index.js';

function signatureOf(fields: readonly Field[], withNullability: boolean): unknown[] {
  return fields.map(({ name, type, nullable }: Field<DataType>) => {
    const children = type.children as Field[] | null;
    const isList = DataType.isList(type) || DataType.isFixedSizeList(type) || DataType.isMap(type);
    // Writers disagree on what to call a list's child, and nothing depends on it.
    const inner = children?.map((child) => (isList ? child.clone({ name: '' }) : child)) ?? [];
    return [name, typeName(type), withNullability && nullable, signatureOf(inner, withNullability)];
  });
}

export function typeName(type: DataType): string {
  return (type as { toString(): string }).toString();
}

/** Whether two schemas have the same names and types, in the same order. */
export function sameSchema(a: Schema, b: Schema, { nullability = true } = {}): boolean {
  if (a === b) return true;
  const [first, second] = [a, b].map(({ fields }) => JSON.stringify(signatureOf(fields, nullability)));
  return first === second;
}

export function conform(batch: RecordBatch, schema: Schema): RecordBatch {
  return sameSchema(batch.schema, schema) ? batch : castBatch(batch, schema);
}

/** `known` itself where it already covers `next`. An error says `where` the two disagree. */
export function widen(known: Schema | undefined, next: Schema, where: () => string): Schema {
  if (!known || sameSchema(known, next)) return known ?? next;
  try {
    const unified = unifySchemas(known, next);
    return sameSchema(unified, known) ? known : unified;
  } catch (cause) {
    throw new QuarrykitError('SCHEMA_MISMATCH', `${where()}: ${messageOf(cause)}`, { cause });
  }
}

export function fieldOf(schema: Schema, name: string): Field<DataType> | undefined {
  return (schema as Schema<TypeMap>).fields.find((field) => field.name === name);
}

export function isSchema(declared: DeclaredSchema): declared is Schema {
  return Array.isArray(declared.fields);
}

export function declaredFields(declared: DeclaredSchema): Field[] {
  if (isSchema(declared)) return declared.fields;
  return Object.entries(declared).map(([name, type]) => new Field(name, type, true));
}

/** A schema with the declared types in place of its own. Declared columns that it lacks come last. */
export function withDeclared(schema: Schema, declared: DeclaredSchema | undefined): Schema {
  if (!declared) return schema;
  if (isSchema(declared)) return declared;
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
