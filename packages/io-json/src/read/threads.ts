import {
  bufferOf,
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
import { contentOf, startsAsLines } from './split.js';

const MiB = 2 ** 20;
const LINE_FEED = 0x0a;
const BYTES_PER_MILLISECOND = 200_000;
/** A block is small enough for its rows to die young, but has enough of them to repay its columns. */
const BLOCK_ROWS = 512;
const [MIN_BLOCK_BYTES, MAX_BLOCK_BYTES] = [MiB, 4 * MiB];

// By way of the package's root, so that source files under a test runner also find the built module.
const module = new URL('../../dist/read/block.js', import.meta.url);

/** A reader hands even a whole schema on as the types of some columns, which is all that threads take. */
export function suitsThreads({ size }: ByteSource, { schema }: DecodeOptions): boolean {
  if (schema && isWholeSchema(schema)) return false;
  return size >= 2 * MIN_BLOCK_BYTES && repaysWorkers(size / BYTES_PER_MILLISECOND);
}

/** The file in blocks of whole lines. It ends with undefined where it finds no such lines. */
async function* blocksOf(source: ByteSource): AsyncGenerator<Buffer | undefined> {
  let held: Uint8Array[] = [];
  let heldBytes = 0;
  let blockBytes: number | undefined;
  for await (const content of contentOf(source)) {
    const bytes = bufferOf(content);
    if (heldBytes > 2 * MAX_BLOCK_BYTES || (!blockBytes && !startsAsLines(bytes))) {
      yield undefined;
      return;
    }
    blockBytes ??= Math.min(
      Math.max(BLOCK_ROWS * bytes.indexOf(LINE_FEED), MIN_BLOCK_BYTES),
      MAX_BLOCK_BYTES,
    );
    heldBytes += bytes.length;
    const end = heldBytes < blockBytes ? 0 : bytes.lastIndexOf(LINE_FEED) + 1;
    if (end > 0) {
      yield Buffer.concat([...held, bytes.subarray(0, end)]);
      [held, heldBytes] = [[], bytes.length - end];
    }
    held.push(bytes.subarray(end));
  }
  if (heldBytes > 0) yield Buffer.concat([...held, Uint8Array.of(LINE_FEED)]);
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
