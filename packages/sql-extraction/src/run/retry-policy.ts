import type { Steps } from './contract.js';

export interface RetryPolicy {
  readonly maximumAttempts: number;
  /** The first wait, in milliseconds. */
  readonly initialInterval: number;
  readonly backoffCoefficient: number;
}

/** How both runners retry a step. An error that says it is not retryable ends the step at once. */
export function retryPolicyOf(step: keyof Steps | (string & {})): RetryPolicy {
  // Someone is usually waiting on preflight, and a server that is not there is mostly a typing mistake.
  const maximumAttempts = step === 'preflightCheck' || step === 'discardRun' ? 2 : 6;
  return { maximumAttempts, initialInterval: 1000, backoffCoefficient: 2 };
}
