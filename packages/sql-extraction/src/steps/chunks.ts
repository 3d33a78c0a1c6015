import { posix } from 'node:path';
import { DataframeType } from '@quarrykit/io-core';
import { JsonFileWriter } from '@quarrykit/io-json';
import { ParquetFileReader } from '@quarrykit/io-parquet';
import { joinKey } from '@quarrykit/objectstore';
import type { RecordBatch } from 'apache-arrow';
import type { Run, TransformBatch, TransformInput } from '../run/contract.js';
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

/** Writes a chunk of `transformed/{typename}/`, and gives its number of entities beside the result of `write`. */
export async function writeTransformedChunk<Result>(
  { store, signal, logger }: StepContext,
  { run, typename, chunkStart }: TransformInput,
  write: (writer: JsonFileWriter) => Promise<Result>,
): Promise<{ count: number; result: Result }> {
  const path = joinKey(run.outputPath, 'transformed');
  const options = { store, path, typename, chunkStart, signal, logger };
  const { statistics, result } = await JsonFileWriter.once(options, write);
  return { count: statistics.totalRecordCount, result };
}
