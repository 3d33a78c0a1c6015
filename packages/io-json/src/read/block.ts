/** What a worker thread makes of some lines of a file. */
import {
  batchFromColumns,
  batchFromRows,
  bufferOf,
  declaredTypes,
  MAX_COLUMNS,
  type Row,
} from '@quarrykit/io-core';
import { isQuarrykitError } from '@quarrykit/objectstore';
import {
  type DataType,
  Field,
  List,
  type RecordBatch,
  RecordBatchReader,
  RecordBatchStreamWriter,
} from 'apache-arrow';
import { restoreDeclared } from './declared-types.js';
import { LineSplitter } from './line-splitter.js';
import { parse } from './parse.js';
import { chunksOf } from './split.js';
import { labelsOf, transpose } from './transpose.js';

export interface Block {
  /** Whole lines, each with its line feed. */
  readonly bytes: Uint8Array;
  readonly columns: readonly string[] | undefined;
  /** The columns whose types are declared, as an Arrow IPC stream. */
  readonly declared: Uint8Array | undefined;
}

type Types = Map<string, DataType>;

/** From this many keys on, lines are quicker to parse by column, unless most of their bytes are in long values. */
const WIDE_KEYS = 128;
const MAX_BYTES_PER_KEY = 100;

/**
 * The rows as one batch in an Arrow IPC stream. Undefined where more of the file is needed: to tell what `"NaN"` is,
 * or to say on which line an error is.
 */
export function decodeBlock({ bytes, columns, declared }: Block): Uint8Array | undefined {
  const types = declaredTypes(declared && RecordBatchReader.from(declared).open().schema);
  const lines = bufferOf(bytes);
  try {
    const batch =
      (isWide(lines) ? byColumn(lines, types, columns) : undefined) ?? byRow(lines, types, columns);
    return batch?.numCols ? RecordBatchStreamWriter.writeAll([batch]).toUint8Array(true) : undefined;
  } catch (error) {
    if (isQuarrykitError(error)) return undefined;
    throw error;
  }
}

function isWide(lines: Buffer): boolean {
  const keyCount = labelsOf(lines).length;
  return keyCount <= MAX_COLUMNS && keyCount >= Math.max(WIDE_KEYS, lines.indexOf('\n') / MAX_BYTES_PER_KEY);
}

/** The plain way. */
export function byRow(lines: Buffer, types: Types, columns?: readonly string[]): RecordBatch | undefined {
  const splitter = new LineSplitter('');
  const rows: Row[] = [];
  for (const chunk of chunksOf(lines)) {
    const parsed = parse(splitter.push(chunk), '');
    if (parsed.withFloatWords.length > 0) return undefined;
    if (types.size > 0) restoreDeclared(parsed, types);
    for (const row of parsed.rows) rows.push(row);
  }
  return batchFromRows(rows, { schema: Object.fromEntries(types), columns });
}

/** The same batch as `byRow` gives, or undefined unless every line has the keys of the first, once each. */
export function byColumn(lines: Buffer, types: Types, columns?: readonly string[]): RecordBatch | undefined {
  const transposed = transpose(lines);
  if (!transposed) return undefined;
  const { texts, rowCount } = transposed;
  // In an object, so that the keys take the order that they have in a row.
  const values = Object.create(null) as Record<string, unknown[]>;
  for (const text of texts) {
    const parsed = parse({ texts: [text], lines: [1] }, '');
    const [name, items] = Object.entries(parsed.rows[0]!)[0] as [string, unknown[]];
    if (parsed.withFloatWords.length > 0 || items.length !== rowCount || name in values) return undefined;
    const type = types.get(name);
    if (type) restoreDeclared(parsed, [[name, new List(new Field('item', type))]]);
    values[name] = parsed.rows[0]![name] as unknown[];
  }
  const wanted = new Set(columns ?? Object.keys(values));
  const kept = new Map(Object.entries(values).filter(([name]) => wanted.has(name)));
  return batchFromColumns(kept, rowCount, Object.fromEntries(types));
}
