import type { RunSummary } from '../run/contract.js';
import type { Progress } from '../steps/context.js';

// What a client and the workflow agree on. It is loaded inside the workflow sandbox too.

export const workflowType = 'sqlMetadataExtraction';
export const defaultTaskQueue = 'quarrykit';
export const progressQueryName = 'progress';

export interface WorkflowInput {
  /** Names the stored arguments and the runs' folder. Default: the workflow's own id. */
  readonly workflow_id?: string;
  /** The most transforms that run at once, over all workers. Default: 16. */
  readonly concurrency?: number;
  /** How long a worker may be silent before its step goes to another, in milliseconds. Default: 15 seconds. */
  readonly heartbeatTimeoutMs?: number;
  /** The longest that one attempt at a step may take, in milliseconds. Default: 2 hours. */
  readonly attemptTimeoutMs?: number;
}

/** It has the finished stages, as a query of a workflow that has ended makes a worker replay all of its history. */
export type WorkflowResult = RunSummary & Pick<WorkflowProgress, 'stages'>;

/** The answer to the progress query. What a running step has done so far is in its heartbeat. */
export interface WorkflowProgress {
  /** The steps that are running or waiting for a worker. */
  readonly running: readonly string[];
  /** What finished steps came to. Transforms are summed for each typename. */
  readonly stages: readonly Progress[];
}
