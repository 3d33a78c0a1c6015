import { setMaxListeners } from 'node:events';
import { isQuarrykitError, messageOf } from '@quarrykit/objectstore';
import pRetry from 'p-retry';
import type { Attempt, StepSettings } from '../steps/context.js';
import { createSteps } from '../steps/create-steps.js';
import type { RunIds, Steps } from './contract.js';
import { retryPolicyOf } from './retry-policy.js';

type Step = (...args: never[]) => Promise<unknown>;

/** Runs a flow in this process. When it fails, its other steps are stopped, and what it wrote is discarded. */
export async function runEmbedded<T>(
  flow: (steps: Steps) => Promise<T>,
  ids: RunIds,
  settings: StepSettings,
  { signal: cancelled, onProgress }: Partial<Attempt>,
): Promise<T> {
  const failed = new AbortController();
  const signal = AbortSignal.any(cancelled ? [cancelled, failed.signal] : [failed.signal]);
  setMaxListeners(0, signal);
  const steps = createSteps(settings, () => ({ signal, onProgress }));
  const attempts: Promise<unknown>[] = [];

  const withRetries = (name: string, step: Step): Step => {
    const { maximumAttempts, initialInterval, backoffCoefficient } = retryPolicyOf(name);
    return (...args) =>
      pRetry(() => attempts[attempts.push(step(...args)) - 1], {
        retries: maximumAttempts - 1,
        minTimeout: initialInterval,
        factor: backoffCoefficient,
        signal,
        shouldRetry({ error, attemptNumber }) {
          if (signal.aborted || (isQuarrykitError(error) && !error.retryable)) return false;
          settings.logger?.warn(
            `Retrying ${name} after attempt ${attemptNumber} of ${maximumAttempts}: ${messageOf(error)}`,
          );
          return true;
        },
      });
  };

  try {
    const retrying = Object.entries(steps).map(([name, step]) => [name, withRetries(name, step as Step)]);
    return await flow(Object.fromEntries(retrying) as Steps);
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
