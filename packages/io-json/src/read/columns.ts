/** Parses lines that share their keys a column at a time. */
import { MAX_COLUMNS, objectsFromColumns, type Row } from '@quarrykit/io-core';
import { isQuarrykitError } from '@quarrykit/objectstore';
import { type DataType, Field, List } from 'apache-arrow';
import { restoreDeclared } from './declared-types.js';
import { parse } from './parse.js';
import { labelsOf, transpose } from './transpose.js';

/** Lines are quicker to parse by column where keys make up much of them, and above all where V8 would hash those. */
const SUITED = [
  { minKeys: 8, maxBytesPerKey: 20 },
  { minKeys: 128, maxBytesPerKey: 100 },
];

export function suitsColumns(lines: Buffer): boolean {
  const keyCount = labelsOf(lines).length;
  const bytesPerKey = lines.indexOf('\n') / keyCount;
  return (
    keyCount <= MAX_COLUMNS && SUITED.some((it) => keyCount >= it.minKeys && bytesPerKey <= it.maxBytesPerKey)
  );
}

/** Undefined unless every line has the keys of the first, once each, and no string may stand for a number. */
export function parseColumns(
  lines: Buffer,
  types?: ReadonlyMap<string, DataType>,
): { values: Map<string, unknown[]>; rowCount: number } | undefined {
  const transposed = transpose(lines);
  if (!transposed) return undefined;
  const { texts, rowCount } = transposed;
  // In an object, so that the keys take the order that they have in a row.
  const values = Object.create(null) as Record<string, unknown[]>;
  for (const text of texts) {
    const parsed = parse({ texts: [text], lines: [1] }, '');
    const [name, items] = Object.entries(parsed.rows[0]!)[0] as [string, unknown[]];
    if (parsed.withFloatWords.length > 0 || items.length !== rowCount || name in values) return undefined;
    const type = types?.get(name);
    if (type) restoreDeclared(parsed, [[name, new List(new Field('item', type))]]);
    values[name] = parsed.rows[0]![name] as unknown[];
  }
  return { values: new Map(Object.entries(values)), rowCount };
}

/** The rows that parsing each line gives. Undefined where `parseColumns` is, or fails: the error needs its line. */
export function rowsByColumn(lines: Buffer): Row[] | undefined {
  try {
    const parsed = parseColumns(lines);
    return (
      parsed && objectsFromColumns([...parsed.values.keys()], [...parsed.values.values()], parsed.rowCount)
    );
  } catch (error) {
    if (isQuarrykitError(error)) return undefined;
    throw error;
  }
}
