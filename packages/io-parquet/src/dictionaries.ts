/** Where dictionary encoding pays, in reading and in writing. */
import { readColumn } from '@quarrykit/io-core';
import { DataType, Dictionary, Int32, type RecordBatch, Type, Utf8 } from 'apache-arrow';
import type { Column } from './file-schema.js';
import type { ColumnChunk, RowGroup } from './footer.js';
import { mapLeaves } from './leaf-fields.js';

const DICTIONARY_PAGE = 2;
/** `PLAIN_DICTIONARY` and `RLE_DICTIONARY`. */
const DICTIONARY_ENCODINGS = [2, 8];

/** A writer turns to plain pages when its dictionary is full. Only its count of pages tells whether it did. */
function isDictionaryEncoded(chunk: ColumnChunk | undefined): boolean {
  const { encodings = [], pageCounts = [] } = chunk?.metadata ?? {};
  return (
    encodings.some((encoding) => DICTIONARY_ENCODINGS.includes(encoding)) &&
    pageCounts.every(
      ({ type, encoding }) => type === DICTIONARY_PAGE || DICTIONARY_ENCODINGS.includes(encoding),
    )
  );
}

/** Asks for text that is stored as a dictionary to stay one, so that rows can share a string for each entry. */
export function withDictionaries(column: Column, groups: readonly RowGroup[]): Column {
  let position = 0;
  const field = mapLeaves(column.field, (leaf) => {
    const { index } = column.leaves[position++]!;
    const isText = DataType.isUtf8(leaf.type) || DataType.isLargeUtf8(leaf.type);
    if (!isText || !groups.every(({ columns }) => isDictionaryEncoded(columns[index]))) return leaf;
    return leaf.clone({ type: new Dictionary(new Utf8(), new Int32()) });
  });
  return { ...column, field };
}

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
