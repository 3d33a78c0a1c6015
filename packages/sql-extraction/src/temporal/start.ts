import { isDeepStrictEqual } from 'node:util';
import { messageOf, QuarrykitError, stateStore, type ObjectStore } from '@quarrykit/objectstore';
import {
  ScheduleAlreadyRunning,
  ScheduleOverlapPolicy,
  WorkflowExecutionAlreadyStartedError,
  type Client,
} from '@temporalio/client';
import type { RunIds } from '../run/contract.js';
import { newRunIds } from '../run/extract.js';
import {
  checkArgs,
  defaultApp,
  readWorkflowArgs,
  saveWorkflowArgs,
  type StoredArgs,
} from '../run/stored-args.js';
import { unlessMissing } from './missing.js';
import { defaultTaskQueue, workflowType, type WorkflowInput } from './protocol.js';
import { claimStart } from './start-claim.js';

export interface StartOptions extends Omit<WorkflowInput, 'workflow_id'> {
  /** The store that the workers use. The arguments reach them through it, and not through Temporal. */
  readonly store: ObjectStore;
  readonly args: StoredArgs;
  /** Where `args` are the stored ones with these laid over them, only these are saved, so no other change is undone. */
  readonly changedArgs?: Partial<StoredArgs>;
  /** Default: `quarrykit`. */
  readonly app?: string;
  /** Default: a new one. */
  readonly workflowId?: string;
  /** Default: `quarrykit`. */
  readonly taskQueue?: string;
  /** Default: `sqlMetadataExtraction`. */
  readonly workflowType?: string;
}

const beingMade = 'Paused until its arguments are stored';

interface Launch {
  readonly workflowId: string;
  readonly workflowType: string;
  readonly taskQueue: string;
  readonly args: [WorkflowInput];
}

function launchOf(options: StartOptions): Launch {
  const { workflowId = newRunIds().workflowId, concurrency, heartbeatTimeoutMs, attemptTimeoutMs } = options;
  return {
    workflowId,
    workflowType: options.workflowType ?? workflowType,
    taskQueue: options.taskQueue ?? defaultTaskQueue,
    args: [{ workflow_id: workflowId, concurrency, heartbeatTimeoutMs, attemptTimeoutMs }],
  };
}

async function saveArgs(workflowId: string, options: StartOptions): Promise<void> {
  const { store, app = defaultApp, args, changedArgs } = options;
  if (changedArgs) await stateStore(store, app).merge('workflows', workflowId, changedArgs);
  else await saveWorkflowArgs(options, workflowId, args);
}

/** A schedule's runs read the arguments that are stored under its id, so a single run may not change them. */
async function protectSchedule(client: Client, workflowId: string, options: StartOptions): Promise<void> {
  const stored = await readWorkflowArgs(options, workflowId);
  if (!stored || isDeepStrictEqual(stored, JSON.parse(JSON.stringify(options.args)))) return;
  if (!(await unlessMissing(client.schedule.getHandle(workflowId).describe()))) return;
  throw new QuarrykitError(
    'SCHEDULE_EXISTS',
    `${workflowId} is a schedule with other arguments; change the schedule, or give this run another workflow id.`,
  );
}

/** Stores the arguments and starts a run. Fails with `ALREADY_RUNNING` while that workflow id has one going. */
export async function startExtraction(client: Client, options: StartOptions): Promise<RunIds> {
  const { workflowType: type, ...launch } = launchOf(options);
  const { workflowId } = launch;
  const busy = (): QuarrykitError =>
    new QuarrykitError('ALREADY_RUNNING', `Workflow ${workflowId} is still running; wait for it or stop it.`);
  checkArgs(workflowId, options.args);
  await using claim = await claimStart(options, workflowId);
  if (!claim) throw busy();
  if (options.workflowId !== undefined) {
    // Asked first, because that run may not have read its own arguments yet.
    const last = await unlessMissing(client.workflow.getHandle(workflowId).describe());
    if (last?.status.name === 'RUNNING') throw busy();
    await protectSchedule(client, workflowId, options);
  }
  await saveArgs(workflowId, options);
  try {
    return { workflowId, runId: (await client.workflow.start(type, launch)).firstExecutionRunId };
  } catch (error) {
    throw error instanceof WorkflowExecutionAlreadyStartedError ? busy() : error;
  }
}

/**
 * Creates or changes the Temporal Schedule named after the workflow id. Each of its runs has a new run id and the
 * same stored arguments. One that falls due while the last is still going is skipped. `cron` is in UTC, unless it
 * starts with `CRON_TZ=<zone>`.
 */
export async function scheduleExtraction(
  client: Client,
  cron: string,
  options: StartOptions,
): Promise<{ workflowId: string; nextRunAt: Date | undefined }> {
  // Not of the form of a single run's id, whose arguments are deleted when the run is pruned.
  const { workflowId = `schedule-${newRunIds().runId}` } = options;
  const action = { type: 'startWorkflow', ...launchOf({ ...options, workflowId }) } as const;
  const spec = { cronExpressions: [cron] };
  const schedule = client.schedule.getHandle(workflowId);
  checkArgs(workflowId, options.args);
  if (options.args.confirm_removals) {
    const problem = 'Removals are confirmed for one run, and not for every run of a schedule.';
    throw new QuarrykitError('INVALID_OPTION', problem);
  }
  // The arguments are saved only once Temporal has accepted the times, and until then a new schedule is paused.
  let isNew = true;
  try {
    const policies = { overlap: ScheduleOverlapPolicy.SKIP };
    await client.schedule
      .create({ scheduleId: workflowId, spec, action, policies, state: { paused: true, note: beingMade } })
      .catch((error: unknown) => {
        if (!(error instanceof ScheduleAlreadyRunning)) throw error;
        isNew = false;
        return schedule.update((previous) => {
          if (previous.action.taskQueue === action.taskQueue) return { ...previous, spec, action };
          throw new Error(`${workflowId} is a schedule of another task queue`);
        });
      });
  } catch (cause) {
    const problem = `The schedule "${cron}" could not be set: ${messageOf((cause as Error).cause ?? cause)}`;
    throw new QuarrykitError('SCHEDULE_FAILED', problem, { cause });
  }
  await saveArgs(workflowId, options).catch(async (error: unknown) => {
    if (isNew) await schedule.delete();
    throw error;
  });
  const { state, info } = await schedule.describe();
  // One that an operator paused stays so.
  const staysPaused = state.paused && state.note !== beingMade;
  if (state.paused && !staysPaused) await schedule.unpause();
  return { workflowId, nextRunAt: staysPaused ? undefined : info.nextActionTimes[0] };
}
