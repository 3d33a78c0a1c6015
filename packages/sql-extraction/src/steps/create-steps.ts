import type { Kind } from '../raw/columns.js';
import type { FetchStep, Steps } from '../run/contract.js';
import { loadWorkflowArgs } from '../run/stored-args.js';
import { findChanges, rememberChanges } from './changes.js';
import type { Attempt, StepContext, StepSettings } from './context.js';
import { fetchKind } from './fetch.js';
import { discardRun, writeManifest } from './finish.js';
import { preflightCheck } from './preflight.js';
import { reconcile } from './reconcile.js';
import { transformData } from './transform.js';

/** The steps, without retries. `attempt` is called as each begins. */
export function createSteps(settings: StepSettings, attempt: () => Attempt): Steps {
  const context = (): StepContext => ({ ...settings, ...attempt() });
  const fetch =
    (kind: Kind): FetchStep =>
    (run) =>
      fetchKind(context(), run, kind);
  return {
    getWorkflowArgs: (ids) => loadWorkflowArgs(settings, ids),
    preflightCheck: (args) => preflightCheck(context(), args),
    fetchDatabases: fetch('database'),
    fetchSchemas: fetch('schema'),
    fetchTables: fetch('table'),
    fetchColumns: fetch('column'),
    fetchProcedures: fetch('procedure'),
    reconcile: (run, fetched) => reconcile(context(), run, fetched),
    transformData: (input) => transformData(context(), input),
    findChanges: (run, outputs) => findChanges(context(), run, outputs),
    writeManifest: (run, outputs, comparison) => writeManifest(context(), run, outputs, comparison),
    rememberChanges: (run, outputs) => rememberChanges(context(), run, outputs),
    discardRun: (ids) => discardRun(settings, ids),
  };
}
