import pMap from 'p-map';
import type {
  ChunkStatistics,
  FetchStep,
  Output,
  Run,
  RunIds,
  RunSummary,
  Steps,
  TransformBatch,
  TransformedOutput,
} from './contract.js';
import { addCounts } from './counts.js';

// This file also runs inside Temporal's workflow sandbox: no I/O, no clock, and no import of Node's modules.

export interface OrchestrateInput extends RunIds {
  /** The most transforms that run at once. Default: 4. */
  readonly concurrency?: number;
}

export function getFetchFunctions(steps: Steps): FetchStep[] {
  return [
    steps.fetchDatabases,
    steps.fetchSchemas,
    steps.fetchTables,
    steps.fetchColumns,
    steps.fetchProcedures,
  ];
}

/** One batch for each chunk, holding that chunk's files. */
export function getTransformBatches({ typename, chunkCount, partitions }: ChunkStatistics): TransformBatch[] {
  return partitions.slice(0, chunkCount).map((parts, chunk) => ({
    fileNames: Array.from({ length: parts }, (_, part) => `${typename}/chunk-${chunk}-part${part}.parquet`),
    chunkStart: chunk,
  }));
}

async function transformAll(
  steps: Steps,
  run: Run,
  outputs: readonly Output[],
  concurrency: number,
): Promise<TransformedOutput[]> {
  const inputs = outputs.flatMap(({ typename, raw }) =>
    getTransformBatches(raw).map((batch) => ({ run, typename, ...batch })),
  );
  const counts = await pMap(inputs, (input) => steps.transformData(input), { concurrency });
  return outputs.map((output) => ({
    ...output,
    counts: addCounts(counts.filter((_, index) => inputs[index]!.typename === output.typename)),
  }));
}

/** The whole extraction, over steps that a runner has given their retries. */
export async function orchestrate(steps: Steps, input: OrchestrateInput): Promise<RunSummary> {
  const { workflowId, runId, concurrency = 4 } = input;
  const run = await steps.preflightCheck(await steps.getWorkflowArgs({ workflowId, runId }));
  const fetched = await Promise.all(getFetchFunctions(steps).map((fetch) => fetch(run)));
  const outputs = await steps.reconcile(
    run,
    fetched.filter((result) => result !== null),
  );
  const transformed = await transformAll(steps, run, outputs, concurrency);
  const summary = await steps.writeManifest(run, transformed, await steps.findChanges(run, outputs));
  await steps.rememberChanges(run, outputs);
  return summary;
}
