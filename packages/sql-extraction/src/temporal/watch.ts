import { setTimeout as sleep } from 'node:timers/promises';
import { QuarrykitError, type Logger } from '@quarrykit/objectstore';
import {
  ActivityFailure,
  ApplicationFailure,
  WorkflowFailedError,
  type Client,
  type WorkflowHandle,
} from '@temporalio/client';
import { arrayFromPayloads } from '@temporalio/common';
import type { RunIds, RunSummary } from '../run/contract.js';
import type { Progress } from '../steps/context.js';
import { progressQueryName, type WorkflowProgress, type WorkflowResult } from './protocol.js';

export interface WatchOptions {
  /** Cancels the run. The call then waits for the workers to clean up, and rejects with the signal's reason. */
  readonly signal?: AbortSignal;
  readonly onProgress?: (progress: Progress) => void;
  /** Hears of retries, and of a run that no worker has taken up. */
  readonly logger?: Logger;
}

const pollIntervalMs = 500;
const queryTimeoutMs = 2000;
const patienceMs = 5000;

/** The workflow's failure as the error that the embedded runner would have thrown. */
function errorOf({ cause }: WorkflowFailedError): QuarrykitError {
  const reason = cause instanceof ActivityFailure ? cause.cause : cause;
  if (reason instanceof ApplicationFailure)
    return new QuarrykitError(reason.type ?? 'RUN_FAILED', reason.message, {
      retryable: !reason.nonRetryable,
    });
  const subject = cause instanceof ActivityFailure ? `The step ${cause.activityType}` : 'The run';
  return new QuarrykitError(
    'RUN_FAILED',
    `${subject} did not finish: ${reason?.message ?? 'no reason given'}.`,
    {
      cause,
    },
  );
}

/** Passes on what is new of each stage. */
function reporter({ onProgress }: WatchOptions): (progress: Progress) => void {
  const stages = new Map<string, Progress>();
  return (progress: Progress): void => {
    const key = `${progress.step}/${progress.typename ?? ''}`;
    const last = stages.get(key);
    if (last && (progress.done ? last.done && last.count === progress.count : last.done)) return;
    stages.set(key, progress);
    onProgress?.(progress);
  };
}

/** Gives the function that looks at the run once. */
function observer(
  client: Client,
  handle: WorkflowHandle,
  report: (progress: Progress) => void,
  logger?: Logger,
): () => Promise<void> {
  const since = Date.now();
  const warnings = new Set<string>();
  const warn = (message: string): void => {
    if (warnings.size < warnings.add(message).size) logger?.warn(message);
  };
  let queriedAt = 0;

  return async () => {
    const { raw, historyLength, taskQueue } = await handle.describe();
    // Until a worker takes the first task, history holds only the start and that task.
    if (historyLength <= 2) {
      if (Date.now() - since > patienceMs)
        warn(`No worker has taken the run from the task queue "${taskQueue}"; start one, and it will.`);
      return;
    }
    for (const { activityType, attempt, lastFailure, heartbeatDetails } of raw.pendingActivities ?? []) {
      if (lastFailure)
        warn(
          `Retrying ${activityType?.name ?? ''} after attempt ${(attempt ?? 2) - 1}: ${lastFailure.message ?? ''}`,
        );
      // A codec's payloads are opaque here. Such a run shows each stage as it finishes.
      const { payloadConverter, payloadCodecs } = client.options.loadedDataConverter;
      if (payloadCodecs.length > 0) continue;
      const [beat] = arrayFromPayloads(payloadConverter, heartbeatDetails?.payloads) as (
        Progress | undefined
      )[];
      if (beat?.step === 'fetch' || beat?.step === 'upload') report({ ...beat, done: false });
    }
    // A query is work for a worker, and its answer changes only with history.
    if (historyLength === queriedAt) return;
    const progress = await client.withDeadline(Date.now() + queryTimeoutMs, () =>
      handle.query<WorkflowProgress>(progressQueryName),
    );
    queriedAt = historyLength;
    progress.stages.forEach(report);
  };
}

/** Waits for a run's summary, and reports its progress as the embedded runner does. */
export async function watchExtraction(
  client: Client,
  { workflowId, runId }: RunIds,
  options: WatchOptions = {},
): Promise<RunSummary> {
  const { signal, logger } = options;
  const handle = client.workflow.getHandle(workflowId, runId);
  const report = reporter(options);
  const look = observer(client, handle, report, logger);
  const ended = new AbortController();
  // A look fails while no worker is up. That costs one update of the display, and says nothing of the run.
  // Each has a signal of its own, as the client never takes its listeners off one.
  const tryLook = (): Promise<void> =>
    client.withAbortSignal(AbortSignal.any([ended.signal]), look).catch(() => undefined);
  const watching = (async () => {
    while (await sleep(pollIntervalMs, true, { signal: ended.signal }).catch(() => false)) await tryLook();
  })();
  const cancel = (): void => {
    logger?.warn('Cancelling, and waiting for the workers to delete what the run wrote.');
    handle.cancel().catch(() => logger?.warn(`Workflow ${workflowId} could not be cancelled.`));
  };
  if (signal?.aborted) cancel();
  signal?.addEventListener('abort', cancel);

  try {
    const { stages, ...summary } = (await handle.result()) as WorkflowResult;
    stages.forEach(report);
    return summary;
  } catch (error) {
    signal?.throwIfAborted();
    throw error instanceof WorkflowFailedError ? errorOf(error) : error;
  } finally {
    signal?.removeEventListener('abort', cancel);
    ended.abort();
    await watching;
  }
}
