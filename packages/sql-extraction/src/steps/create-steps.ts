import type { Kind } from '../raw/columns.js';
import type { FetchStep, Steps } from '../run/contract.js';
import { loadWorkflowArgs } from '../run/stored-args.js';
import { addedKindsFor, fetchAddedKind, transformAddedKind } from './added-kinds.js';
import { findChanges, rememberChanges } from './changes.js';
import type { Attempt, StepContext, StepSettings } from './context.js';
import { fetchKind } from './fetch.js';
import { discardRun, writeManifest } from './finish.js';
import { deleteNotes } from './notes.js';
import { preflightCheck } from './preflight.js';
import { RawCache } from './raw-cache.js';
import { reconcile } from './reconcile.js';
import { transformData } from './transform.js';
import { discardUpload, uploadToAtlan } from './upload.js';

/** A step as a flow calls it. Its arguments and result are small, plain JSON. */
export type Step = (...args: never[]) => Promise<unknown>;

/** Steps as they are written: each takes the context of its attempt, then what the flow passed. */
export type StepDefinitions<S> = {
  readonly [Name in keyof S]: S[Name] extends (...args: infer Args) => infer Result
    ? (context: StepContext, ...args: Args) => Result
    : never;
};

/** Steps to add, and standard ones to replace. */
export type CustomSteps<Added> = StepDefinitions<Added> & Partial<StepDefinitions<Steps>>;

const fetch =
  (kind: Kind): StepDefinitions<{ fetch: FetchStep }>['fetch'] =>
  (context, run) =>
    fetchKind(context, run, kind);

/** A replacement for one of these may call it. */
export const standardSteps: StepDefinitions<Steps> = {
  getWorkflowArgs: loadWorkflowArgs,
  async preflightCheck(context, args) {
    const run = await preflightCheck(context, args);
    return { ...run, addedKinds: addedKindsFor(context, run).map(({ typeName }) => typeName) };
  },
  fetchDatabases: fetch('database'),
  fetchSchemas: fetch('schema'),
  fetchTables: fetch('table'),
  fetchColumns: fetch('column'),
  fetchProcedures: fetch('procedure'),
  fetchAddedKind,
  reconcile,
  transformData: (context, input) => transformAddedKind(context, input) ?? transformData(context, input),
  findChanges,
  writeManifest,
  rememberChanges,
  uploadToAtlan,
  async discardRun(context, ids) {
    await discardRun(context, ids);
    const args = await loadWorkflowArgs(context, ids);
    await deleteNotes(context, args);
    await discardUpload(context, args);
  },
};

/** Gives every step to a runner's `wrap`, as a function that makes one attempt at it. */
export function createSteps<Added>(
  settings: StepSettings,
  custom: CustomSteps<Added> | undefined,
  wrap: (name: string, call: (attempt: Attempt, args: never[]) => Promise<unknown>) => Step,
): Steps & Added {
  const definitions = Object.entries({ ...standardSteps, ...custom } as StepDefinitions<
    Record<string, Step>
  >);
  const rawCache = new RawCache(settings.store);
  const steps = definitions.map(([name, step]) => [
    name,
    wrap(name, async (attempt, args) => step({ ...settings, ...attempt, rawCache }, ...args)),
  ]);
  return Object.fromEntries(steps) as Steps & Added;
}
