/** Copies Arrow columns into DuckDB's vectors, a buffer at a time where their layouts agree. */
import type { Vector } from '@duckdb/node-bindings';
import { QuarrykitError } from '@quarrykit/objectstore';
import { type Data, DataType, Type } from 'apache-arrow';
import type { Native } from './session.js';
import { decimalBytes } from './types.js';

type Bindings = Native['bindings'];

/** DuckDB keeps a string of up to 12 bytes inside its 16-byte slot. */
export const SLOT_BYTES = 16;
export const INLINE_BYTES = 12;

function copy(bindings: Bindings, vector: Vector, view: ArrayBufferView, bytes = view.byteLength): void {
  if (bytes > 0) bindings.copy_data_to_vector(vector, 0, view.buffer as ArrayBuffer, view.byteOffset, bytes);
}

function writeSpans(bindings: Bindings, vector: Vector, data: Data, valid: Uint8Array | undefined): void {
  const [offsets, bytes] = [data.valueOffsets as Int32Array, data.values as Uint8Array];
  const slots = new Uint8Array(data.length * SLOT_BYTES);
  const long = [];
  for (let i = 0; i < data.length; i++) {
    if (valid?.[i] === 0) continue;
    const start = offsets[i]!;
    const size = offsets[i + 1]! - start;
    if (size > INLINE_BYTES) long.push(i);
    else {
      slots[i * SLOT_BYTES] = size;
      for (let at = 0; at < size; at++) slots[i * SLOT_BYTES + 4 + at] = bytes[start + at]!;
    }
  }
  copy(bindings, vector, slots);
  for (const i of long) {
    const value = new Uint8Array(bytes.buffer, bytes.byteOffset + offsets[i]!, offsets[i + 1]! - offsets[i]!);
    bindings.vector_assign_string_element_len(vector, i, value);
  }
}

function narrowDecimals(values: ArrayBufferView, length: number, precision: number): Uint8Array {
  const size = decimalBytes(precision);
  const bytes = new Uint8Array(values.buffer, values.byteOffset, length * 16);
  return size === 16
    ? bytes
    : new Uint8Array(length * size).map((_, i) => bytes[((i / size) << 4) + (i % size)]!);
}

function microIntervals(data: Data, valid: Uint8Array | undefined): BigInt64Array {
  const parts = new BigInt64Array((data.values as Int32Array).slice(0, data.length * 4).buffer);
  for (let i = 0; i < data.length; i++) {
    if (valid?.[i] !== 0 && parts[2 * i + 1]! % 1000n !== 0n)
      throw new QuarrykitError(
        'TYPE_MISMATCH',
        'DuckDB cannot hold an interval with digits below a microsecond.',
      );
    parts[2 * i + 1]! /= 1000n;
  }
  return parts;
}

function writeList(bindings: Bindings, vector: Vector, data: Data): void {
  const offsets = data.valueOffsets as Int32Array;
  const first = offsets[0]!;
  const count = offsets[data.length]! - first;
  const entries = new Uint32Array(data.length * 4);
  for (let i = 0; i < data.length; i++) {
    entries[4 * i] = offsets[i]! - first;
    entries[4 * i + 2] = offsets[i + 1]! - offsets[i]!;
  }
  copy(bindings, vector, entries);
  bindings.list_vector_reserve(vector, count);
  bindings.list_vector_set_size(vector, count);
  writeVector(bindings, bindings.list_vector_get_child(vector), data.children[0]!.slice(first, count));
}

/** `data` has a type of `heldSchema`. DuckDB requires the fields of a null struct to be null too, hence `parent`. */
export function writeVector(bindings: Bindings, vector: Vector, data: Data, parent?: Uint8Array): void {
  const { length, typeId } = data;
  if (length === 0) return;
  let valid = parent;
  if (data.nullCount > 0) {
    valid = new Uint8Array(length);
    for (let i = 0; i < length; i++) valid[i] = parent?.[i] !== 0 && data.getValid(i) ? 1 : 0;
  }
  const values = data.values as Uint8Array;
  if (typeId === Type.Utf8 || typeId === Type.Binary) writeSpans(bindings, vector, data, valid);
  else if (typeId === Type.List || typeId === Type.Map) writeList(bindings, vector, data);
  else if (typeId === Type.Struct) {
    for (const [c, child] of data.children.entries())
      writeVector(bindings, bindings.struct_vector_get_child(vector, c), child, valid);
  } else if (typeId === Type.Bool) {
    const bit = (at: number): number => (values[at >> 3]! >> (at & 7)) & 1;
    copy(
      bindings,
      vector,
      new Uint8Array(length).map((_, i) => bit(data.offset + i)),
    );
  } else if (typeId === Type.Interval) copy(bindings, vector, microIntervals(data, valid));
  else if (DataType.isDecimal(data.type))
    copy(bindings, vector, narrowDecimals(values, length, data.type.precision));
  else copy(bindings, vector, values, length * values.BYTES_PER_ELEMENT);

  if (!valid) return;
  const bits = new Uint8Array(Math.ceil(length / 64) * 8);
  for (let i = 0; i < length; i++) bits[i >> 3]! |= valid[i]! << (i & 7);
  bindings.vector_ensure_validity_writable(vector);
  bindings.copy_data_to_vector_validity(vector, 0, bits.buffer, 0, bits.length);
}
