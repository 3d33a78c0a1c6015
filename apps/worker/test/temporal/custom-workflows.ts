import {
  defineWorkflow,
  fetchAndTransform,
  getFetchFunctions,
  orchestrate,
  publishRun,
} from '@quarrykit/sql-extraction/workflow';

export { sqlMetadataExtraction } from '@quarrykit/sql-extraction/workflow';

/** The standard run, and then an activity of the user's own. */
export const customMetadataWorkflow = defineWorkflow(async (steps, input) => {
  const summary = await orchestrate(steps, input);
  await steps.customProcessing(await steps.getWorkflowArgs(input));
  return summary;
});

export const withoutProcedures = defineWorkflow(async (steps, input) => {
  const run = await steps.preflightCheck(await steps.getWorkflowArgs(input));
  const fetches = getFetchFunctions(steps).filter((fetch) => fetch !== steps.fetchProcedures);
  return publishRun(steps, run, await fetchAndTransform(steps, run, fetches));
});

export const withABug = defineWorkflow(async (steps, input) => {
  await steps.fetchTables(await steps.preflightCheck(await steps.getWorkflowArgs(input)));
  throw new TypeError('A slip in the flow');
});
