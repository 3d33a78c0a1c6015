/** What a worker thread makes of some lines of a file. */
import { isUtf8 } from 'node:buffer';
import {
  batchFromByteStrings,
  batchFromColumns,
  batchFromRows,
  bufferOf,
  declaredTypes,
  type Row,
} from '@quarrykit/io-core';
import { isQuarrykitError } from '@quarrykit/objectstore';
import { type DataType, type RecordBatch, RecordBatchReader, RecordBatchStreamWriter } from 'apache-arrow';
import { parseColumns, suitsColumns } from './columns.js';
import { restoreDeclared } from './declared-types.js';
import { LineSplitter } from './line-splitter.js';
import { parse } from './parse.js';
import { chunksOf } from './split.js';

export interface Block {
  /** Whole lines, each with its line feed. */
  readonly bytes: Uint8Array;
  readonly columns: readonly string[] | undefined;
  /** The columns whose types are declared, as an Arrow IPC stream. */
  readonly declared: Uint8Array | undefined;
}

type Types = Map<string, DataType>;

/**
 * The rows as one batch in an Arrow IPC stream. Undefined where more of the file is needed: to tell what `"NaN"` is,
 * or to say on which line an error is.
 */
export function decodeBlock({ bytes, columns, declared }: Block): Uint8Array | undefined {
  const types = declaredTypes(declared && RecordBatchReader.from(declared).open().schema);
  const lines = bufferOf(bytes);
  try {
    const batch =
      (suitsColumns(lines) ? byColumn(lines, types, columns) : undefined) ??
      byBytes(lines, types, columns) ??
      byRow(lines, types, columns);
    return batch?.numCols ? RecordBatchStreamWriter.writeAll([batch]).toUint8Array(true) : undefined;
  } catch (error) {
    if (isQuarrykitError(error)) return undefined;
    throw error;
  }
}

/** Undefined if a string among them may stand for a number. */
function rowsOf(lines: Buffer, types: Types, splitter: LineSplitter): Row[] | undefined {
  const rows: Row[] = [];
  for (const chunk of chunksOf(lines)) {
    const parsed = parse(splitter.push(chunk), '');
    if (parsed.withFloatWords.length > 0) return undefined;
    if (types.size > 0) restoreDeclared(parsed, types);
    for (const row of parsed.rows) rows.push(row);
  }
  return rows;
}

/** The plain way. */
export function byRow(lines: Buffer, types: Types, columns?: readonly string[]): RecordBatch | undefined {
  const rows = rowsOf(lines, types, new LineSplitter(''));
  return rows && batchFromRows(rows, { schema: Object.fromEntries(types), columns });
}

/**
 * The same batch as `byRow` gives, with the text never decoded. Undefined where an escape would put a character
 * among the bytes, or where there is a byte-order mark or a declared type to take care of.
 */
export function byBytes(lines: Buffer, types: Types, columns?: readonly string[]): RecordBatch | undefined {
  if (types.size > 0 || !isUtf8(lines) || lines.includes('\\u') || lines.includes('\uFEFF')) return undefined;
  const rows = rowsOf(lines, types, new LineSplitter('', (bytes) => bytes.toString('latin1')));
  return rows && batchFromByteStrings(rows, columns);
}

/** The same batch as `byRow` gives, or undefined unless every line has the keys of the first, once each. */
export function byColumn(lines: Buffer, types: Types, columns?: readonly string[]): RecordBatch | undefined {
  const parsed = parseColumns(lines, types);
  if (!parsed) return undefined;
  const wanted = new Set(columns ?? parsed.values.keys());
  const kept = new Map([...parsed.values].filter(([name]) => wanted.has(name)));
  return batchFromColumns(kept, parsed.rowCount, Object.fromEntries(types));
}
