import { Data, type DataType, type Vector } from 'apache-arrow';
import type { Validity } from './bitmap.js';

/** Fixes what a new column has whatever its layout. The result takes the buffers and children of that layout. */
export function dataMaker(
  type: DataType,
  length: number,
  { nullCount, nullBitmap }: Validity,
  dictionary?: Vector,
): (offsets: unknown, values: unknown, children?: Data[]) => Data {
  return (offsets, values, children) =>
    new Data(type, 0, length, nullCount, [offsets, values, nullBitmap], children, dictionary);
}
