import { failedOutcome } from '@quarrykit/ids-context';
import { QuarrykitError, type ObjectStore } from '@quarrykit/objectstore';
import { ActivityFailure, ApplicationFailure, WorkflowFailedError } from '@temporalio/client';
import { uploadTask } from '../../ids/bundle.js';
import { addInput } from '../../ids/inputs.js';
import type { RunSettings } from '../../ids/job.js';
import { connectClient, type TemporalOptions } from '../../temporal/connection.js';
import type { idsTask } from '../../temporal/ids-workflow.js';
import { printable } from '../../terminal/output.js';
import type { Runner } from './run.js';

/** The task's own error, out of Temporal's wrappers. */
function causeOf(error: unknown): unknown {
  if (error instanceof WorkflowFailedError || error instanceof ActivityFailure) return causeOf(error.cause);
  if (!(error instanceof ApplicationFailure)) return error;
  return new QuarrykitError(error.type ?? 'TASK_FAILED', error.message, { retryable: !error.nonRetryable });
}

/** Sends the task and each input to the store, and starts a workflow for each input. */
export async function temporalRunner(
  {
    folder,
    store,
    settings,
    signal,
  }: { folder: string; store: ObjectStore; settings: RunSettings; signal: AbortSignal },
  options: TemporalOptions & { readonly taskQueue: string },
): Promise<Runner> {
  const { taskQueue } = options;
  const script = await uploadTask(folder, store, signal);
  const client = await connectClient(options);
  process.stderr.write(
    `Run ${settings.workflowId} goes to the workers of the queue ${printable(taskQueue)}\n`,
  );
  return {
    [Symbol.asyncDispose]: async () => client[Symbol.asyncDispose](),
    async run(file, taskId) {
      let cancelling: Promise<unknown> | undefined;
      const cancel = (): void => {
        cancelling = client.workflow
          .getHandle(taskId)
          .cancel()
          .catch(() => undefined);
      };
      try {
        const input = await addInput(file, { ...settings, store, signal });
        const args = { ...settings, script, taskId, input };
        const handle = await client.workflow.start<typeof idsTask>('idsTask', {
          workflowId: taskId,
          taskQueue,
          args: [args],
        });
        if (signal.aborted) cancel();
        signal.addEventListener('abort', cancel);
        return await client.withAbortSignal(signal, () => handle.result());
      } catch (error) {
        await cancelling;
        return failedOutcome(causeOf(error));
      } finally {
        signal.removeEventListener('abort', cancel);
      }
    },
  };
}
