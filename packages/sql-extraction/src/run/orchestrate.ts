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

/** The order of a run's steps, for either runner. It must be deterministic: all I/O belongs in steps. */
export type Flow<Added = unknown> = (steps: Steps & Added, input: OrchestrateInput) => Promise<RunSummary>;

const defaultConcurrency = 4;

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
  whole: Run,
  outputs: readonly Output[],
  concurrency: number,
): Promise<TransformedOutput[]> {
  // History records every chunk's input, so whatever grows with the number of databases is left out of it.
  const run = { ...whole, databases: undefined, metadata: {}, failures: [], checks: {}, warnings: [] };
  const inputs = outputs.flatMap(({ typename, raw }) =>
    getTransformBatches(raw).map((batch) => ({ run, typename, ...batch })),
  );
  const counts = await pMap(inputs, (input) => steps.transformData(input), { concurrency });
  return outputs.map((output) => ({
    ...output,
    counts: addCounts(counts.filter((_, index) => inputs[index]!.typename === output.typename)),
  }));
}

/** Runs the fetches at once, checks them against each other, and transforms their chunks and the added kinds'. */
export async function fetchAndTransform(
  steps: Steps,
  run: Run,
  fetches: readonly FetchStep[] = getFetchFunctions(steps),
  concurrency = defaultConcurrency,
): Promise<TransformedOutput[]> {
  const [fetched, added] = await Promise.all([
    Promise.all(fetches.map((fetch) => fetch(run))),
    pMap(run.addedKinds ?? [], (typeName) => steps.fetchAddedKind(run, typeName), { concurrency }),
  ]);
  const reconciled = await steps.reconcile(
    run,
    fetched.filter((result) => result !== null),
  );
  const outputs = [...reconciled, ...added.filter(({ expected }) => expected > 0)];
  return transformAll(steps, run, outputs, concurrency);
}

/** What follows a run's manifest: the upload, when it has an upstream store. */
export async function runExitActivities(steps: Steps, run: Run, summary: RunSummary): Promise<RunSummary> {
  return run.uploadTo === undefined ? summary : { ...summary, upload: await steps.uploadToAtlan(run) };
}

/** Compares the run with what is last known, writes its manifest, and runs the exit activities. */
export async function publishRun(
  steps: Steps,
  run: Run,
  outputs: readonly TransformedOutput[],
): Promise<RunSummary> {
  const written = await steps.writeManifest(run, outputs, await steps.findChanges(run, outputs));
  const summary = await runExitActivities(steps, run, written);
  // Last, so that changes that never reached the upstream store are reported again by the next run.
  await steps.rememberChanges(run, outputs);
  return summary;
}

/** The whole extraction, over steps that a runner has given their retries. */
export async function orchestrate(steps: Steps, input: OrchestrateInput): Promise<RunSummary> {
  const { workflowId, runId, concurrency } = input;
  const run = await steps.preflightCheck(await steps.getWorkflowArgs({ workflowId, runId }));
  const outputs = await fetchAndTransform(steps, run, getFetchFunctions(steps), concurrency);
  return publishRun(steps, run, outputs);
}
