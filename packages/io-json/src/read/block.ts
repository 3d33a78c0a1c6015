/** What a worker thread makes of some lines of a file. */
import { batchFromRows, declaredTypes, type Row } from '@quarrykit/io-core';
import { isQuarrykitError } from '@quarrykit/objectstore';
import { RecordBatchReader, RecordBatchStreamWriter } from 'apache-arrow';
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

/**
 * The rows as one batch in an Arrow IPC stream. Undefined where more of the file is needed: to tell what `"NaN"` is,
 * or to say on which line an error is.
 */
export function decodeBlock({ bytes, columns, declared }: Block): Uint8Array | undefined {
  const types = declaredTypes(declared && RecordBatchReader.from(declared).open().schema);
  const splitter = new LineSplitter('');
  const rows: Row[] = [];
  try {
    for (const chunk of chunksOf(bytes)) {
      const parsed = parse(splitter.push(chunk), '');
      if (parsed.withFloatWords.length > 0) return undefined;
      if (declared) restoreDeclared(parsed, types);
      for (const row of parsed.rows) rows.push(row);
    }
    const batch = batchFromRows(rows, { schema: Object.fromEntries(types), columns });
    return batch.numCols > 0 ? RecordBatchStreamWriter.writeAll([batch]).toUint8Array(true) : undefined;
  } catch (error) {
    if (isQuarrykitError(error)) return undefined;
    throw error;
  }
}
