import { Data, Type } from 'apache-arrow';
import { getBit, newBitmap, nullBitmapOf, setBit } from './bitmap.js';
import { dataMaker } from './data-maker.js';
import { wordsOf } from './numbers.js';
import { itemsOf, unsupported } from './read-column.js';
import { bufferOf, checkSpanSize, copyBytes, dataFromSpans, hasSpans, offsetsFor, spansOf } from './spans.js';

/** Copies the values at these indices, which must be in range. */
export function takeColumn(data: Data, indices: Int32Array): Data {
  const { type } = data;
  const { length } = indices;
  if (type.typeId === Type.Null) return new Data(type, 0, length, length);
  if (type.typeId === Type.Union) throw unsupported(type);
  const nulls = nullBitmapOf(data);
  // Arrow counts the nulls itself when it is given -1.
  const validity = { nullCount: nulls ? -1 : 0, nullBitmap: nulls && takeBits(nulls, data.offset, indices) };
  const taken = dataMaker(type, length, validity, data.dictionary);

  if (hasSpans(type)) {
    const from = spansOf(data);
    const offsets = takeOffsets(from.offsets, indices);
    const bytes = Buffer.allocUnsafeSlow(offsets[length]!);
    for (let i = 0; i < length; i++) {
      copyBytes(from.bytes, from.offsets[indices[i]!]!, from.offsets[indices[i]! + 1]!, bytes, offsets[i]!);
    }
    return dataFromSpans(type, { offsets, bytes }, validity);
  }
  switch (type.typeId) {
    case Type.Bool:
      return taken(undefined, takeBits(data.values as Uint8Array, data.offset, indices));
    case Type.Struct:
      return taken(
        undefined,
        undefined,
        data.children.map((child) => takeColumn(child, indices)),
      );
    case Type.List:
    case Type.LargeList:
    case Type.FixedSizeList:
    case Type.Map: {
      const from = itemsOf(data);
      const offsets = takeOffsets(from.offsets, indices);
      const items = new Int32Array(offsets[length]!);
      for (let i = 0; i < length; i++) {
        for (let at = offsets[i]!, item = from.offsets[indices[i]!]!; at < offsets[i + 1]!;)
          items[at++] = item++;
      }
      const fixed = type.typeId === Type.FixedSizeList;
      return taken(fixed ? undefined : offsetsFor(type, offsets), undefined, [takeColumn(from.items, items)]);
    }
    default:
      return taken(undefined, takeSlots(data, indices));
  }
}

function takeBits(bits: Uint8Array, offset: number, indices: Int32Array): Uint8Array {
  const out = newBitmap(indices.length);
  for (let i = 0; i < indices.length; i++) if (getBit(bits, offset + indices[i]!)) setBit(out, i);
  return out;
}

function takeOffsets(offsets: Int32Array, indices: Int32Array): Int32Array {
  const out = new Int32Array(indices.length + 1);
  for (let i = 0; i < indices.length; i++) {
    out[i + 1] = checkSpanSize(out[i]! + offsets[indices[i]! + 1]! - offsets[indices[i]!]!);
  }
  return out;
}

function takeSlots(data: Data, indices: Int32Array): ArrayBufferView {
  const values = data.values as Int32Array;
  const out = new (values.constructor as Int32ArrayConstructor)(indices.length * data.stride);
  const view = values.BYTES_PER_ELEMENT >= 4 ? wordsOf : bufferOf;
  const [from, to] = [view(values), view(out)];
  const width = (data.stride * values.BYTES_PER_ELEMENT) / from.BYTES_PER_ELEMENT;
  for (let i = 0, at = 0; i < indices.length; i++) {
    for (let slot = indices[i]! * width, end = slot + width; slot < end;) to[at++] = from[slot++]!;
  }
  return out;
}
