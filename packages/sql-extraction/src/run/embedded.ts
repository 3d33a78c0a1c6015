import { setMaxListeners } from 'node:events';
import { messageOf } from '@quarrykit/objectstore';
import pRetry from 'p-retry';
import type { Attempt, StepSettings } from '../steps/context.js';
import { createSteps, type CustomSteps } from '../steps/create-steps.js';
import type { RunIds, Steps } from './contract.js';
import { retryPolicy } from './retry-policy.js';
import { isWorthRetrying } from './retryable.js';

/** Runs a flow in this process. When it fails, its other steps are stopped, and what it wrote is discarded. */
export async function runEmbedded<T, Added>(
  flow: (steps: Steps & Added) => Promise<T>,
  ids: RunIds,
  settings: StepSettings,
  { signal: cancelled, onProgress, steps: custom }: Partial<Attempt> & { steps?: CustomSteps<Added> },
): Promise<T> {
  const failed = new AbortController();
  const signal = AbortSignal.any(cancelled ? [cancelled, failed.signal] : [failed.signal]);
  setMaxListeners(0, signal);
  const attempts: Promise<unknown>[] = [];

  const steps = createSteps(settings, custom, (name, call) => (...args) => {
    if (name === 'discardRun') return call({ signal: new AbortController().signal }, args);
    return pRetry(() => attempts[attempts.push(call({ signal, onProgress }, args)) - 1], {
      retries: retryPolicy.maximumAttempts - 1,
      minTimeout: retryPolicy.initialInterval,
      factor: retryPolicy.backoffCoefficient,
      signal,
      shouldRetry({ error, attemptNumber }) {
        if (signal.aborted || !isWorthRetrying(name, error, attemptNumber)) return false;
        settings.logger?.warn(`Retrying ${name} after attempt ${attemptNumber}: ${messageOf(error)}`);
        return true;
      },
    });
  });

  try {
    return await flow(steps);
  } catch (error) {
    failed.abort(error);
    await Promise.allSettled(attempts);
    await steps.discardRun(ids).catch((reason: unknown) => {
      settings.logger?.warn(
        `The files of the failed run ${ids.runId} could not be deleted: ${messageOf(reason)}`,
      );
    });
    throw cancelled?.aborted ? cancelled.reason : error;
  }
}
