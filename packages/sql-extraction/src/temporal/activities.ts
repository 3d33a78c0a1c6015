import { setMaxListeners } from 'node:events';
import { isQuarrykitError, messageOf, QuarrykitError } from '@quarrykit/objectstore';
import { ApplicationFailure, Context } from '@temporalio/activity';
import type { Steps } from '../run/contract.js';
import { isWorthRetrying } from '../run/retryable.js';
import type { Attempt, Progress, StepSettings } from '../steps/context.js';
import { createSteps, type CustomSteps } from '../steps/create-steps.js';

export interface ActivitySettings<Added = unknown> extends Omit<StepSettings, 'logger' | 'args'> {
  /** Steps to add, and standard ones to replace. */
  readonly steps?: CustomSteps<Added>;
}

/** A worker hears of a cancellation only in the answer to a heartbeat, so they are frequent. */
const heartbeatIntervalMs = 500;

/** Temporal takes 2 MB, and a result is passed on to later steps along with others. */
const mostResultBytes = 1_500_000;

function checkSize(name: string, result: unknown): void {
  const bytes = Buffer.byteLength(JSON.stringify([result]));
  if (bytes <= mostResultBytes) return;
  throw new QuarrykitError(
    'TOO_LARGE',
    `The step ${name} gave ${bytes} bytes, and at most ${mostResultBytes} can pass between steps; shorten the filters, or split the run.`,
  );
}

function failureOf(context: Context, name: string, error: unknown): unknown {
  if (context.cancellationDetails?.workerShutdown)
    return ApplicationFailure.retryable('Its worker shut down.', 'WORKER_SHUTDOWN');
  if (context.cancellationSignal.aborted) return context.cancellationSignal.reason;
  if (error instanceof ApplicationFailure) return error;
  // The cause stays behind: history keeps a failure for as long as the workflow, and anyone who can see it reads it.
  return ApplicationFailure.create({
    message: messageOf(error),
    type: isQuarrykitError(error) ? error.code : 'STEP_FAILED',
    nonRetryable: !isWorthRetrying(name, error, context.info.attempt),
  });
}

async function asActivity(name: string, call: (attempt: Attempt) => Promise<unknown>): Promise<unknown> {
  const context = Context.current();
  const { cancellationSignal: signal, metricMeter: meter } = context;
  setMaxListeners(0, signal);
  let progress: Progress | undefined;
  const heartbeat = setInterval(() => context.heartbeat(progress), heartbeatIntervalMs);
  const started = performance.now();
  try {
    const result = await call({ signal, logger: context.log, onProgress: (latest) => (progress = latest) });
    checkSize(name, result);
    meter
      .createCounter(
        'activity_records_total',
        undefined,
        'Tables seen, rows fetched, entities or files written',
      )
      .add(progress?.count ?? 0, progress?.typename ? { typename: progress.typename } : {});
    return result;
  } catch (error) {
    const failure = failureOf(context, name, error);
    if (failure instanceof ApplicationFailure)
      meter
        .createCounter('activity_errors_total', undefined, 'Failed attempts')
        .add(1, { error: failure.type ?? '' });
    throw failure;
  } finally {
    clearInterval(heartbeat);
    meter
      .createHistogram('activity_execution_time_seconds', 'float', undefined, 'How long attempts took')
      .record((performance.now() - started) / 1000);
  }
}

/** Every step as a Temporal activity, with heartbeats, cancellation, metrics, and logs that name the run. */
export function getActivities<Added = unknown>({
  steps,
  ...settings
}: ActivitySettings<Added>): Steps & NoInfer<Added> {
  return createSteps(
    settings,
    steps,
    (name, call) =>
      (...args) =>
        asActivity(name, (attempt) => call(attempt, args)),
  );
}
