import { isUtf8 } from 'node:buffer';
import { pipeline } from 'node:stream';
import { createGzip } from 'node:zlib';
import { columnValues, type EncodeOptions, type Row } from '@quarrykit/io-core';
import { QuarrykitError } from '@quarrykit/objectstore';
import { type Data, type RecordBatch, Type } from 'apache-arrow';
import { JsonBuffer, type Literal, literal, viewOf } from './json-buffer.js';
import { isRecord, NULL, show, Unwritable, ValueWriter } from './values.js';

const LINE_FEED = 0x0a;
const END_OF_ROW = literal('}\n');
const EMPTY_ROW = literal('{}\n');
/** A batch is written about this much at a time, so that neither the bytes nor the wait grow with it. */
const SLICE_BYTES = 2 ** 20;
const FIRST_SLICE_ROWS = 64;

/** Messages count rows from 1, after `firstRow`. */
export function encodeRows(rows: readonly Row[], firstRow = 0): Uint8Array {
  const out = new JsonBuffer();
  const writer = new ValueWriter(out);
  let i = 0;
  try {
    for (; i < rows.length; i++) {
      // One allocation, by the size of the first rows, in place of many doublings.
      if (i === FIRST_SLICE_ROWS)
        out.reserve(Math.min(Math.ceil((out.size / i) * 1.2 * (rows.length - i)), 2 ** 26));
      const row = rows[i];
      if (!isRecord(row)) throw new Unwritable(`a row must be a plain object, not ${show(row)}.`);
      writer.object(row);
      out.byte(LINE_FEED);
    }
  } catch (error) {
    if (!(error instanceof Unwritable)) throw error;
    const column =
      error.path.length > 0 ? `Column ${JSON.stringify(error.path.slice(0, 8).join('.'))},` : 'At';
    throw new QuarrykitError('TYPE_MISMATCH', `${column} row ${firstRow + i + 1}: ${error.message}`);
  }
  return out.contents();
}

export function encode(
  batches: AsyncIterable<RecordBatch>,
  { compression }: EncodeOptions,
): AsyncIterable<Uint8Array> {
  const lines = encodeBatches(batches);
  // An error on either side ends the iteration, so the callback has nothing to do.
  return compression === 'gzip' ? pipeline(lines, createGzip(), () => undefined) : lines;
}

async function* encodeBatches(batches: AsyncIterable<RecordBatch>): AsyncGenerator<Uint8Array> {
  const writer = new ValueWriter(new JsonBuffer());
  let rowBytes = 0;
  for await (const batch of batches) {
    const keys = batch.schema.fields.map(({ name }, c) =>
      literal(`${c === 0 ? '{' : ','}${JSON.stringify(name)}:`),
    );
    for (let start = 0, count; start < batch.numRows; start += count) {
      count = Math.min(
        rowBytes ? Math.ceil(SLICE_BYTES / rowBytes) : FIRST_SLICE_ROWS,
        batch.numRows - start,
      );
      const out = (writer.out = new JsonBuffer(Math.ceil(count * rowBytes * 1.1)));
      writeBatch(count === batch.numRows ? batch : batch.slice(start, start + count), keys, writer);
      rowBytes = out.size / count;
      yield out.contents();
    }
  }
}

/** A text column that can be copied from Arrow's buffer, with no string in between. */
interface RawText {
  readonly bytes: DataView;
  readonly offsets: Int32Array;
  readonly nulls: Uint8Array | undefined;
  readonly firstBit: number;
}

function rawText(data: Data): RawText | undefined {
  if (data.typeId !== Type.Utf8 || data.nullCount === data.length) return undefined;
  const bytes = data.values as Uint8Array;
  const offsets = data.valueOffsets as Int32Array;
  if (!isUtf8(bytes.subarray(offsets[0], offsets[data.length]))) return undefined;
  return {
    bytes: viewOf(bytes),
    offsets,
    nulls: data.nullCount > 0 ? data.nullBitmap : undefined,
    firstBit: data.offset,
  };
}

function writeBatch(batch: RecordBatch, keys: readonly Literal[], writer: ValueWriter): void {
  const { out } = writer;
  const texts = batch.data.children.map(rawText);
  const values = batch.schema.fields.map(({ name }, c) => (texts[c] ? [] : columnValues(batch, name)));
  const end = keys.length > 0 ? END_OF_ROW : EMPTY_ROW;
  for (let i = 0, rowCount = batch.numRows; i < rowCount; i++) {
    for (let c = 0; c < keys.length; c++) {
      out.literal(keys[c]!);
      const text = texts[c];
      if (!text) writer.value(values[c]![i]);
      else if (text.nulls && !((text.nulls[(text.firstBit + i) >> 3]! >> ((text.firstBit + i) & 7)) & 1))
        out.literal(NULL);
      else out.utf8(text.bytes, text.offsets[i]!, text.offsets[i + 1]!);
    }
    out.literal(end);
  }
}
