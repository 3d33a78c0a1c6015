import { mkdtempSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { TaskOutcome } from '@quarrykit/ids-context';
import { isQuarrykitError, type ObjectStore } from '@quarrykit/objectstore';
import { ApplicationFailure, Context } from '@temporalio/activity';
import { unpackTask } from '../ids/bundle.js';
import { TaskPool } from '../ids/task-pool.js';
import type { IdsActivities, IdsTaskArgs } from './ids-workflow.js';

/** A task's files and processes on this worker. */
interface Installation {
  readonly parent: string;
  readonly folder: Promise<string>;
  readonly pool: TaskPool;
  users: number;
  removal?: NodeJS.Timeout;
}

/** Long enough for the next input of a run to find the task still loaded. */
const IDLE_MS = 2000;
/** Temporal refuses a payload of 2 MB. */
const MAX_OUTCOME_CHARACTERS = 500_000;

/** For a worker that was started with `--no-tasks`. */
export const noIdsActivities: IdsActivities = {
  runIdsTask() {
    const message =
      'The worker runs no task scripts (--no-tasks). Give ids run the --task-queue of one that does.';
    throw ApplicationFailure.create({ message, type: 'TASKS_REFUSED' });
  },
};

export function idsActivities(store: ObjectStore): IdsActivities {
  const installed = new Map<string, Installation>();

  async function attempt(args: IdsTaskArgs, { cancellationSignal, log }: Context): Promise<TaskOutcome> {
    const key = `${args.script} ${args.function ?? ''}`;
    if (!installed.has(key)) {
      const parent = mkdtempSync(join(tmpdir(), 'quarrykit-script-'));
      installed.set(key, {
        parent,
        folder: unpackTask(args.script, store, parent),
        pool: new TaskPool(),
        users: 0,
      });
    }
    const task = installed.get(key)!;
    const remove = async (): Promise<void> => {
      installed.delete(key);
      await task.pool[Symbol.asyncDispose]();
      await rm(task.parent, { recursive: true, force: true });
    };
    task.users++;
    clearTimeout(task.removal);
    let folder;
    try {
      folder = await task.folder;
      // Only a file of the store can be an input here, never a path on the worker.
      const { type, bucket, fileKey, fileId, version } = args.input;
      const input = { type, bucket, fileKey, fileId, version };
      return await task.pool.run(
        { ...args, input, folder, store: store.locate('') },
        cancellationSignal,
        (entry) => void log.info('Task log', { entry }),
      );
    } finally {
      if (--task.users === 0) task.removal = setTimeout(() => void remove(), folder ? IDLE_MS : 0);
    }
  }

  return {
    async runIdsTask(args) {
      const context = Context.current();
      const heartbeat = setInterval(() => context.heartbeat(), 500);
      try {
        const outcome = await attempt(args, context);
        if (outcome.status === 'completed') {
          if (JSON.stringify(outcome).length <= MAX_OUTCOME_CHARACTERS) return outcome;
          return { ...outcome, result: { truncated: true }, outputs: outcome.outputs.slice(0, 100) };
        }
        if (!context.cancellationDetails?.workerShutdown) context.cancellationSignal.throwIfAborted();
        const { message, code = 'TASK_FAILED', retryable } = outcome.result.error;
        throw ApplicationFailure.create({
          message: message.slice(0, 100_000),
          type: code,
          nonRetryable: !retryable,
        });
      } catch (error) {
        if (!isQuarrykitError(error)) throw error;
        throw ApplicationFailure.create({
          message: error.message,
          type: error.code,
          nonRetryable: !error.retryable,
        });
      } finally {
        clearInterval(heartbeat);
      }
    },
  };
}
