import { readColumn } from '@quarrykit/io-core';
import { type RecordBatch, Type } from 'apache-arrow';

const SAMPLED_TYPES = [Type.Int, Type.Float, Type.Timestamp, Type.Decimal, Type.Utf8, Type.LargeUtf8];
const SAMPLE_ROWS = 512;
/** Among this many values, even a choice of 10,000 all but surely shows a repeat. */
const MIN_SAMPLE_VALUES = 384;

/** The columns whose first values all differ, such as ids and measurements. A dictionary makes them slower and larger. */
export function unrepeatedColumns({ schema, data, numRows }: RecordBatch): string[] {
  if (numRows < MIN_SAMPLE_VALUES) return [];
  const isUnrepeated = (_: unknown, c: number): boolean => {
    const sample = data.children[c]!.slice(0, Math.min(numRows, SAMPLE_ROWS));
    if (!SAMPLED_TYPES.includes(sample.typeId)) return false;
    const seen = new Set<unknown>();
    for (const value of readColumn(sample))
      if (value != null && seen.size === seen.add(value.valueOf()).size) return false;
    return seen.size >= MIN_SAMPLE_VALUES;
  };
  return schema.fields.filter(isUnrepeated).map(({ name }) => name);
}
