import { bufferOf, viewOf } from '@quarrykit/io-core';
import type { Data, RecordBatch, Utf8 } from 'apache-arrow';

/** Neighbouring rows, from `start` up to `end`. */
export interface RowRange {
  readonly start: number;
  readonly end: number;
}

function mixed(hash: number, word: number): number {
  const product = Math.imul(hash ^ word, 0x9e3779b1);
  return product ^ (product >>> 15);
}

/** A batch's text column as bytes, for loops over a million rows that cannot afford a string for each. */
export class TextColumn {
  readonly bytes: Buffer;
  /** Row `i` runs from `offsets[i]` to `offsets[i + 1]`. */
  readonly offsets: Int32Array;
  readonly #words: DataView;
  readonly #length: number;
  readonly #nullCount: number;
  readonly #validity: Uint8Array;
  readonly #firstBit: number;

  constructor(batch: RecordBatch, name: string) {
    const data = batch.getChild(name)!.data[0] as Data<Utf8>;
    const { values, valueOffsets } = data;
    this.#length = data.length;
    this.#nullCount = data.nullCount;
    this.#validity = data.nullBitmap;
    this.#firstBit = data.offset;
    this.bytes = bufferOf(values);
    this.#words = viewOf(values);
    this.offsets = valueOffsets;
  }

  isNull(row: number): boolean {
    const bit = this.#firstBit + row;
    return this.#nullCount > 0 && (this.#validity[bit >> 3]! & (1 << (bit & 7))) === 0;
  }

  /** Empty for a null. */
  at(row: number): string {
    return this.bytes.toString('utf8', this.offsets[row], this.offsets[row + 1]);
  }

  same(a: number, b: number): boolean {
    const { bytes, offsets } = this;
    const [from, end] = [offsets[a]!, offsets[a + 1]!];
    const shift = offsets[b]! - from;
    if (offsets[b + 1]! - shift !== end) return false;
    const words = this.#words;
    let at = from;
    for (; at + 4 <= end; at += 4)
      if (words.getInt32(at, true) !== words.getInt32(at + shift, true)) return false;
    for (; at < end; at++) if (bytes[at] !== bytes[at + shift]) return false;
    return true;
  }

  /** Whether all of these rows have the same text. Over many rows, it is far quicker than `same`. */
  isConstant(start: number, end: number): boolean {
    const { bytes, offsets } = this;
    const size = offsets[start + 1]! - offsets[start]!;
    for (let row = start + 1; row < end; row++) if (offsets[row + 1]! - offsets[row]! !== size) return false;
    return bytes.compare(bytes, offsets[start + 1], offsets[end], offsets[start], offsets[end - 1]) === 0;
  }

  /** For each row, the first row of its group with the same text; -1 for a null. By default, all are one group. */
  firstOccurrences(groups: readonly RowRange[] = [{ start: 0, end: this.#length }]): Int32Array {
    const firsts = new Int32Array(this.#length).fill(-1);
    if (this.#nullCount === this.#length) return firsts;
    const largest = groups.reduce((most, { start, end }) => Math.max(most, end - start), 0);
    // An open-addressed table of rows, at most half full. A row of an earlier group leaves its slot free.
    const slots = new Int32Array(2 << (32 - Math.clz32(largest))).fill(-1);
    const mask = slots.length - 1;
    for (const { start, end } of groups) {
      for (let row = start; row < end; row++) {
        if (this.isNull(row)) continue;
        let slot = this.#hashAt(row) & mask;
        while (slots[slot]! >= start && !this.same(slots[slot]!, row)) slot = (slot + 1) & mask;
        if (slots[slot]! < start) slots[slot] = row;
        firsts[row] = slots[slot]!;
      }
    }
    return firsts;
  }

  #hashAt(row: number): number {
    const end = this.offsets[row + 1]!;
    let [at, hash] = [this.offsets[row]!, 0];
    for (; at + 4 <= end; at += 4) hash = mixed(hash, this.#words.getInt32(at, true));
    for (; at < end; at++) hash = mixed(hash, this.bytes[at]!);
    return hash;
  }
}
