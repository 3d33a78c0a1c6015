/** Copies DuckDB's vectors into Arrow columns. */
import type {
  DuckDBArrayType,
  DuckDBListType,
  DuckDBMapType,
  DuckDBStructType,
  DuckDBType,
} from '@duckdb/node-api';
import type { Vector } from '@duckdb/node-bindings';
import { batchFromRows, takeRows } from '@quarrykit/io-core';
import { QuarrykitError } from '@quarrykit/objectstore';
import * as arrow from 'apache-arrow';
import { Data, type DataType, Field, Type } from 'apache-arrow';
import type { Native } from './session.js';
import { decimalBytes, fixedTypes, listOf, mapOf } from './types.js';
import { INLINE_BYTES, SLOT_BYTES } from './write-vector.js';

/** One vector, with what every type needs of it. */
class Source {
  readonly bitmap: Uint8Array | undefined;

  constructor(
    readonly native: Native,
    readonly vector: Vector,
    readonly length: number,
  ) {
    const bits = length > 0 && native.bindings.vector_get_validity(vector, Math.ceil(length / 64) * 8);
    this.bitmap = bits ? new Uint8Array(bits) : undefined;
  }

  isValid(i: number): boolean {
    return !this.bitmap || ((this.bitmap[i >> 3]! >> (i & 7)) & 1) === 1;
  }

  /** A copy of the slots, which DuckDB frees with their chunk. */
  slots(size: number): ArrayBuffer {
    if (this.length === 0) return new ArrayBuffer(0);
    return new Uint8Array(this.native.bindings.vector_get_data(this.vector, this.length * size)).buffer;
  }

  column(type: DataType, values?: ArrayBufferView, offsets?: Int32Array, children?: Data[]): Data {
    return new Data(type, 0, this.length, this.bitmap ? -1 : 0, [offsets, values, this.bitmap], children);
  }
}

function readFixed(source: Source, type: DataType): Data {
  const Slots = type.ArrayType as Int32ArrayConstructor;
  const values = new Slots(source.slots(Slots.BYTES_PER_ELEMENT));
  if (type.typeId === Type.Date || type.typeId === Type.Timestamp) {
    const infinity = (type.typeId === Type.Date ? 2 ** 31 - 1 : 2n ** 63n - 1n) as number;
    const has = (end: number): boolean =>
      values.includes(end) && values.some((it, i) => it === end && source.isValid(i));
    if (has(infinity) || has(-infinity))
      throw new QuarrykitError(
        'TYPE_MISMATCH',
        'The result has an infinite date, which Arrow cannot hold. Cast it to VARCHAR.',
      );
  }
  return source.column(type, values);
}

function readSpans(source: Source, type: DataType): Data {
  const slots = source.slots(SLOT_BYTES);
  const [words, inline] = [new Uint32Array(slots), new Uint8Array(slots)];
  const offsets = new Int32Array(source.length + 1);
  for (let i = 0; i < source.length; i++)
    offsets[i + 1] = offsets[i]! + (source.isValid(i) ? words[4 * i]! : 0);
  const bytes = new Uint8Array(offsets[source.length]!);
  for (let i = 0; i < source.length; i++) {
    const start = offsets[i]!;
    const size = offsets[i + 1]! - start;
    if (size <= INLINE_BYTES) {
      for (let at = 0; at < size; at++) bytes[start + at] = inline[i * SLOT_BYTES + 4 + at]!;
    } else bytes.set(source.native.bindings.get_data_from_pointer(slots, i * SLOT_BYTES + 8, size), start);
  }
  return source.column(type, bytes, offsets);
}

function readBooleans(source: Source): Data {
  const bits = new Uint8Array(Math.ceil(source.length / 8));
  new Uint8Array(source.slots(1)).forEach((value, i) => (bits[i >> 3]! |= (value & 1) << (i & 7)));
  return source.column(new arrow.Bool(), bits);
}

function readDecimals(source: Source, precision: number, scale: number): Data {
  const size = decimalBytes(precision);
  const narrow = new Int8Array(source.slots(size));
  const wide = new Int8Array(source.length * 16);
  for (let i = 0; i < source.length; i++) {
    const sign = narrow[(i + 1) * size - 1]! >> 7;
    for (let at = 0; at < 16; at++) wide[i * 16 + at] = at < size ? narrow[i * size + at]! : sign;
  }
  return source.column(new arrow.Decimal(scale, precision, 128), new Uint32Array(wide.buffer));
}

function readIntervals(source: Source): Data {
  const parts = new BigInt64Array(source.slots(16));
  for (let i = 0; i < source.length; i++) {
    const nanoseconds = source.isValid(i) ? parts[2 * i + 1]! * 1000n : 0n;
    if (nanoseconds !== BigInt.asIntN(64, nanoseconds))
      throw new QuarrykitError(
        'TYPE_MISMATCH',
        'The result has an interval too long for Arrow. Cast it to VARCHAR.',
      );
    parts[2 * i + 1] = nanoseconds;
  }
  return source.column(new arrow.IntervalMonthDayNano(), new Int32Array(parts.buffer));
}

/** For the rarer types: through DuckDB's own values. */
function readValues(source: Source, type: DuckDBType): unknown[] {
  if (source.length === 0) return [];
  const vector = source.native.api.DuckDBVector.create(source.vector, source.length, type);
  return Array.from({ length: source.length }, (_, i) => vector.getItem(i));
}

function columnOf(values: readonly unknown[], type: DataType): Data {
  const rows = values.map((value) => ({ value }));
  return batchFromRows(rows, { schema: { value: type } }).data.children[0]!;
}

/** The sum of any integers is a HUGEINT. It stays an integer while it fits one, and then widens. */
function readHugeIntegers(source: Source, type: DuckDBType): Data {
  const values = readValues(source, type) as (bigint | null)[];
  const fit = values.every((value) => value === null || value === BigInt.asIntN(64, value));
  return columnOf(values, fit ? new arrow.Int64() : new arrow.Decimal(0, 38, 128));
}

function structOf(names: readonly string[], children: Data[]): arrow.Struct {
  // The fields of a ROW(…) have no names.
  return new arrow.Struct(children.map(({ type }, c) => new Field(names[c] || `v${c + 1}`, type, true)));
}

function taken(items: Data, indices: number[]): Data {
  if (indices.length === items.length && indices.every((index, i) => index === i)) return items;
  return takeRows(new arrow.RecordBatch({ items }), indices).data.children[0]!;
}

/** Unlike Arrow's, DuckDB's lists may lie among their items in any order. */
function readList(source: Source, type: DuckDBListType | DuckDBMapType): Data {
  const { native, vector, length } = source;
  const entries = new Uint32Array(source.slots(16));
  const offsets = new Int32Array(length + 1);
  const indices: number[] = [];
  for (let i = 0; i < length; i++) {
    if (source.isValid(i))
      for (let at = 0; at < entries[4 * i + 2]!; at++) indices.push(entries[4 * i]! + at);
    offsets[i + 1] = indices.length;
  }
  const child = native.bindings.list_vector_get_child(vector);
  const read = (items: Vector, of: DuckDBType): Data =>
    taken(
      readVector(native, items, of, indices.length && native.bindings.list_vector_get_size(vector)),
      indices,
    );
  if (!('keyType' in type)) {
    const items = read(child, type.valueType);
    return source.column(listOf(items.type), undefined, offsets, [items]);
  }
  const parts = [type.keyType, type.valueType].map((of, c) =>
    read(native.bindings.struct_vector_get_child(child, c), of),
  );
  const map = mapOf(parts[0]!.type, parts[1]!.type);
  const pairs = new Data(map.children[0]!.type as DataType, 0, indices.length, 0, undefined, parts);
  return source.column(map, undefined, offsets, [pairs]);
}

function readArray(source: Source, { valueType, length: size }: DuckDBArrayType): Data {
  const { native, vector, length } = source;
  const items = readVector(native, native.bindings.array_vector_get_child(vector), valueType, length * size);
  const offsets = new Int32Array(length + 1).map((_, i) => i * size);
  return source.column(listOf(items.type), undefined, offsets, [items]);
}

function readStruct(source: Source, { entryNames, entryTypes }: DuckDBStructType): Data {
  const { native, vector, length } = source;
  const children = entryTypes.map((type, c) =>
    readVector(native, native.bindings.struct_vector_get_child(vector, c), type, length),
  );
  return source.column(structOf(entryNames, children), undefined, undefined, children);
}

/** A type that Arrow lacks, such as UUID or ENUM, is given as DuckDB's text for it. */
export function readVector(native: Native, vector: Vector, type: DuckDBType, length: number): Data {
  const { DuckDBTypeId: Id } = native.api;
  const source = new Source(native, vector, length);
  switch (type.typeId) {
    case Id.BOOLEAN:
      return readBooleans(source);
    case Id.VARCHAR:
      return readSpans(source, new arrow.Utf8());
    case Id.BLOB:
      return readSpans(source, new arrow.Binary());
    case Id.DECIMAL:
      return readDecimals(source, type.width, type.scale);
    case Id.INTERVAL:
      return readIntervals(source);
    case Id.HUGEINT:
    case Id.UHUGEINT:
      return readHugeIntegers(source, type);
    case Id.LIST:
    case Id.MAP:
      return readList(source, type);
    case Id.ARRAY:
      return readArray(source, type);
    case Id.STRUCT:
      return readStruct(source, type);
    default: {
      const fixed = fixedTypes.get(type.toString());
      if (fixed) return readFixed(source, fixed);
      const texts = readValues(source, type).map((value) =>
        (value as { toString(): string } | null)?.toString(),
      );
      return columnOf(texts, new arrow.Utf8());
    }
  }
}
