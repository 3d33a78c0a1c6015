import { QuarrykitError } from '@quarrykit/objectstore';
import type * as arrow from 'apache-arrow';
import { type Data, type DataType, Type } from 'apache-arrow';
import { textSpansOf } from './as-text.js';
import { readBinary } from './binary.js';
import { getBit, isAllNull, nullBitmapOf } from './bitmap.js';
import { readDecimals } from './decimals.js';
import { holds } from './holds.js';
import { typeName } from './misfit.js';
import { readFloats, readIntegers } from './numbers.js';
import { objectsFromColumns } from './objects.js';
import { isBytes, isText, offsetsOf } from './spans.js';
import { readIntervals, readTimes, readTimestamps } from './temporal.js';
import { readText } from './text.js';

export function unsupported(type: DataType): QuarrykitError {
  return new QuarrykitError(
    'UNSUPPORTED_TYPE',
    `The Arrow type ${typeName(type)} is not supported. Leave its column out, or store it as a struct.`,
  );
}

/** The values of one column's `Data`, or of a slice of it, as they appear in rows. */
export function readColumn(data: Data): unknown[] {
  if (isAllNull(data)) return new Array<null>(data.length).fill(null);
  if (isText(data.type) || data.typeId === Type.Date) return readText(data, textSpansOf(data)!);
  const values = readSlots(data);
  const nulls = nullBitmapOf(data);
  if (nulls) for (let i = 0; i < values.length; i++) if (!getBit(nulls, data.offset + i)) values[i] = null;
  return values;
}

/** Reads every slot, including whatever lies under a null. */
function readSlots(data: Data): unknown[] {
  if (holds(data, Type.Bool)) return readBooleans(data);
  if (holds(data, Type.Int, Type.Duration)) return readIntegers(data);
  if (holds<arrow.Float>(data, Type.Float)) return readFloats(data);
  if (holds<arrow.Decimal>(data, Type.Decimal)) return readDecimals(data);
  if (holds<arrow.Time>(data, Type.Time)) return readTimes(data);
  if (holds<arrow.Timestamp>(data, Type.Timestamp)) return readTimestamps(data);
  if (holds<arrow.Interval>(data, Type.Interval)) return readIntervals(data);
  if (isBytes(data.type)) return readBinary(data);
  if (holds(data, Type.List, Type.LargeList, Type.FixedSizeList)) return readLists(data);
  if (holds(data, Type.Map)) return readMaps(data);
  if (holds(data, Type.Struct)) return readStructs(data);
  if (holds(data, Type.Dictionary)) return readDictionary(data);
  throw unsupported(data.type);
}

function readBooleans(data: Data): boolean[] {
  const out = new Array<boolean>(data.length);
  for (let i = 0; i < out.length; i++) out[i] = getBit(data.values as Uint8Array, data.offset + i) === 1;
  return out;
}

/** The items of a list or map column, and where each row's start among them, from zero. */
export function itemsOf(data: Data): { items: Data; offsets: Int32Array } {
  const offsets =
    data.typeId === Type.FixedSizeList
      ? new Int32Array(data.length + 1).map((_, i) => i * data.stride)
      : offsetsOf(data).subarray(0, data.length + 1);
  const first = offsets[0]!;
  return {
    items: data.children[0]!.slice(first, offsets[data.length]! - first),
    offsets: first === 0 ? offsets : offsets.map((offset) => offset - first),
  };
}

function readLists(data: Data): unknown[][] {
  const { items, offsets } = itemsOf(data);
  const values = readColumn(items);
  const out = new Array<unknown[]>(data.length);
  for (let i = 0; i < out.length; i++) out[i] = values.slice(offsets[i], offsets[i + 1]);
  return out;
}

function readMaps(data: Data): Map<unknown, unknown>[] {
  const { items, offsets } = itemsOf(data);
  const [keys = [], values = []] = items.children.map(readColumn);
  return Array.from({ length: data.length }, (_, i) => {
    const map = new Map<unknown, unknown>();
    for (let entry = offsets[i]!; entry < offsets[i + 1]!; entry++) map.set(keys[entry], values[entry]);
    return map;
  });
}

export function readStructs(data: Data): Record<string, unknown>[] {
  const names = data.type.children.map((field) => field.name);
  return objectsFromColumns(names, data.children.map(readColumn), data.length);
}

/** Slices share their dictionary, so it is decoded once for all of them. */
const textDictionaries = new WeakMap<arrow.Vector, unknown[]>();

function readDictionary(data: Data): unknown[] {
  const dictionary = data.dictionary!;
  const parts = dictionary.data as readonly Data[];
  const entries =
    textDictionaries.get(dictionary) ??
    (parts.length === 1 ? readColumn(parts[0]!) : parts.flatMap(readColumn));
  if (isText(dictionary.type as DataType)) textDictionaries.set(dictionary, entries);
  const indices = data.values as Int32Array;
  const out = new Array<unknown>(data.length);
  for (let i = 0; i < out.length; i++) out[i] = entries[indices[i]!] ?? null;
  return out;
}
