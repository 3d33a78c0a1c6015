import { isUtf8 } from 'node:buffer';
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

/** How a value arrives: PostgreSQL's binary forms of these types. */
export type WireType = 'text' | 'bool' | 'int2' | 'int4' | 'float8';

export interface WireColumn {
  readonly name: string;
  readonly type: WireType;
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
const blockSize = 2 << 20;

const int32At = (bytes: Buffer, at: number): number =>
  (bytes[at]! << 24) | (bytes[at + 1]! << 16) | (bytes[at + 2]! << 8) | bytes[at + 3]!;

/** Where each whole row of a block has its first field, and where the rest of the block begins. */
function findRows(bytes: Buffer, from: number, width: number): [starts: Int32Array, rest: number] {
  const starts: number[] = [];
  // A row is a 16-bit count of fields, then each field's 32-bit length, or -1 for null, and its bytes.
  for (let start = from, at = from + 2; ; start = at, at += 2) {
    let field = 0;
    for (; field < width && at + 4 <= bytes.length; field++) at += 4 + Math.max(int32At(bytes, at), 0);
    if (field < width || at > bytes.length) return [Int32Array.from(starts), start];
    starts.push(start + 2);
  }
}

/** Reads the next field of every row, and moves each row's cursor past it. */
function readColumn(bytes: Buffer, cursors: Int32Array, wireType: WireType): Data {
  const length = cursors.length;
  const nullBitmap = new Uint8Array((length + 7) >> 3);
  const starts = cursors.map((cursor) => cursor + 4);
  const offsets = new Int32Array(length + 1);
  let nullCount = 0;
  for (let row = 0; row < length; row++) {
    let size = int32At(bytes, cursors[row]!);
    if (size >= 0) nullBitmap[row >> 3]! |= 1 << (row & 7);
    else [size, nullCount] = [0, nullCount + 1];
    offsets[row + 1] = offsets[row]! + size;
    cursors[row]! += 4 + size;
  }

  const shape = { length, nullBitmap, nullCount };
  if (wireType === 'text')
    return makeData({ ...shape, type: new Utf8(), ...gatherText(bytes, starts, offsets) });
  const data =
    wireType === 'bool'
      ? new Uint8Array(nullBitmap.length)
      : new (wireType === 'float8' ? Float64Array : Int32Array)(length);
  for (let row = 0; row < length; row++) {
    if (offsets[row + 1] === offsets[row]) continue;
    const at = starts[row]!;
    if (wireType === 'bool') data[row >> 3]! |= bytes[at]! << (row & 7);
    else
      data[row] =
        wireType === 'int4'
          ? int32At(bytes, at)
          : wireType === 'int2'
            ? (int32At(bytes, at - 2) << 16) >> 16
            : bytes.readDoubleBE(at);
  }
  return makeData({ ...shape, type: arrowTypes[wireType], data } as Parameters<typeof makeData>[0]);
}

function gatherText(
  bytes: Buffer,
  starts: Int32Array,
  valueOffsets: Int32Array,
): { data: Uint8Array; valueOffsets: Int32Array } {
  const data = new Uint8Array(valueOffsets.at(-1)!);
  for (let row = 0, to = 0; row < starts.length; row++) {
    for (let from = starts[row]!, end = valueOffsets[row + 1]!; to < end;) data[to++] = bytes[from++]!;
  }
  const startsMidCharacter = (offset: number): boolean => (data[offset]! & 0xc0) === 0x80;
  if (isUtf8(data) && !valueOffsets.some(startsMidCharacter)) return { data, valueOffsets };

  // A SQL_ASCII database holds whatever bytes it was given. Those that are not UTF-8 become U+FFFD.
  const values = Array.from(starts, (start, row) =>
    Buffer.from(bytes.toString('utf8', start, start + valueOffsets[row + 1]! - valueOffsets[row]!)),
  );
  values.forEach((value, row) => (valueOffsets[row + 1] = valueOffsets[row]! + value.length));
  return { data: Buffer.concat(values), valueOffsets };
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
    const [cursors, rest] = findRows(bytes, skip, columns.length);
    [pending, size, skip] = [[bytes.subarray(rest)], bytes.length - rest, 0];
    // A row longer than a block is not looked at again until there is twice as much of it.
    limit = Math.max(blockSize, 2 * size);
    if (cursors.length === 0) return;
    const children = columns.map(({ type }) => readColumn(bytes, cursors, type));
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
