import type { Data, RecordBatch, Utf8 } from 'apache-arrow';

/** Neighbouring rows, from `start` up to `end`, that have the same values in some text columns. */
export interface Run {
  readonly start: number;
  readonly end: number;
  readonly values: readonly string[];
}

export function textColumn(batch: RecordBatch, name: string): Data<Utf8> {
  return batch.getChild(name)!.data[0] as Data<Utf8>;
}

export function textAt({ values, valueOffsets }: Data<Utf8>, row: number): string {
  const start = valueOffsets[row]!;
  return Buffer.from(values.buffer, values.byteOffset + start, valueOffsets[row + 1]! - start).toString();
}

function markChanges({ values, valueOffsets, length }: Data<Utf8>, changes: Uint8Array): void {
  for (let row = 1; row < length; row++) {
    const start = valueOffsets[row]!;
    const end = valueOffsets[row + 1]!;
    const size = end - start;
    let at = start;
    if (start - valueOffsets[row - 1]! === size) while (at < end && values[at] === values[at - size]) at++;
    else at = -1;
    if (at !== end) changes[row] = 1;
  }
}

/** Splits a batch wherever one of these columns changes, so that a table's name is decoded once, not once a row. */
export function* runsOf(batch: RecordBatch, names: readonly string[]): Generator<Run> {
  const columns = names.map((name) => textColumn(batch, name));
  const changes = new Uint8Array(batch.numRows + 1).fill(1, -1);
  for (const column of columns) markChanges(column, changes);
  for (let start = 0, end; start < batch.numRows; start = end) {
    end = changes.indexOf(1, start + 1);
    yield { start, end, values: columns.map((column) => textAt(column, start)) };
  }
}
