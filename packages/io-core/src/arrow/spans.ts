import { QuarrykitError } from '@quarrykit/objectstore';
import { Data, type DataType, Type } from 'apache-arrow';
import type { Validity } from './bitmap.js';
import { setInt64, wordsOf } from './numbers.js';

/** Values of varying length: value `i` runs from `offsets[i]` to `offsets[i + 1]`. */
export interface Spans {
  readonly offsets: Int32Array;
  readonly bytes: Buffer;
}

const VIEW_BYTES = 16;
const INLINE_BYTES = 12;

function isView({ typeId }: DataType): boolean {
  return typeId === Type.Utf8View || typeId === Type.BinaryView;
}

/** Whether a type is text, in any layout. */
export function isText({ typeId }: DataType): boolean {
  return typeId === Type.Utf8 || typeId === Type.LargeUtf8 || typeId === Type.Utf8View;
}

/** Whether a type is binary, in any layout. */
export function isBytes({ typeId }: DataType): boolean {
  return [Type.Binary, Type.LargeBinary, Type.BinaryView, Type.FixedSizeBinary].includes(typeId);
}

/** Text and binary, in any of their layouts but the fixed-size one. */
export function hasSpans({ typeId }: DataType): boolean {
  return [Type.Utf8, Type.LargeUtf8, Type.Utf8View, Type.Binary, Type.LargeBinary, Type.BinaryView].includes(
    typeId,
  );
}

export function checkSpanSize(size: number): number {
  if (size < 2 ** 31) return size;
  throw new QuarrykitError(
    'LIMIT_EXCEEDED',
    'One column of a batch holds over 2 GiB of text, bytes or list items. Use a smaller `chunkSize`.',
  );
}

/** The offsets of a list, map, text or binary column as 32-bit numbers. */
export function offsetsOf(data: Data): Int32Array {
  if (data.length === 0) return new Int32Array(1);
  const offsets = data.valueOffsets as Int32Array | BigInt64Array;
  if (offsets instanceof Int32Array) return offsets;
  checkSpanSize(Number(offsets[data.length]));
  const words = wordsOf(offsets);
  return new Int32Array(data.length + 1).map((_, i) => words[2 * i]!);
}

export function offsetsFor({ typeId }: DataType, offsets: Int32Array): Int32Array | BigInt64Array {
  if (typeId !== Type.LargeUtf8 && typeId !== Type.LargeBinary && typeId !== Type.LargeList) return offsets;
  const large = new BigInt64Array(offsets.length);
  const words = wordsOf(large);
  offsets.forEach((offset, i) => setInt64(words, i, offset));
  return large;
}

/** The same memory, as a `Buffer`. */
export function bufferOf(view: ArrayBufferView): Buffer {
  return Buffer.from(view.buffer, view.byteOffset, view.byteLength);
}

/** The same memory, as a `DataView`. */
export function viewOf(bytes: Uint8Array): DataView {
  return new DataView(bytes.buffer, bytes.byteOffset, bytes.byteLength);
}

/** The bytes of a text or binary column, whatever its layout. Only views are copied. */
export function spansOf(data: Data): Spans {
  const bytes = bufferOf((data.values as Uint8Array | undefined) ?? new Uint8Array());
  if (!isView(data.type)) return { offsets: offsetsOf(data), bytes };
  const offsets = new Int32Array(data.length + 1);
  for (let i = 0; i < data.length; i++) {
    offsets[i + 1] = checkSpanSize(offsets[i]! + (data.getValid(i) ? bytes.readInt32LE(i * VIEW_BYTES) : 0));
  }
  const out = Buffer.alloc(offsets[data.length]!);
  for (let i = 0, view = 0; i < data.length; i++, view += VIEW_BYTES) {
    const size = offsets[i + 1]! - offsets[i]!;
    const inline = size <= INLINE_BYTES;
    const source = inline ? bytes : data.variadicBuffers[bytes.readInt32LE(view + 8)]!;
    const start = inline ? view + 4 : bytes.readInt32LE(view + 12);
    copyBytes(source, start, start + size, out, offsets[i]!);
  }
  return { offsets, bytes: out };
}

export function dataFromSpans(type: DataType, { offsets, bytes }: Spans, validity: Validity): Data {
  const length = offsets.length - 1;
  const { nullCount, nullBitmap } = validity;
  const values = new Uint8Array(bytes.buffer, bytes.byteOffset, bytes.length);
  if (!isView(type))
    return new Data(type, 0, length, nullCount, [offsetsFor(type, offsets), values, nullBitmap]);
  const views = Buffer.alloc(length * VIEW_BYTES);
  for (let i = 0, view = 0; i < length; i++, view += VIEW_BYTES) {
    const start = offsets[i]!;
    const size = offsets[i + 1]! - start;
    views.writeInt32LE(size, view);
    copyBytes(bytes, start, start + (size <= INLINE_BYTES ? size : 4), views, view + 4);
    if (size > INLINE_BYTES) views.writeInt32LE(start, view + 12);
  }
  return new Data(type, 0, length, nullCount, [undefined, views, nullBitmap], [], undefined, [values]);
}

/** For a few bytes, a loop costs less than the view that `set` needs. */
export function copyBytes(from: Uint8Array, start: number, end: number, to: Uint8Array, at: number): void {
  if (end - start > 64) to.set(new Uint8Array(from.buffer, from.byteOffset + start, end - start), at);
  else while (start < end) to[at++] = from[start++]!;
}
