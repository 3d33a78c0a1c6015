// The entry for workflow code. All that it imports must be fit for Temporal's sandbox.
import { orchestrate } from '../run/orchestrate.js';
import { defineWorkflow } from './define-workflow.js';

export type { Run, RunSummary, Steps, WorkflowArgs } from '../run/contract.js';
export {
  fetchAndTransform,
  getFetchFunctions,
  getTransformBatches,
  orchestrate,
  publishRun,
  runExitActivities,
  type Flow,
  type OrchestrateInput,
} from '../run/orchestrate.js';
export { defineWorkflow, progressQuery } from './define-workflow.js';
export type { WorkflowInput, WorkflowProgress, WorkflowResult } from './protocol.js';

/** The standard extraction. Export it from a worker's workflows module. */
export const sqlMetadataExtraction = defineWorkflow(orchestrate);
