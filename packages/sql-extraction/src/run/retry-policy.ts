/** How both runners retry a step. The first wait is in milliseconds; the five waits come to 31 seconds. */
export const retryPolicy = { maximumAttempts: 6, initialInterval: 1000, backoffCoefficient: 2 } as const;
