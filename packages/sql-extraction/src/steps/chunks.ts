import { posix } from 'node:path';
import { DataframeType } from '@quarrykit/io-core';
import { ParquetFileReader } from '@quarrykit/io-parquet';
import { joinKey } from '@quarrykit/objectstore';
import type { RecordBatch } from 'apache-arrow';
import type { Run, TransformBatch } from '../run/contract.js';
import type { StepContext } from './context.js';

export async function* readRawChunk(
  { store, signal, logger }: StepContext,
  run: Run,
  { fileNames }: TransformBatch,
  columns?: readonly string[],
): AsyncGenerator<RecordBatch> {
  const folder = posix.dirname(fileNames[0]!);
  await using reader = new ParquetFileReader({
    store,
    path: joinKey(run.outputPath, 'raw', folder),
    fileNames: fileNames.map((name) => posix.basename(name)),
    dataframeType: DataframeType.arrow,
    columns,
    signal,
    logger,
  });
  for await (const table of reader.readBatches()) yield* table.batches;
}
