/** Cuts work into slices of some milliseconds, with a turn of the event loop between them. */
import { setImmediate } from 'node:timers/promises';
import type { RecordBatch } from 'apache-arrow';
import { type Row, sliceBatch } from './arrow/index.js';

const ROWS_PER_TURN = 10_000;
const VALUES_PER_TURN = 500_000;
/** Text or bytes of this length cost about as much as one more value. */
const BYTES_PER_VALUE = 16;
const SAMPLED_ROWS = 8;

function rowsPerTurn(valuesPerRow: number): number {
  return Math.min(ROWS_PER_TURN, Math.ceil(VALUES_PER_TURN / valuesPerRow));
}

/** Roughly how many values a row holds. Counting stops at a turn's worth, since a row may contain itself. */
function weightOf(row: unknown): number {
  const pending = [row];
  let weight = 1;
  while (pending.length > 0 && weight < VALUES_PER_TURN) {
    const value = pending.pop();
    if (typeof value === 'string' || value instanceof Uint8Array) weight += value.length / BYTES_PER_VALUE;
    else if (ArrayBuffer.isView(value)) weight += value.byteLength / 4;
    else if (typeof value === 'object' && value !== null) {
      const parts: unknown[] = value instanceof Map ? [...value.values()] : Object.values(value);
      weight += parts.length;
      for (const part of parts) pending.push(part);
    }
  }
  return weight;
}

export async function* rowsInTurns(rows: readonly Row[]): AsyncGenerator<readonly Row[]> {
  for (let start = 0, size; start < rows.length; start += size) {
    if (start > 0) await setImmediate();
    const most = Math.min(rows.length - start, rowsPerTurn(weightOf(rows[start])));
    const count = Math.min(most, SAMPLED_ROWS);
    let weight = 0;
    for (let i = 0; i < count; i++) weight += weightOf(rows[start + Math.floor((i * most) / count)]);
    size = Math.min(most, rowsPerTurn(weight / count));
    yield rows.slice(start, start + size);
  }
}

export async function* batchInTurns(batch: RecordBatch): AsyncGenerator<RecordBatch> {
  const size = rowsPerTurn(batch.numCols);
  for (let start = 0; start < batch.numRows; start += size) {
    yield sliceBatch(batch, start, start + size);
    await setImmediate();
  }
}
