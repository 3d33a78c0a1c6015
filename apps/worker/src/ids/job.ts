import type { FilePointer, LogEntry, TaskOutcome } from '@quarrykit/ids-context';

/** What the tasks of one run share. It holds no secrets, only their names. */
export interface RunSettings {
  /** The slug of the function. */
  readonly function?: string;
  readonly orgSlug: string;
  readonly pipelineId?: string;
  readonly workflowId: string;
  readonly pipelineConfig: Record<string, unknown>;
  readonly timeoutSeconds?: number;
}

/** A file that is not yet in the store. */
export interface InputFile {
  /** An absolute path or a URI. */
  readonly location: string;
  readonly sourceId?: string;
}

export interface Job extends RunSettings {
  readonly folder: string;
  readonly store: string;
  readonly taskId: string;
  /** Without one, the task is only loaded, to see that it can be. */
  readonly input?: InputFile | FilePointer;
}

/** From a task's process to its parent. */
export type Report =
  { readonly log: LogEntry } | { readonly outcome: TaskOutcome; readonly isLast?: boolean };
