/**
 * Copies arrays out of WebAssembly memory through Arrow's C data interface. That is one copy, where an IPC
 * stream makes several and costs more than the decoding did. Worker threads load this, so it imports no Arrow.
 */
import { isEachUtf8 } from './utf8.js';

/** What is needed, of an Arrow type, to know the sizes of its buffers. */
export interface Shape {
  /** The width of an offset, for a type whose values vary in length. */
  readonly offsetBytes?: 4 | 8;
  /** The width of a value or, with offsets, of one unit of it. Lists and structs have none. */
  readonly valueBits?: number;
  readonly children: readonly Shape[];
  readonly dictionary?: Shape;
  /** Whether these bytes stand in for text, and so have yet to be checked. */
  readonly isText?: boolean;
}

export interface RawArray {
  readonly offset: number;
  readonly length: number;
  readonly nullCount: number;
  readonly validity?: Uint8Array;
  readonly offsets?: Uint8Array;
  readonly values?: Uint8Array;
  readonly children: readonly RawArray[];
  readonly dictionary?: RawArray;
}

/** Where the fields of an `ArrowArray` are, with 32-bit pointers. */
const ArrowArray = {
  length: 0,
  nullCount: 8,
  offset: 16,
  bufferCount: 24,
  buffers: 40,
  children: 44,
  dictionary: 48,
};

/** `slice` would first fill the copy with zeros. */
function copyOf(bytes: Uint8Array): Uint8Array {
  const copy = new Uint8Array(Buffer.allocUnsafeSlow(bytes.length).buffer);
  copy.set(bytes);
  return copy;
}

export function copyArray(memory: DataView, address: number, shape: Shape): RawArray {
  const count = (field: number): number => Number(memory.getBigInt64(address + field, true));
  const pointer = (at: number): number => memory.getUint32(at, true);
  const item = (list: number, index: number): number => pointer(pointer(address + list) + 4 * index);
  const copy = (index: number, bytes: number): Uint8Array =>
    copyOf(new Uint8Array(memory.buffer, bytes > 0 ? item(ArrowArray.buffers, index) : 0, Math.ceil(bytes)));

  const { offsetBytes, valueBits, dictionary } = shape;
  const [offset, length, nullCount] = [
    count(ArrowArray.offset),
    count(ArrowArray.length),
    count(ArrowArray.nullCount),
  ];
  const slots = offset + length;
  const units = offsetBytes ? pointer(item(ArrowArray.buffers, 1) + slots * offsetBytes) : slots;
  const array = {
    offset,
    length,
    nullCount,
    validity: nullCount > 0 && count(ArrowArray.bufferCount) > 0 ? copy(0, slots / 8) : undefined,
    offsets: offsetBytes && copy(1, (slots + 1) * offsetBytes),
    values: valueBits === undefined ? undefined : copy(offsetBytes ? 2 : 1, (units * valueBits) / 8),
    children: shape.children.map((child, index) =>
      copyArray(memory, item(ArrowArray.children, index), child),
    ),
    dictionary: dictionary && copyArray(memory, pointer(address + ArrowArray.dictionary), dictionary),
  };
  if (shape.isText && !isEachUtf8(array.values!, new Int32Array(array.offsets!.buffer), offsetBytes! / 4))
    throw new Error('it has text that is not UTF-8');
  return array;
}
