import { ScheduleNotFoundError, WorkflowNotFoundError } from '@temporalio/client';

/** Gives undefined where Temporal has no such workflow or schedule. */
export function unlessMissing<T>(answer: Promise<T>): Promise<T | undefined> {
  return answer.catch((error: unknown) => {
    if (error instanceof WorkflowNotFoundError || error instanceof ScheduleNotFoundError) return undefined;
    throw error;
  });
}
