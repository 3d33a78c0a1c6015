import { hasCode, joinKey } from '@quarrykit/objectstore';
import { defaultApp } from '../run/stored-args.js';
import type { StepSettings } from '../steps/context.js';

/** A start takes a few calls, so a claim of this age was left by a process that died. */
const staleAfterMs = 60_000;

/**
 * Arguments are stored by workflow id, so of two starts at once, the one that Temporal refuses could give the other
 * its own. Gives the right to start this workflow, or undefined while someone else has it.
 */
export async function claimStart(
  { store, app = defaultApp }: Pick<StepSettings, 'store' | 'app'>,
  workflowId: string,
): Promise<AsyncDisposable | undefined> {
  const key = joinKey('persistent-artifacts/apps', app, 'workflows', workflowId, '_starting');
  const held = await store.head(key);
  if (held && Date.now() - held.lastModified.getTime() < staleAfterMs) return undefined;
  try {
    // The time makes each claim's ETag its own.
    await store.put(key, new Date().toISOString(), held ? { ifMatch: held.etag } : { ifAbsent: true });
  } catch (error) {
    if (hasCode(error, 'PRECONDITION_FAILED')) return undefined;
    throw error;
  }
  // The run may have started by then, and a claim that stays only goes stale.
  return { [Symbol.asyncDispose]: () => store.delete([key]).catch(() => undefined) };
}
