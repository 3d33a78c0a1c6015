import { rowsFromBatch, type Row } from '@quarrykit/io-core';
import type { RecordBatch } from 'apache-arrow';
import { createHash } from 'node:crypto';

const STRIDE = 997;

/** Libraries differ in whether an integer is a bigint, and in whether a missing value is null. */
function plain(_key: string, value: unknown): unknown {
  return typeof value === 'bigint' ? Number(value) : (value ?? null);
}

function isWithin(tolerance: number, a: unknown, b: unknown): boolean {
  if (typeof a === 'number' && typeof b === 'number') return Math.abs(a - b) <= tolerance;
  if (typeof a !== 'object' || typeof b !== 'object' || !a || !b) return a === b;
  return Object.keys({ ...a, ...b }).every((key) => isWithin(tolerance, (a as Row)[key], (b as Row)[key]));
}

/** Counts rows and keeps a few, at next to no cost, to tell whether two contenders gave the same. */
export class Sample {
  #count = 0;
  readonly #rows: Row[] = [];

  add(rows: readonly Row[] | RecordBatch): void {
    const length = 'numRows' in rows ? rows.numRows : rows.length;
    for (let index = (STRIDE - (this.#count % STRIDE)) % STRIDE; index < length; index += STRIDE) {
      this.#rows.push('numRows' in rows ? rowsFromBatch(rows.slice(index, index + 1))[0]! : rows[index]!);
    }
    this.#count += length;
  }

  static async of(
    batches: AsyncIterable<readonly Row[] | RecordBatch> | Iterable<RecordBatch>,
  ): Promise<Sample> {
    const sample = new Sample();
    for await (const batch of batches) sample.add(batch);
    return sample;
  }

  /** Whether the two are the same, but for numbers that differ by at most `tolerance`. */
  isWithin(tolerance: number, other: Sample): boolean {
    return this.#count === other.#count && isWithin(tolerance, this.#rows, other.#rows);
  }

  digest(): string {
    return `${this.#count} rows, ${createHash('sha256').update(JSON.stringify(this.#rows, plain)).digest('hex')}`;
  }
}
