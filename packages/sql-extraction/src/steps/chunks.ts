import { posix } from 'node:path';
import { DataframeType } from '@quarrykit/io-core';
import { ParquetFileReader } from '@quarrykit/io-parquet';
import { getJson, joinKey, putJson, QuarrykitError } from '@quarrykit/objectstore';
import type { RecordBatch } from 'apache-arrow';
import type { Links } from '../entities/links.js';
import { rawColumns, type Kind } from '../raw/columns.js';
import type { Run, TransformBatch } from '../run/contract.js';
import type { Findings } from '../run/manifest.js';
import type { StepContext } from './context.js';

/** For each stretch of a raw chunk, in order: its number of rows, and their links, or null if they are set aside. */
export type Verdicts<K extends Kind> = (readonly [rows: number, links: Links[K] | null])[];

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

/** Holds what the reconcile step leaves for later ones. */
const notesFolder = '_reconciled';

interface Note<T> {
  write(value: T): Promise<unknown>;
  read(): Promise<T>;
}

function note<T>({ store }: StepContext, run: Run, name: string): Note<T> {
  const key = joinKey(run.outputPath, notesFolder, `${name}-v1`);
  return {
    write: (value) => putJson(store, key, value),
    async read() {
      const value = await getJson(store, key);
      if (value !== undefined) return value as T;
      throw new QuarrykitError(
        'NOT_FOUND',
        `${store.locate(key)} is missing: the reconcile step must run first, on the same store.`,
      );
    },
  };
}

export function verdictsNote<K extends Kind>(
  context: StepContext,
  run: Run,
  kind: K,
  chunk: number,
): Note<Verdicts<K>> {
  return note(context, run, `${rawColumns[kind].typename}-${chunk}`);
}

export function findingsNote(context: StepContext, run: Run): Note<Findings> {
  return note(context, run, 'findings');
}
