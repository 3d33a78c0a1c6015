import { getJson, hasCode, joinKey, putJson, QuarrykitError } from '@quarrykit/objectstore';
import pRetry from 'p-retry';
import { defaultApp } from '../run/stored-args.js';
import type { StepContext } from '../steps/context.js';
import { byKey, type Family } from './families.js';
import { applyPatch, type Patch } from './patch.js';

interface StoredState {
  readonly formatVersion: 1;
  /** When a run last changed it, in milliseconds since 1970. */
  readonly advancedAt: number;
  readonly families: readonly Family[];
}

/** Every entity that a connection's runs have reported, and not since reported removed. It needs no run's folder. */
export interface KnownState {
  readonly advancedAt: number;
  readonly families: Map<string, Family>;
  readonly etag: string;
}

export function knownStateKey({ app = defaultApp }: Pick<StepContext, 'app'>, connection: string): string {
  return joinKey(
    'persistent-artifacts/apps',
    app,
    'connection',
    encodeURIComponent(connection),
    'known.json',
  );
}

/** Starts over, at once, whenever another run replaces the state in the middle of `work`. */
function uncontended<T>({ signal }: StepContext, work: () => Promise<T>): Promise<T> {
  const shouldRetry = ({ error }: { error: Error }): boolean => hasCode(error, 'PRECONDITION_FAILED');
  return pRetry(work, { retries: 50, minTimeout: 20, maxTimeout: 500, randomize: true, signal, shouldRetry });
}

/** Undefined before a connection's first run. */
export function readKnownState(context: StepContext, connection: string): Promise<KnownState | undefined> {
  const { store, signal } = context;
  const key = knownStateKey(context, connection);
  return uncontended(context, async () => {
    const etag = (await store.head(key, { signal }))?.etag;
    if (etag === undefined) return undefined;
    const stored = (await getJson(store, key, { ifMatch: etag, signal })) as Partial<StoredState> | undefined;
    if (stored?.formatVersion === 1)
      return { advancedAt: stored.advancedAt!, families: byKey(stored.families!), etag };
    throw new QuarrykitError(
      'UNKNOWN_FORMAT_VERSION',
      `${store.locate(key)} has a format that this release cannot read; upgrade Quarrykit, or delete it to start afresh.`,
    );
  });
}

/** One compare-and-swap, so the state moves whole or not at all, and runs at once each have their effect. */
export async function advanceKnownState(
  context: StepContext,
  connection: string,
  patch: Patch,
): Promise<void> {
  const { store, signal } = context;
  await uncontended(context, async () => {
    const known = await readKnownState(context, connection);
    const families = known?.families ?? new Map<string, Family>();
    applyPatch(families, patch);
    const state: StoredState = { formatVersion: 1, advancedAt: Date.now(), families: [...families.values()] };
    const condition = known ? { ifMatch: known.etag } : { ifAbsent: true };
    await putJson(store, knownStateKey(context, connection), state, { ...condition, signal });
  });
}
