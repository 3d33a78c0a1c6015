import { Data, DataType, Type } from 'apache-arrow';
import { getBit, newBitmap, nullBitmapOf, setBit, type Validity } from './bitmap.js';
import { buildColumn } from './build-column.js';
import { dataMaker } from './data-maker.js';
import { itemsOf, readColumn, unsupported } from './read-column.js';
import { bufferOf, checkSpanSize, dataFromSpans, hasSpans, offsetsFor, spansOf } from './spans.js';
import { fieldsOf } from './unify.js';

/** Joins columns of one type. */
export function concatColumns(parts: readonly Data[], type: DataType): Data {
  const length = totalLength(parts);
  if (type.typeId === Type.Null) return new Data(type, 0, length, length);
  if (type.typeId === Type.Union) throw unsupported(type);
  const dictionary = parts[0]?.dictionary;
  if (parts.some((part) => part.dictionary !== dictionary))
    return buildColumn(parts.flatMap(readColumn), type);

  const validity = joinValidity(parts);
  const joined = dataMaker(type, length, validity, dictionary);

  if (hasSpans(type)) {
    const spans = parts.map(spansOf);
    const offsets = joinOffsets(parts, spans);
    const pieces = spans.map((span, p) =>
      span.bytes.subarray(span.offsets[0], span.offsets[parts[p]!.length]),
    );
    return dataFromSpans(type, { offsets, bytes: joinBytes(pieces) }, validity);
  }
  switch (type.typeId) {
    case Type.Bool:
      return joined(
        undefined,
        joinBits(parts, (part) => part.values as Uint8Array),
      );
    case Type.Struct: {
      const columnOf = (c: number): Data[] => parts.map((part) => part.children[c]!);
      return joined(
        undefined,
        undefined,
        fieldsOf(type).map((field, c) => concatColumns(columnOf(c), field.type)),
      );
    }
    case Type.List:
    case Type.LargeList:
    case Type.FixedSizeList:
    case Type.Map: {
      const lists = parts.map(itemsOf);
      const items = concatColumns(
        lists.map((list) => list.items),
        fieldsOf(type)[0]!.type,
      );
      const fixed = type.typeId === Type.FixedSizeList;
      return joined(fixed ? undefined : offsetsFor(type, joinOffsets(parts, lists)), undefined, [items]);
    }
    default: {
      const slots = parts.map((part) =>
        bufferOf((part.values as Uint8Array).subarray(0, part.length * part.stride)),
      );
      const slotType = DataType.isDictionary(type) ? type.indices : type;
      return joined(undefined, new (slotType.ArrayType as Uint8ArrayConstructor)(joinBytes(slots).buffer));
    }
  }
}

function totalLength(parts: readonly { length: number }[]): number {
  return parts.reduce((sum, part) => sum + part.length, 0);
}

/** Unlike `Buffer.concat`, never hands out part of Node's shared pool. */
function joinBytes(pieces: readonly Uint8Array[]): Buffer {
  const bytes = Buffer.allocUnsafeSlow(totalLength(pieces));
  let at = 0;
  for (const piece of pieces) {
    bytes.set(piece, at);
    at += piece.length;
  }
  return bytes;
}

function joinOffsets(parts: readonly Data[], spans: readonly { offsets: Int32Array }[]): Int32Array {
  const out = new Int32Array(totalLength(parts) + 1);
  let row = 0;
  parts.forEach(({ length }, p) => {
    const { offsets } = spans[p]!;
    const shift = out[row]! - offsets[0]!;
    checkSpanSize(offsets[length]! + shift);
    for (let i = 1; i <= length; i++) out[++row] = offsets[i]! + shift;
  });
  return out;
}

/** A part with no bitmap counts as all ones. */
function joinBits(parts: readonly Data[], bitsOf: (part: Data) => Uint8Array | undefined): Uint8Array {
  const out = newBitmap(totalLength(parts));
  let row = 0;
  for (const part of parts) {
    const bits = bitsOf(part);
    for (let i = 0; i < part.length; i++, row++) if (!bits || getBit(bits, part.offset + i)) setBit(out, row);
  }
  return out;
}

export function joinValidity(parts: readonly Data[]): Validity {
  const nullCount = parts.reduce((sum, part) => sum + part.nullCount, 0);
  return { nullCount, nullBitmap: nullCount > 0 ? joinBits(parts, nullBitmapOf) : undefined };
}
