import type { RecordBatch } from 'apache-arrow';
import { TextColumn, type RowRange } from './text-column.js';

/** Neighbouring rows that have the same values in some text columns. */
export interface RowRun extends RowRange {
  readonly values: readonly string[];
}

/** A database's or schema's name mostly lasts this long. */
const STRETCH_ROWS = 256;

/** Sets a bit in `changes` for each row whose text is not that of the row before. */
function markChanges(column: TextColumn, changes: Uint8Array, bit: number): void {
  for (let start = 1; start < changes.length; start += STRETCH_ROWS) {
    const end = Math.min(start + STRETCH_ROWS, changes.length);
    if (column.isConstant(start - 1, end)) continue;
    for (let row = start; row < end; row++) if (!column.same(row - 1, row)) changes[row]! |= bit;
  }
}

/** Splits a batch wherever one of these columns changes, so that a table's name is decoded once, not once a row. */
export function runsOf(batch: RecordBatch, names: readonly string[]): RowRun[] {
  const columns = names.map((name) => new TextColumn(batch, name));
  const changes = new Uint8Array(batch.numRows).fill(0xff, 0, 1);
  columns.forEach((column, index) => markChanges(column, changes, 1 << index));
  const runs: RowRun[] = [];
  for (let start = 0, end = 1; start < changes.length; start = end++) {
    while (changes[end] === 0) end++;
    const values = columns.map((column, index) =>
      changes[start]! & (1 << index) ? column.at(start) : runs.at(-1)!.values[index]!,
    );
    runs.push({ start, end, values });
  }
  return runs;
}
