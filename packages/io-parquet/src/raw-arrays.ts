/** The Arrow side of c-data.ts. */
import { Data, DataType, Type, Vector } from 'apache-arrow';
import type { RawArray, Shape } from './c-data.js';
import { childrenOf } from './leaf-fields.js';

type ArrayClass = Uint8ArrayConstructor;

const OFFSET_BYTES: Partial<Record<Type, 4 | 8>> = {
  [Type.Utf8]: 4,
  [Type.Binary]: 4,
  [Type.List]: 4,
  [Type.Map]: 4,
  [Type.LargeUtf8]: 8,
  [Type.LargeBinary]: 8,
  [Type.LargeList]: 8,
};

function valueBitsOf(type: DataType): number | undefined {
  if (DataType.isBool(type)) return 1;
  if (DataType.isNull(type) || childrenOf(type).length > 0) return undefined;
  return 8 * (type.ArrayType as ArrayClass).BYTES_PER_ELEMENT * new Data(type, 0, 0).stride;
}

/** The shape of what the codec gives when it is asked for `type`, in which bytes stand in for text that is `wanted`. */
export function shapeOf(type: DataType, wanted = type): Shape {
  if (DataType.isDictionary(type))
    return { ...shapeOf(type.indices), dictionary: shapeOf(type.dictionary as DataType) };
  const children = childrenOf(type).map((child, i) => shapeOf(child.type, childrenOf(wanted)[i]!.type));
  const isText = type.typeId !== wanted.typeId;
  return { offsetBytes: OFFSET_BYTES[type.typeId], valueBits: valueBitsOf(type), children, isText };
}

export function dataOf<T extends DataType>(raw: RawArray, type: T): Data<T> {
  const { offset, length, nullCount } = raw;
  if (DataType.isNull(type)) return new Data<T>(type, 0, length, length);
  const Offsets = OFFSET_BYTES[type.typeId] === 8 ? BigInt64Array : Int32Array;
  const offsets = raw.offsets && new Offsets(raw.offsets.buffer as ArrayBuffer);
  const stored: DataType = DataType.isDictionary(type) ? type.indices : type;
  const values = raw.values && new (stored.ArrayType as ArrayClass)(raw.values.buffer);
  const children = childrenOf(type).map((child, index) => dataOf(raw.children[index]!, child.type));
  const dictionary = DataType.isDictionary(type)
    ? new Vector([dataOf(raw.dictionary!, type.dictionary)])
    : undefined;
  const buffers = [offsets, values, raw.validity ?? new Uint8Array()] as Partial<Data<T>['buffers']>;
  const data = new Data<T>(type, 0, offset + length, nullCount, buffers, children, dictionary);
  return offset === 0 ? data : data.slice(offset, length);
}
