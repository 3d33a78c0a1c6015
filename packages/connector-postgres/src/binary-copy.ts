import { isAscii, isUtf8 } from 'node:buffer';
import { copyBytes, release, viewOf } from '@quarrykit/io-core';
import {
  Bool,
  Field,
  Float64,
  Int32,
  makeData,
  RecordBatch,
  Schema,
  Struct,
  Utf8,
  type Data,
  type DataType,
} from 'apache-arrow';
import { decodeUtf8, type Decode } from './encodings.js';

/** How a value arrives: PostgreSQL's binary forms of these types. */
export type WireType = 'text' | 'bool' | 'int2' | 'int4' | 'float8';

export interface WireColumn {
  readonly name: string;
  readonly type: WireType;
  /** For text that is not sent as UTF-8. */
  readonly decode?: Decode;
}

const arrowTypes: Record<WireType, DataType> = {
  text: new Utf8(),
  bool: new Bool(),
  int2: new Int32(),
  int4: new Int32(),
  float8: new Float64(),
};

/** The signature, the flags and the empty extension that start the stream. */
const headerSize = 19;
const blockSize = 1 << 20;

/** Where each whole row of a block has its first field, and where the rest of the block begins. */
function findRows(view: DataView, from: number, width: number): [starts: Int32Array, rest: number] {
  const size = view.byteLength;
  const starts: number[] = [];
  // A row is a 16-bit count of fields, then each field's 32-bit length, or -1 for null, and its bytes.
  for (let start = from, at = from + 2; ; start = at, at += 2) {
    let field = 0;
    for (; field < width && at + 4 <= size; field++) at += 4 + Math.max(view.getInt32(at), 0);
    if (field < width || at > size) return [new Int32Array(starts), start];
    starts.push(start + 2);
  }
}

/** One field of every row: it ends at the row's cursor, and its size is the step between two offsets. */
interface Fields {
  readonly cursors: Int32Array;
  readonly offsets: Int32Array;
}

/** Moves each row's cursor past its next field. Gives the number of nulls. */
function advance(view: DataView, { cursors, offsets }: Fields, nullBitmap: Uint8Array): number {
  let nullCount = 0;
  for (let row = 0, total = 0; row < cursors.length; row++) {
    const size = view.getInt32(cursors[row]!);
    if (size < 0) nullCount++;
    else nullBitmap[row >> 3]! |= 1 << (row & 7);
    offsets[row + 1] = total += Math.max(size, 0);
    cursors[row]! += 4 + Math.max(size, 0);
  }
  return nullCount;
}

function readFlags(view: DataView, { cursors, offsets }: Fields): Uint8Array {
  const bits = new Uint8Array((cursors.length + 7) >> 3);
  for (let row = 0; row < cursors.length; row++) {
    if (offsets[row + 1] !== offsets[row]) bits[row >> 3]! |= view.getUint8(cursors[row]! - 1) << (row & 7);
  }
  return bits;
}

function readNumbers(
  view: DataView,
  { cursors, offsets }: Fields,
  out: Int32Array | Float64Array,
): typeof out {
  for (let row = 0; row < cursors.length; row++) {
    const size = offsets[row + 1]! - offsets[row]!;
    const at = cursors[row]! - size;
    if (size > 0)
      out[row] = size === 2 ? view.getInt16(at) : size === 4 ? view.getInt32(at) : view.getFloat64(at);
  }
  return out;
}

function gather(bytes: Buffer, { cursors, offsets }: Fields): Buffer {
  const data = Buffer.allocUnsafeSlow(offsets[cursors.length]!);
  for (let row = 0; row < cursors.length; row++) {
    const [start, end] = [offsets[row]!, cursors[row]!];
    copyBytes(bytes, end - (offsets[row + 1]! - start), end, data, start);
  }
  return data;
}

function readText(bytes: Buffer, fields: Fields, decode?: Decode): Buffer {
  const data = gather(bytes, fields);
  const { cursors, offsets } = fields;
  const startsMidCharacter = (offset: number): boolean => (data[offset]! & 0xc0) === 0x80;
  if (isAscii(data) || (!decode && isUtf8(data) && !offsets.some(startsMidCharacter))) return data;

  const values = Array.from(cursors, (_, row) =>
    Buffer.from((decode ?? decodeUtf8)(data.subarray(offsets[row], offsets[row + 1]))),
  );
  values.forEach((value, row) => (offsets[row + 1] = offsets[row]! + value.length));
  return Buffer.concat(values);
}

/** Reads the next field of every row, and moves each row's cursor past it. */
function readColumn(bytes: Buffer, view: DataView, cursors: Int32Array, { type, decode }: WireColumn): Data {
  const { length } = cursors;
  const fields = { cursors, offsets: new Int32Array(length + 1) };
  const nullBitmap = new Uint8Array((length + 7) >> 3);
  const nullCount = advance(view, fields, nullBitmap);
  const data =
    type === 'text'
      ? readText(bytes, fields, decode)
      : type === 'bool'
        ? readFlags(view, fields)
        : readNumbers(view, fields, new (type === 'float8' ? Float64Array : Int32Array)(length));
  const shape = { type: arrowTypes[type], length, nullBitmap, nullCount };
  return makeData({ ...shape, data, valueOffsets: fields.offsets } as Parameters<typeof makeData>[0]);
}

/** Turns the output of `COPY … (FORMAT binary)` into Arrow batches, a column at a time and with no strings made. */
export async function* decodeBinaryCopy(
  stream: AsyncIterable<Buffer>,
  columns: readonly WireColumn[],
): AsyncGenerator<RecordBatch> {
  const fields = columns.map(({ name, type }) => new Field(name, arrowTypes[type], true));
  const schema = new Schema(fields);
  let pending: Buffer[] = [];
  let size = 0;
  let skip = headerSize;
  let limit = blockSize;

  function* decodePending(): Generator<RecordBatch> {
    const bytes = Buffer.concat(pending);
    const view = viewOf(bytes);
    const [cursors, rest] = findRows(view, skip, columns.length);
    [pending, size, skip] = [[Buffer.from(bytes.subarray(rest))], bytes.length - rest, 0];
    // A row longer than a block is not looked at again until there is twice as much of it.
    limit = Math.max(blockSize, 2 * size);
    if (cursors.length === 0) return;
    const children = columns.map((column) => readColumn(bytes, view, cursors, column));
    release(bytes);
    yield new RecordBatch(schema, makeData({ type: new Struct(fields), length: cursors.length, children }));
  }

  for await (const chunk of stream) {
    pending.push(chunk);
    size += chunk.length;
    if (size >= limit) yield* decodePending();
  }
  yield* decodePending();
  if (!pending[0]!.equals(Buffer.of(0xff, 0xff)))
    throw new Error('Connection terminated in the middle of a result');
}
