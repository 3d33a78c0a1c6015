import { countOf, deletePrefix, hasCode, joinKey, putJson, QuarrykitError } from '@quarrykit/objectstore';
import type { Comparison, Run, RunIds, RunSummary, TransformedOutput } from '../run/contract.js';
import { addCounts, totalOf } from '../run/counts.js';
import { manifestName, type Manifest } from '../run/manifest.js';
import { loadWorkflowArgs } from '../run/stored-args.js';
import type { StepContext, StepSettings } from './context.js';
import { findingsNote } from './notes.js';

const mostWarnings = 100;

function shortened(warnings: readonly string[]): readonly string[] {
  if (warnings.length <= mostWarnings) return warnings;
  const shown = warnings.slice(0, mostWarnings - 1);
  return [...shown, `${manifestName} has ${countOf(warnings.length - shown.length, 'more warning')}.`];
}

/** Publishes the run, if every output holds the number of entities that it should. */
export async function writeManifest(
  context: StepContext,
  run: Run,
  outputs: readonly TransformedOutput[],
  comparison: Comparison,
): Promise<RunSummary> {
  const { store, signal } = context;
  for (const { typename, expected, counts } of outputs) {
    if (totalOf(counts) === expected) continue;
    throw new QuarrykitError(
      'COUNT_MISMATCH',
      `${expected} ${typename} entities were due, but ${totalOf(counts)} were written.`,
    );
  }
  const findings = await findingsNote(context, run).read();
  const { workflowId, runId, connector, connectionName, connectionQualifiedName, metadata, home } = run;
  const manifest: Manifest = {
    formatVersion: 1,
    status: findings.failures.length > 0 ? 'partial' : 'complete',
    workflowId,
    runId,
    connector,
    server: run.server,
    connectionName,
    connectionQualifiedName,
    startedAt: new Date(run.startedAt).toISOString(),
    finishedAt: new Date().toISOString(),
    metadata,
    home,
    counts: addCounts(outputs.map(({ counts }) => counts)),
    outputs: Object.fromEntries(outputs.map(({ typename, expected }) => [typename, expected])),
    changes: comparison.changes,
    ...findings,
    warnings: [...comparison.warnings, ...findings.warnings],
  };
  // The first attempt's manifest stands, so that a late one cannot change a published run.
  await putJson(store, joinKey(run.outputPath, manifestName), manifest, { ifAbsent: true, signal }).catch(
    (error: unknown) => {
      if (!hasCode(error, 'PRECONDITION_FAILED')) throw error;
    },
  );
  const { status, counts, changes, failures, warnings } = manifest;
  return {
    workflowId,
    runId,
    output: store.locate(run.outputPath),
    status,
    counts,
    changes,
    warnings: shortened(warnings),
    failures,
  };
}

export async function discardRun(settings: StepSettings, ids: RunIds): Promise<void> {
  const { store } = settings;
  const { outputPath } = await loadWorkflowArgs(settings, ids);
  if (!(await store.head(joinKey(outputPath, manifestName)))) await deletePrefix(store, outputPath);
}
