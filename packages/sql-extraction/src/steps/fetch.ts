import { randomUUID } from 'node:crypto';
import { takeRows } from '@quarrykit/io-core';
import { ParquetFileWriter } from '@quarrykit/io-parquet';
import { joinKey, QuarrykitError } from '@quarrykit/objectstore';
import { rawColumns, type Kind } from '../raw/columns.js';
import type { RowRun } from '../raw/runs.js';
import type { DatabaseFailure, FetchResult, Run } from '../run/contract.js';
import { scopeOf } from '../scope.js';
import { connectorOf, type StepContext } from './context.js';
import { Fetched, RAW_FILE_ROWS } from './raw-cache.js';
import { openOrRefusal, scan } from './scan.js';

/**
 * Raw files are read whole, and are a hundredth of a run's size even with no dictionaries. Encoding them this way is
 * little more than a copy, and costs less than starting threads would.
 */
const rawFileOptions = {
  chunkSize: RAW_FILE_ROWS,
  useDictionary: false,
  writeStatistics: false,
  useThreads: false,
};

function indicesOf(runs: readonly RowRun[]): number[] {
  return runs.flatMap(({ start, end }) => Array.from({ length: end - start }, (_, offset) => start + offset));
}

/** Streams one kind, from every database of the run, into `raw/{typename}/`. */
export async function fetchKind(context: StepContext, run: Run, kind: Kind): Promise<FetchResult | null> {
  const { store, signal, logger } = context;
  const connector = connectorOf(context, run);
  const query = connector.queries[kind];
  if (!query) return null;
  const { typename } = rawColumns[kind];
  const scope = scopeOf(run.metadata, run.home);
  const readable = run.databases && new Set(run.databases);
  const isKept = ({ values }: RowRun): boolean => (readable?.has(values[0]!) ?? true) && scope.has(...values);

  const path = joinKey(run.outputPath, 'raw');
  const options = { ...rawFileOptions, store, path, typename, signal, logger };
  const attempt = randomUUID();
  const written = new Fetched();
  const {
    statistics,
    result: { winner, ...result },
  } = await ParquetFileWriter.once(options, async (writer) => {
    const tally = { winner: attempt, fetched: 0, filtered: 0, failures: [] as DatabaseFailure[] };
    for (const database of run.databases ?? [undefined]) {
      const source = { connector, url: await context.resolveCredential(run.credentialGuid) };
      const opened = await openOrRefusal(source, database, signal);
      if (opened instanceof Error) {
        tally.failures.push({ database: database!, reason: opened.message });
        continue;
      }
      await using open = opened;
      const isListing = kind === 'database';
      for await (const { batch, runs } of scan(open, {
        kind,
        query,
        database: isListing ? undefined : database,
        scope,
      })) {
        const kept = runs.filter(isKept);
        const keptRows = kept.reduce((sum, { start, end }) => sum + end - start, 0);
        tally.fetched += batch.numRows;
        tally.filtered += batch.numRows - keptRows;
        if (keptRows > 0) {
          const rows = keptRows === batch.numRows ? batch : takeRows(batch, indicesOf(kept));
          written.add(rows);
          await writer.write(rows);
        }
        context.onProgress?.({ step: 'fetch', typename, count: tally.fetched - tally.filtered, done: false });
      }
      if (isListing) break;
    }
    return tally;
  });

  const { totalRecordCount, chunkCount, partitions } = statistics;
  if (result.fetched - result.filtered !== totalRecordCount) {
    throw new QuarrykitError(
      'COUNT_MISMATCH',
      `The ${kind} fetch read ${result.fetched} rows and filtered out ${result.filtered}, but wrote ${totalRecordCount}.`,
    );
  }
  if (winner === attempt) await context.rawCache?.remember(joinKey(path, typename), written, { signal });
  context.onProgress?.({ step: 'fetch', typename, count: totalRecordCount, done: true });
  return { kind, typename, totalRecordCount, chunkCount, partitions, ...result };
}
