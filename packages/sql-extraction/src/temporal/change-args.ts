import { stateStore } from '@quarrykit/objectstore';
import type { Client } from '@temporalio/client';
import { defaultApp } from '../run/stored-args.js';
import type { StepSettings } from '../steps/context.js';
import { credentialsOf, spentCredentials } from './inline-credentials.js';
import { describeExtraction } from './status.js';

const patienceMs = 5000;

/**
 * Calls `save`, which stores a workflow's arguments, and then deletes the inline credential that they replace. It
 * stays if another workflow names it, or if a run may still be using it.
 */
export async function changeWorkflowArgs<T>(
  client: Client,
  { store, app = defaultApp }: Pick<StepSettings, 'store' | 'app'>,
  workflowId: string,
  save: () => Promise<T>,
): Promise<T> {
  const state = stateStore(store, app);
  const [before] = await credentialsOf(state, [workflowId]);
  const saved = await save();

  async function forgetReplaced(): Promise<void> {
    if (before === (await credentialsOf(state, [workflowId]))[0]) return;
    const spent = await spentCredentials(state, [before]);
    if (spent.length === 0) return;
    const last = await client.withDeadline(Date.now() + patienceMs, () =>
      describeExtraction(client, { workflowId }),
    );
    if (last?.status.name !== 'RUNNING') await state.delete('credentials', spent);
  }
  // The change has been made, so a failure here must not pass for its own.
  if (before !== undefined) await forgetReplaced().catch(() => undefined);
  return saved;
}
