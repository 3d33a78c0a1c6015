import { isUtf8 } from 'node:buffer';
import { getBit, nullBitmapOf, readColumn, type Spans, textSpansOf, viewOf } from '@quarrykit/io-core';
import { type Data, type RecordBatch, Type } from 'apache-arrow';
import { JsonBuffer, needsEscape } from './json-buffer.js';
import { isPlainNumbers, spellBooleans, spellNumbers } from './number-columns.js';
import { ValueWriter } from './values.js';
import { type Cells, keysOf, weaveArrays, weaveLines, weaveObjects } from './weave.js';

/** A batch is written about this much at a time, so that neither the bytes nor the wait grow with it. */
const SLICE_BYTES = 2 ** 19;
/** Below this, setting up each column of a wide batch costs more than writing it. */
const MIN_CELLS_PER_COLUMN = 256;

/** A batch as JSON Lines. Each column is spelled out on its own, then the columns are woven into lines. */
export function* linesOf(batch: RecordBatch): Generator<Uint8Array> {
  const { numRows, numCols } = batch;
  const keys = keysOf(batch.schema.fields);
  const writer = new ValueWriter(new JsonBuffer());
  const most = Math.max(SLICE_BYTES, numCols * MIN_CELLS_PER_COLUMN * 16);
  // Slices of a batch share its buffers, so this may overstate a row. Later slices go by what was written.
  let rowBytes = keys.rowBytes + batch.data.byteLength / numRows;
  for (let start = 0, count; start < numRows; start += count) {
    count = Math.min(Math.ceil(most / rowBytes), numRows - start);
    writer.out.size = 0;
    const columns = batch.data.children.map((data) => data.slice(start, count));
    const lines = weaveLines(keys, spellColumns(columns, count, writer), writer.out);
    rowBytes = lines.length / count;
    yield lines;
  }
}

function spellColumns(columns: readonly Data[], rowCount: number, writer: ValueWriter): Cells {
  const ends = new Int32Array(columns.length * (rowCount + 1));
  const start = writer.out.size;
  const bare = Uint8Array.from(columns, (data, c) =>
    Number(spell(data, writer, ends.subarray(c * (rowCount + 1), (c + 1) * (rowCount + 1)))),
  );
  return { rowCount, ends, bare, size: writer.out.size - start };
}

/** Notes where each value ends, and says whether they are bare text. */
function spell(data: Data, writer: ValueWriter, ends: Int32Array): boolean {
  const { out } = writer;
  const text = textOf(data);
  const bare = text !== undefined && !hasEscapes(viewOf(text.bytes));
  ends[0] = out.size;
  if (data.nullCount === data.length) ends.fill(out.size);
  else if (data.typeId === Type.Struct)
    weaveObjects(data, spellColumns(data.children, data.length, writer), out, ends);
  else if (data.typeId === Type.List) {
    const items = itemsOf(data);
    weaveArrays(data, spellColumns([items], items.length, writer), out, ends);
  } else if (isPlainNumbers(data)) spellNumbers(data, out, ends);
  else if (data.typeId === Type.Bool) spellBooleans(data, out, ends);
  else if (!text) spellValues(readColumn(data), writer, ends);
  else if (bare) copyText(text, data, out, ends);
  else escapeText(text, data, out, ends);
  return bare;
}

function itemsOf({ valueOffsets, length, children }: Data): Data {
  const offsets = valueOffsets as Int32Array;
  return children[0]!.slice(offsets[0]!, offsets[length]! - offsets[0]!);
}

function spellValues(values: readonly unknown[], writer: ValueWriter, ends: Int32Array): void {
  for (let i = 0; i < values.length; i++) {
    if (values[i] !== null) writer.value(values[i]);
    ends[i + 1] = writer.out.size;
  }
}

function copyText({ bytes, offsets }: Spans, data: Data, out: JsonBuffer, ends: Int32Array): void {
  const shift = out.size - offsets[0]!;
  out.bytes(bytes);
  for (let i = 1; i < ends.length; i++) ends[i] = offsets[i]! + shift;
  const nulls = nullBitmapOf(data);
  if (nulls) for (let i = 1, bit = data.offset; i < ends.length; i++) ends[i]! ^= getBit(nulls, bit++) - 1;
}

function escapeText({ bytes, offsets }: Spans, data: Data, out: JsonBuffer, ends: Int32Array): void {
  const text = viewOf(bytes);
  for (let i = 0, first = offsets[0]!; i < data.length; i++) {
    if (data.getValid(i)) out.utf8(text, offsets[i]! - first, offsets[i + 1]! - first);
    ends[i + 1] = out.size;
  }
}

/** A column's text, if it can be copied with no string in between. Its bytes start at its first offset. */
function textOf(data: Data): Spans | undefined {
  const spans = data.nullCount < data.length ? textSpansOf(data) : undefined;
  if (!spans) return undefined;
  const { offsets } = spans;
  const bytes = spans.bytes.subarray(offsets[0], offsets[data.length]);
  return isUtf8(bytes) ? { offsets, bytes } : undefined;
}

function hasEscapes(text: DataView): boolean {
  const size = text.byteLength;
  let at = 0;
  for (; at + 4 <= size; at += 4) if (needsEscape(text.getInt32(at))) return true;
  for (; at < size; at++) if (needsEscape(text.getUint8(at) | 0x20202000)) return true;
  return false;
}
