import type { Client, WorkflowExecutionDescription } from '@temporalio/client';
import { unlessMissing } from './missing.js';

/**
 * Finds a run by the ids that its summary has, or without a run id the latest. Temporal gives each run of a schedule
 * a workflow id of its own, so the schedule's recent runs are looked through as well.
 */
export async function describeExtraction(
  client: Client,
  { workflowId, runId }: { readonly workflowId: string; readonly runId?: string },
): Promise<WorkflowExecutionDescription | undefined> {
  const schedule = await unlessMissing(client.schedule.getHandle(workflowId).describe());
  const scheduled = schedule?.info.recentActions
    .map(({ action }) => action.workflow)
    .findLast(({ firstExecutionRunId }) => firstExecutionRunId === (runId ?? firstExecutionRunId));
  const found = await Promise.all(
    [workflowId, ...(scheduled ? [scheduled.workflowId] : [])].map((id) =>
      unlessMissing(client.workflow.getHandle(id, runId).describe()),
    ),
  );
  return found.filter((run) => run !== undefined).sort((a, b) => +b.startTime - +a.startTime)[0];
}
