import { fromBase64, isBytes, isListType, isText, type Row, valueType } from '@quarrykit/io-core';
import { DataType, type Field, Type } from 'apache-arrow';
import { jsonText } from '../write/values.js';
import { parseNumbersAsText } from './exact-numbers.js';
import type { Parsed } from './parse.js';

/** The same value, but with its numbers as they are spelled in the file. It costs a second parse. */
type Spelled = () => unknown;

type Types = Iterable<[name: string, type: DataType]>;

function fieldTypes(fields: readonly Field[]): [string, DataType][] {
  return fields.map(({ name, type }) => [name, type as DataType]);
}

/** Undoes, in place, what JSON does to the values of declared columns. What does not fit is left for Arrow to report. */
export function restoreDeclared({ rows, texts }: Parsed, types: Types): void {
  rows.forEach((row, i) => {
    let spelled: unknown;
    restoreFields(row, types, () => (spelled ??= parseNumbersAsText(texts[i]!)));
  });
}

function restoreFields(object: Row, types: Types, spelled: Spelled): Row {
  for (const [name, type] of types) {
    if (Object.hasOwn(object, name))
      object[name] = restore(object[name], type, () => (spelled() as Row)[name]);
  }
  return object;
}

function restore(value: unknown, type: DataType, spelled: Spelled): unknown {
  if (value === null) return null;
  const { typeId } = type;
  if (DataType.isDictionary(type)) return restore(value, valueType(type), spelled);
  if (typeof value === 'string') return isBytes(type) ? fromBase64(value) : value;
  if (isText(type)) return typeof value === 'number' ? spelled() : jsonText(value);
  if (typeof value === 'number') return typeId === Type.Decimal ? spelled() : value;
  if (typeof value === 'bigint') return typeId === Type.Float ? Number(value) : value;
  if (typeof value !== 'object') return value;
  const [child] = fieldTypes((type.children as Field[] | null) ?? []);
  if (Array.isArray(value)) {
    if (!isListType(type)) return value;
    return value.map((item, i) => restore(item, child![1], () => (spelled() as unknown[])[i]));
  }
  if (typeId === Type.Struct) return restoreFields(value as Row, fieldTypes(type.children), spelled);
  if (typeId !== Type.Map) return value;
  const [keyType, itemType] = fieldTypes(child![1].children).map(([, part]) => part);
  return new Map(
    Object.entries(value).map(([key, item]) => [
      restoreKey(key, keyType!),
      restore(item, itemType!, () => (spelled() as Row)[key]),
    ]),
  );
}

function restoreKey(key: string, type: DataType): unknown {
  if (type.typeId === Type.Bool && (key === 'true' || key === 'false')) return key === 'true';
  if (type.typeId === Type.Float && /\d/.test(key) && !Number.isNaN(Number(key))) return Number(key);
  return restore(key, type, () => key);
}
