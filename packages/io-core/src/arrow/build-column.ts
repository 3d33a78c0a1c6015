import * as arrow from 'apache-arrow';
import { Data, DataType, Field, Type } from 'apache-arrow';
import { fillBinary } from './binary.js';
import { newBitmap, setBit, validityOf } from './bitmap.js';
import { dataMaker } from './data-maker.js';
import { fillDecimals } from './decimals.js';
import { inferType, isList } from './infer.js';
import { doesNotFit, Misfit, typeName, undeclaredField, within } from './misfit.js';
import { fillFloats, fillIntegers } from './numbers.js';
import { columnsFromObjects, isRecord } from './objects.js';
import { unsupported } from './read-column.js';
import { checkSpanSize, dataFromSpans, hasSpans, isText, offsetsFor } from './spans.js';
import { fillDates, fillIntervals, fillTimes, fillTimestamps } from './temporal.js';
import { fillByteStrings, fillText } from './text.js';

export type MapEntry = arrow.Map_['childType'];

/** The most lists, maps and structs that may lie inside one another. */
const MAX_DEPTH = 64;
const USUAL_DEPTH = 4;

type Values = readonly unknown[];

interface Setting {
  /** How many lists, maps and structs lie around the values. */
  readonly depth: number;
  /** Whether strings and keys are still UTF-8, with a character for each byte. */
  readonly hasByteStrings: boolean;
}

const TOP: Setting = { depth: 0, hasByteStrings: false };
const inside = (setting: Setting): Setting => ({ ...setting, depth: setting.depth + 1 });

/** Builds a column from values as they appear in rows, inferring its type unless one is given. Throws `Misfit`. */
export function buildColumn(values: Values, declared?: DataType, setting = TOP): Data {
  const { depth } = setting;
  // A value that holds itself twice doubles at each level, and would fill the memory long before the limit.
  if (depth > MAX_DEPTH || (depth === USUAL_DEPTH && !declared)) {
    const index = values.findIndex((value) => isDeeperThan(value, MAX_DEPTH - depth));
    const reason = `values are nested over ${MAX_DEPTH} deep, or contain themselves. Flatten them.`;
    if (index >= 0) throw new Misfit(index, reason, 'LIMIT_EXCEEDED');
  }
  const type = declared ?? inferType(values);
  if (type === 'lists') return buildLists(values, undefined, setting);
  if (type === 'maps') return buildMaps(values, undefined, setting);
  if (type === 'objects') return buildStructs(values, undefined, setting);
  if (isListType(type)) return buildLists(values, type, setting);
  if (DataType.isMap(type)) return buildMaps(values, type, setting);
  if (DataType.isStruct(type)) return buildStructs(values, type, setting);
  if (DataType.isDictionary(type)) return buildDictionary(values, type);
  if (hasSpans(type)) {
    const fill = !isText(type) ? fillBinary : setting.hasByteStrings ? fillByteStrings : fillText;
    return dataFromSpans(type, fill(values, type), validityOf(values));
  }
  const { nullCount, nullBitmap } = validityOf(values);
  if (type.typeId !== Type.Null) {
    return new Data(type, 0, values.length, nullCount, [undefined, fillSlots(values, type), nullBitmap]);
  }
  const present = nullCount < values.length ? values.findIndex((value) => value != null) : -1;
  if (present >= 0) throw doesNotFit(present, values[present], type, 'only nulls');
  return new Data(type, 0, values.length, values.length);
}

function isDeeperThan(value: unknown, levels: number): boolean {
  if (levels < 0) return true;
  if (typeof value !== 'object' || value === null || ArrayBuffer.isView(value)) return false;
  const parts: unknown[] = value instanceof Map ? [...value.values()] : Object.values(value);
  return parts.some((part) => isDeeperThan(part, levels - 1));
}

/** Whether a type is a list, in any layout. */
export function isListType({ typeId }: DataType): boolean {
  return typeId === Type.List || typeId === Type.LargeList || typeId === Type.FixedSizeList;
}

function fillSlots(values: Values, type: DataType): ArrayBufferView {
  if (DataType.isInt(type)) return fillIntegers(values, type, type);
  if (DataType.isFloat(type)) return fillFloats(values, type);
  if (DataType.isDecimal(type)) return fillDecimals(values, type);
  if (DataType.isTimestamp(type)) return fillTimestamps(values, type);
  if (DataType.isDate(type)) return fillDates(values, type);
  if (DataType.isTime(type)) return fillTimes(values, type);
  if (DataType.isInterval(type)) return fillIntervals(values, type);
  if (type.typeId === Type.Duration) return fillIntegers(values, type, { bitWidth: 64, isSigned: true });
  if (type.typeId === Type.FixedSizeBinary) return fillBinary(values, type).bytes;
  if (type.typeId === Type.Bool) return fillBooleans(values, type);
  throw unsupported(type);
}

function fillBooleans(values: Values, type: DataType): Uint8Array {
  const bits = newBitmap(values.length);
  for (let i = 0; i < values.length; i++) {
    const value = values[i];
    if (value === true) setBit(bits, i);
    else if (value !== false && value != null) throw doesNotFit(i, value, type, 'true or false');
  }
  return bits;
}

export function missingValue(index: number): Misfit {
  return new Misfit(index, 'there is no value, but the field is not nullable. Make it nullable in `schema`.');
}

function nested(type: DataType, parents: Values, children: Data[], offsets?: Int32Array): Data {
  return dataMaker(type, parents.length, validityOf(parents))(
    offsets && offsetsFor(type, offsets),
    undefined,
    children,
  );
}

/** Finds the row that holds an item. */
export function rowOfItem(offsets: Int32Array): (item: number) => number {
  return (item) => offsets.findIndex((offset) => offset > item) - 1;
}

function buildLists(lists: Values, type: DataType | undefined, setting: Setting): Data {
  const size = type && DataType.isFixedSizeList(type) ? type.listSize : undefined;
  const field = type?.children[0] as Field<DataType> | undefined;
  const offsets = new Int32Array(lists.length + 1);
  const items: unknown[] = [];
  for (let i = 0; i < lists.length; i++) {
    const list = lists[i];
    if (list == null) items.length += size ?? 0;
    else if (!isList(list) || list.length !== (size ?? list.length)) {
      throw doesNotFit(i, list, type!, size === undefined ? 'an array' : `an array of ${size} items`);
    } else {
      for (let item = 0; item < list.length; item++) {
        if (field?.nullable === false && list[item] == null) throw missingValue(i);
        items.push(list[item]);
      }
    }
    offsets[i + 1] = checkSpanSize(items.length);
  }
  const child = within('[]', () => buildColumn(items, field?.type, inside(setting)), rowOfItem(offsets));
  const listType = type ?? new arrow.List(new Field('item', child.type, true));
  return nested(listType, lists, [child], size === undefined ? offsets : undefined);
}

function buildMaps(maps: Values, type: arrow.Map_ | undefined, setting: Setting): Data {
  const offsets = new Int32Array(maps.length + 1);
  const keys: unknown[] = [];
  const values: unknown[] = [];
  const [keyField, valueField] = (type?.children[0]!.type.children ?? []) as Field<DataType>[];
  for (let i = 0; i < maps.length; i++) {
    const map = maps[i] ?? new Map();
    if (!(map instanceof Map) && !isRecord(map)) throw doesNotFit(i, map, type!, 'a Map or an object');
    for (const [key, value] of map instanceof Map ? (map as Map<unknown, unknown>) : Object.entries(map)) {
      if (key == null) throw new Misfit(i, 'a key of the map is null. Remove that entry.');
      if (value == null && valueField?.nullable === false) throw missingValue(i);
      keys.push(key);
      values.push(value);
    }
    offsets[i + 1] = keys.length;
  }
  const keyData = within(
    '.key',
    () => buildColumn(keys, keyField?.type, inside(setting)),
    rowOfItem(offsets),
  );
  const valueData = within(
    '.value',
    () => buildColumn(values, valueField?.type, inside(setting)),
    rowOfItem(offsets),
  );
  const entry = new arrow.Struct([
    new Field('key', keyData.type, false),
    new Field('value', valueData.type, true),
  ]);
  const mapType = type ?? new arrow.Map_(new Field('entries', entry as MapEntry, false));
  const entries = new Data(mapType.children[0]!.type, 0, keys.length, 0, undefined, [keyData, valueData]);
  return nested(mapType, maps, [entries], offsets);
}

function buildStructs(objects: Values, type: arrow.Struct | undefined, setting: Setting): Data {
  const columns = columnsFromObjects(objects, (i) => doesNotFit(i, objects[i], type!, 'an object'));
  const { fields, children } = buildFields(objects, columns, type?.children ?? new Map(), inside(setting));
  return nested(type ?? new arrow.Struct(fields), objects, children);
}

/** `declared` is either every field, or the types of some keys while the rest are inferred. */
export function buildFields(
  objects: Values,
  columns: Map<string, unknown[]>,
  declared: Field<DataType>[] | ReadonlyMap<string, DataType>,
  setting = TOP,
): { fields: Field[]; children: Data[] } {
  const build = (name: string, type: DataType | undefined, nullable: boolean): Data =>
    within(`.${name}`, () => {
      const values = columns.get(name) ?? [];
      columns.delete(name);
      values.length = objects.length;
      const data = buildColumn(values, type, setting);
      if (nullable || data.nullCount === 0) return data;
      const missing = objects.findIndex((object, i) => object != null && values[i] == null);
      if (missing >= 0) throw missingValue(missing);
      return data;
    });

  if (Array.isArray(declared)) {
    const children = declared.map(({ name, type, nullable }) => build(name, type, nullable));
    for (const [name, values] of columns) {
      const present = values.findIndex((value) => value != null);
      if (present >= 0) throw undeclaredField(present, name);
    }
    return { fields: declared, children };
  }
  const names = [...new Set([...columns.keys(), ...declared.keys()])];
  const children = names.map((name) => build(name, declared.get(name), true));
  const decoded = setting.hasByteStrings
    ? names.map((name) => Buffer.from(name, 'latin1').toString())
    : names;
  return { fields: decoded.map((name, c) => new Field(name, children[c]!.type, true)), children };
}

function buildDictionary(values: Values, type: arrow.Dictionary): Data {
  const positions = new Map<unknown, number>();
  const entries: unknown[] = [];
  const capacity = 2 ** (type.indices.bitWidth - (type.indices.isSigned ? 1 : 0));
  const indices = values.map((value, i) => {
    if (value == null) return null;
    // A Map takes -0 for 0.
    const key = Object.is(value, -0) ? positions : value;
    let position = positions.get(key);
    if (position === undefined) {
      if (entries.length === capacity) {
        throw new Misfit(i, `${typeName(type)} holds ${capacity} different values. Declare wider indices.`);
      }
      positions.set(key, (position = entries.push(value) - 1));
    }
    return position;
  });
  const dictionary = within(
    '',
    () => buildColumn(entries, type.dictionary as DataType),
    (entry) => indices.indexOf(entry),
  );
  const made = dataMaker(type, values.length, validityOf(values), new arrow.Vector([dictionary]));
  return made(undefined, fillIntegers(indices, type.indices, type.indices));
}
