import {
  ActivityCancellationType,
  ApplicationFailure,
  CancellationScope,
  CancelledFailure,
  defineQuery,
  log,
  metricMeter,
  rootCause,
  scheduleActivity,
  setHandler,
  TemporalFailure,
  workflowInfo,
} from '@temporalio/workflow';
import type { Steps } from '../run/contract.js';
import type { Flow } from '../run/orchestrate.js';
import { retryPolicy } from '../run/retry-policy.js';
import type { Progress } from '../steps/context.js';
import {
  progressQueryName,
  type WorkflowInput,
  type WorkflowProgress,
  type WorkflowResult,
} from './protocol.js';
import { recordStage } from './stages.js';

export const progressQuery = defineQuery<WorkflowProgress>(progressQueryName);

/** At 51,200 events Temporal ends a workflow with no chance to clean up. */
const mostEvents = 48_000;

const standardNames: Record<keyof Steps, true> = {
  getWorkflowArgs: true,
  preflightCheck: true,
  fetchDatabases: true,
  fetchSchemas: true,
  fetchTables: true,
  fetchColumns: true,
  fetchProcedures: true,
  fetchAddedKind: true,
  reconcile: true,
  transformData: true,
  findChanges: true,
  writeManifest: true,
  rememberChanges: true,
  uploadToAtlan: true,
  discardRun: true,
};

/** Any name is a step, since only workers know the added ones. The standard ones also survive `{ ...steps }`. */
function proxySteps(call: (name: string, args: unknown[]) => Promise<unknown>): Steps {
  const made = new Map<string, (...args: unknown[]) => Promise<unknown>>();
  return new Proxy(standardNames, {
    get(_, name) {
      if (typeof name !== 'string' || name === 'then') return undefined;
      // The same function each time, so that a flow can pick a step out of a list.
      if (!made.has(name)) made.set(name, (...args) => call(name, args));
      return made.get(name);
    },
  }) as unknown as Steps;
}

/** Temporal takes any other error for a bug in the workflow, and retries its task for ever. */
function asFailure(error: unknown): TemporalFailure {
  if (error instanceof TemporalFailure) return error;
  const { code } = Object(error) as { code?: unknown };
  const type = typeof code === 'string' ? code : 'FLOW_FAILED';
  return ApplicationFailure.fromError(error, { type, nonRetryable: true });
}

function recordExecutionTime(workflowId: string, status: 'success' | 'error'): void {
  metricMeter
    .createGauge('workflow_execution_time_seconds', 'float', undefined, 'How long the last run took')
    .set((Date.now() - workflowInfo().runStartTime.getTime()) / 1000, {
      workflow_id: workflowId,
      workflow_type: 'sql_metadata_extraction',
      status,
    });
}

/**
 * Makes a Temporal workflow of a flow, whose steps become activities. When the flow fails or is cancelled, the
 * other activities are stopped and waited for, and then what the run wrote is discarded.
 */
export function defineWorkflow<Added>(flow: Flow<Added>): (input?: WorkflowInput) => Promise<WorkflowResult> {
  return async (input = {}) => {
    const { concurrency = 16, heartbeatTimeoutMs = 15_000, attemptTimeoutMs = 2 * 3_600_000 } = input;
    const ids = { workflowId: input.workflow_id ?? workflowInfo().workflowId, runId: workflowInfo().runId };
    const running = new Map<Promise<unknown>, string>();
    const stages = new Map<string, Progress>();
    setHandler(progressQuery, () => ({ running: [...running.values()], stages: [...stages.values()] }));

    const steps = proxySteps(async (name, args) => {
      if (workflowInfo().historyLength > mostEvents && name !== 'discardRun') {
        const problem = 'The run has more steps than one workflow can record; split it with include filters.';
        throw ApplicationFailure.nonRetryable(problem, 'TOO_LARGE');
      }
      const activity = scheduleActivity(name, args, {
        startToCloseTimeout: attemptTimeoutMs,
        heartbeatTimeout: heartbeatTimeoutMs,
        retry: retryPolicy,
        cancellationType: ActivityCancellationType.WAIT_CANCELLATION_COMPLETED,
      });
      running.set(activity, name);
      const result = await activity.finally(() => running.delete(activity));
      recordStage(stages, name, result, args);
      return result;
    }) as Steps & Added;

    const scope = new CancellationScope();
    try {
      const summary = await scope.run(() => flow(steps, { ...ids, concurrency }));
      recordExecutionTime(ids.workflowId, 'success');
      log.info('Extraction finished', { output: summary.output, status: summary.status });
      return { ...summary, stages: [...stages.values()] };
    } catch (error) {
      const wasCancelled = CancellationScope.current().consideredCancelled;
      scope.cancel();
      await CancellationScope.nonCancellable(async () => {
        await Promise.allSettled(running.keys());
        await steps.discardRun(ids).catch((reason: unknown) => {
          log.warn(`The files of the failed run could not be deleted: ${rootCause(reason) ?? ''}`);
        });
      });
      recordExecutionTime(ids.workflowId, 'error');
      throw wasCancelled ? new CancelledFailure('The run was cancelled.') : asFailure(error);
    }
  };
}
