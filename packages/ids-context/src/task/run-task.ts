import { randomUUID } from 'node:crypto';
import {
  deletePrefix,
  getJson,
  hasCode,
  listObjects,
  messageOf,
  putJson,
  type ObjectStore,
} from '@quarrykit/objectstore';
import { buildContext, identityOf, type ContextOptions } from '../context/create-context.js';
import { Scope } from '../context/scope.js';
import { Secrets } from '../context/secrets.js';
import { bookkeeping } from '../lake/keys.js';
import { Lake } from '../lake/lake.js';
import type { FilePointer, FileRecord } from '../lake/record.js';
import { toJsonText } from '../schema/json.js';
import type { Task } from './task-folder.js';

export interface TaskFailure {
  readonly message: string;
  readonly code?: string;
  readonly stack?: string;
  /** False where another attempt cannot help, as with an invalid document. */
  readonly retryable: boolean;
}

/** Plain JSON, with secrets redacted. */
export type TaskOutcome =
  | { readonly status: 'completed'; readonly result: unknown; readonly outputs: readonly FilePointer[] }
  | { readonly status: 'failed'; readonly result: { readonly error: TaskFailure } };

export type RunOptions = Omit<ContextOptions, 'allowedIds' | 'taskScript'>;

/** What the first attempt to finish leaves in the store. */
interface Claim {
  readonly result: unknown;
  readonly records: readonly FileRecord[];
}

export function failedOutcome(error: unknown, secrets = new Secrets()): TaskOutcome {
  const { code, stack, retryable } = Object(error) as Partial<TaskFailure>;
  const failure = {
    message: messageOf(error),
    code: typeof code === 'string' ? code : undefined,
    stack,
    retryable: retryable !== false,
  };
  return { status: 'failed', result: { error: secrets.redactJson(failure) as TaskFailure } };
}

const claimOf = async (store: ObjectStore, taskId: string): Promise<Claim | undefined> =>
  (await getJson(store, bookkeeping.outcome(taskId))) as Claim | undefined;

async function deleteAllBut(store: ObjectStore, taskId: string, claim: Claim | undefined): Promise<void> {
  const kept = new Set(claim?.records.map(({ bytes }) => bytes.key));
  const keys = (await listObjects(store, bookkeeping.bytes(taskId))).map(({ key }) => key);
  await store.delete(keys.filter((key) => !kept.has(key)));
}

/** Frees what killed attempts at a task wrote and never published. No attempt may still be running. */
export async function sweepTask(store: ObjectStore, taskId: string): Promise<void> {
  await deleteAllBut(store, taskId, await claimOf(store, taskId));
}

async function attempt(
  task: Task,
  options: RunOptions & ReturnType<typeof identityOf> & { secrets: Secrets },
): Promise<Claim> {
  const { store, orgSlug, taskId, secrets } = options;
  const { main, ...declared } = task;
  const scope = new Scope(options.signal);
  const holdIn = `${bookkeeping.bytes(taskId)}/${randomUUID()}`;
  const lake = new Lake({ store, orgSlug, holdIn, signal: scope.signal });
  let claim: Claim;
  try {
    const context = await buildContext({ ...options, ...declared }, lake, scope);
    const result = await main({ inputFile: context.inputFile }, context);
    await scope.finishWrites();
    scope.signal.throwIfAborted();
    claim = {
      result: secrets.redactJson(JSON.parse(toJsonText(result ?? {}))),
      records: [...lake.held.values()],
    };
  } catch (error) {
    await scope.close();
    // The task's own error says more than one from tidying up would.
    await deletePrefix(store, holdIn).catch(() => undefined);
    throw error;
  }
  await scope.close();
  try {
    await putJson(store, bookkeeping.outcome(taskId), claim, { ifAbsent: true });
    return claim;
  } catch (error) {
    if (!hasCode(error, 'PRECONDITION_FAILED')) throw error;
    return (await claimOf(store, taskId))!;
  }
}

/**
 * Runs a task on one input. Its outputs appear only if it succeeds. Of all the calls with one `taskId`, one after
 * another or at once, the first to finish publishes, and the others give its outcome.
 */
export async function runTask(task: Task, options: RunOptions): Promise<TaskOutcome> {
  const { store, secrets = new Secrets() } = options;
  try {
    const identity = identityOf(options);
    const { taskId, orgSlug } = identity;
    const claim =
      (await claimOf(store, taskId)) ?? (await attempt(task, { ...options, ...identity, secrets }));
    // Once claimed, the outputs are published even if the caller has asked to stop.
    const lake = new Lake({ store, orgSlug });
    await lake.publish(claim.records);
    await deleteAllBut(store, taskId, claim);
    return {
      status: 'completed',
      result: claim.result,
      outputs: claim.records.map((record) => lake.pointerTo(record)),
    };
  } catch (error) {
    return failedOutcome(error, secrets);
  }
}
