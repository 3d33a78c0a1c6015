import { posix } from 'node:path';
import { DataframeType } from '@quarrykit/io-core';
import { ParquetFileReader } from '@quarrykit/io-parquet';
import { joinKey } from '@quarrykit/objectstore';
import type { RecordBatch } from 'apache-arrow';
import type { Run, TransformBatch } from '../run/contract.js';
import type { StepContext } from './context.js';

/** Streams a chunk of a raw folder. It has at least the `columns` that are asked for. */
export async function* readRawChunk(
  { store, signal, logger, rawCache }: StepContext,
  run: Run,
  { fileNames, chunkStart }: TransformBatch,
  columns?: readonly string[],
): AsyncGenerator<RecordBatch> {
  const key = joinKey(run.outputPath, 'raw', fileNames[0]);
  const path = posix.dirname(key);
  const cached = fileNames.length === 1 && (await rawCache?.read(path, key, chunkStart, { signal }));
  if (cached) return yield* cached;
  await using reader = new ParquetFileReader({
    store,
    path,
    fileNames: fileNames.map((name) => posix.basename(name)),
    dataframeType: DataframeType.arrow,
    columns,
    signal,
    logger,
  });
  for await (const table of reader.readBatches()) yield* table.batches;
}
