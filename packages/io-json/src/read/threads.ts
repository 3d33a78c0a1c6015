import {
  type ByteSource,
  declaredTypes,
  type DecodeOptions,
  isWholeSchema,
  mapAhead,
  repaysWorkers,
  runInWorker,
  workerCount,
} from '@quarrykit/io-core';
import { Field, type RecordBatch, RecordBatchReader, Schema, Table, tableToIPC } from 'apache-arrow';
import type { Block } from './block.js';
import { blocksOf, hasSeveralBlocks } from './blocks.js';

const BYTES_PER_MILLISECOND = 200_000;

// By way of the package's root, so that source files under a test runner also find the built module.
const module = new URL('../../dist/read/block.js', import.meta.url);

/** A reader hands even a whole schema on as the types of some columns, which is all that threads take. */
export function suitsThreads(source: ByteSource, { schema }: DecodeOptions): boolean {
  if (schema && isWholeSchema(schema)) return false;
  return hasSeveralBlocks(source) && repaysWorkers(source.size / BYTES_PER_MILLISECOND);
}

/** A batch for each block of lines, in order, or undefined for one that only reading from the start can decode. */
export function decodeOnThreads(
  source: ByteSource,
  { columns, schema }: DecodeOptions,
): AsyncGenerator<RecordBatch | undefined> {
  const fields = schema && [...declaredTypes(schema)].map(([name, type]) => new Field(name, type, true));
  const declared = fields && tableToIPC(new Table(new Schema(fields)));
  return mapAhead(blocksOf(source), 2 * workerCount + 1, async (bytes) => {
    if (!bytes) return undefined;
    const input: Block = { bytes, columns, declared };
    const stream = await runInWorker<Uint8Array | undefined>({
      module,
      name: 'decodeBlock',
      input,
      give: bytes,
    });
    return stream && RecordBatchReader.from(stream).readAll()[0];
  });
}
