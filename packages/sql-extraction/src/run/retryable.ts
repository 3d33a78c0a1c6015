import { hasCode, isQuarrykitError } from '@quarrykit/objectstore';

/** Whether a step should be tried again after this error, if the policy has attempts left. Attempts count from 1. */
export function isWorthRetrying(step: string, error: unknown, attempt: number): boolean {
  if (isQuarrykitError(error) && !error.retryable) return false;
  // Someone is usually waiting on preflight, and a database that is not there is mostly a typing mistake.
  return step !== 'preflightCheck' || attempt < 2 || hasCode(error, 'STORE_UNAVAILABLE');
}
