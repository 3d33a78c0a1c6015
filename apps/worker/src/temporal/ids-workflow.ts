import type { FilePointer, TaskOutcome } from '@quarrykit/ids-context';
import { proxyActivities } from '@temporalio/workflow';
import type { RunSettings } from '../ids/job.js';

export interface IdsTaskArgs extends RunSettings {
  /** The digest of the task's bundle in the store. */
  readonly script: string;
  readonly taskId: string;
  readonly input: FilePointer;
}

export interface IdsActivities {
  readonly runIdsTask: (args: IdsTaskArgs) => Promise<TaskOutcome>;
}

/** One task on one input. */
export function idsTask(args: IdsTaskArgs): Promise<TaskOutcome> {
  return proxyActivities<IdsActivities>({
    startToCloseTimeout: '24 hours',
    heartbeatTimeout: '10 seconds',
    retry: { maximumAttempts: 3 },
  }).runIdsTask(args);
}
