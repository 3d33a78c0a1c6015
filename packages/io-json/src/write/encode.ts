import { pipeline } from 'node:stream';
import { createGzip } from 'node:zlib';
import {
  type EncodedBytes,
  type EncodeOptions,
  releasedOnceWritten,
  isRecord,
  type Row,
  show,
} from '@quarrykit/io-core';
import { QuarrykitError } from '@quarrykit/objectstore';
import type { RecordBatch } from 'apache-arrow';
import { linesOf } from './batch-lines.js';
import { JsonBuffer } from './json-buffer.js';
import { Unwritable, ValueWriter } from './values.js';

const LINE_FEED = 0x0a;
const SAMPLE_ROWS = 64;

/** Messages count rows from 1, after `firstRow`. */
export function encodeRows(rows: readonly Row[], firstRow = 0): Uint8Array {
  const out = new JsonBuffer();
  const writer = new ValueWriter(out);
  let i = 0;
  try {
    for (; i < rows.length; i++) {
      // One allocation, by the size of the first rows, in place of many doublings.
      if (i === SAMPLE_ROWS)
        out.reserve(Math.min(Math.ceil((out.size / i) * 1.2 * (rows.length - i)), 2 ** 26));
      const row = rows[i];
      if (!isRecord(row)) throw new Unwritable(`a row must be a plain object, not ${show(row)}.`);
      writer.object(row);
      out.byte(LINE_FEED);
    }
  } catch (error) {
    if (!(error instanceof Unwritable)) throw error;
    const column =
      error.path.length > 0 ? `Column ${JSON.stringify(error.path.slice(0, 8).join('.'))},` : 'At';
    throw new QuarrykitError('TYPE_MISMATCH', `${column} row ${firstRow + i + 1}: ${error.message}`);
  }
  return out.contents();
}

export function encode(batches: AsyncIterable<RecordBatch>, { compression }: EncodeOptions): EncodedBytes {
  const lines = encodeBatches(batches);
  // An error on either side ends the iteration, so the callback has nothing to do.
  return compression === 'gzip' ? pipeline(lines, createGzip(), () => undefined) : releasedOnceWritten(lines);
}

async function* encodeBatches(batches: AsyncIterable<RecordBatch>): AsyncGenerator<Uint8Array> {
  for await (const batch of batches) yield* linesOf(batch);
}
