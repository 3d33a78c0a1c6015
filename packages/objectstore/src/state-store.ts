import { setTimeout as sleep } from 'node:timers/promises';
import { isQuarrykitError, QuarrykitError } from './errors.js';
import { checkSegment, joinKey } from './keys.js';
import { getJson, listObjects, putJson } from './objects.js';
import type { ObjectStore, PutOptions } from './store.js';

export type StateKind = 'workflows' | 'credentials';
export type State = Record<string, unknown>;

/** Small JSON records that outlive a run. They are stored as given: encrypt secrets first. */
export interface StateStore {
  /** Undefined if nothing was saved. */
  get(kind: StateKind, id: string): Promise<State | undefined>;
  put(kind: StateKind, id: string, value: object): Promise<void>;
  /** Sets the patch's top-level fields and gives the result. Merges made at once all take effect. */
  merge(kind: StateKind, id: string, patch: object): Promise<State>;
  /** The ids that have a record, in no promised order. */
  list(kind: StateKind): Promise<string[]>;
  /** An id with no record counts as deleted. */
  delete(kind: StateKind, ids: readonly string[]): Promise<void>;
}

const version = 1;
const mergeAttempts = 50;

function isRecord(value: unknown): value is State {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

function checkState(value: object): State {
  if (isRecord(value)) return value;
  throw new QuarrykitError('INVALID_STATE', 'State must be an object. Put the value in a field of one.');
}

/** Keeps an app's state at `persistent-artifacts/apps/{app}/{kind}/{id}/config.json`. */
export function stateStore(store: ObjectStore, app: string): StateStore {
  const root = joinKey('persistent-artifacts/apps', checkSegment('app name', app));
  const keyOf = (kind: StateKind, id: string): string =>
    joinKey(root, checkSegment('kind of state', kind), checkSegment('id', id), 'config.json');

  async function read(key: string): Promise<State | undefined> {
    const stored = await getJson(store, key);
    if (stored === undefined) return undefined;
    if (isRecord(stored) && stored.version === version && isRecord(stored.value)) return stored.value;
    throw new QuarrykitError(
      'INVALID_STATE',
      `${store.locate(key)} is not state of version ${version}. Upgrade Quarrykit if a later release wrote it, or else delete it.`,
    );
  }

  async function write(key: string, value: object, options?: PutOptions): Promise<void> {
    await putJson(store, key, { version, value: checkState(value) }, options);
  }

  return {
    get: async (kind, id) => read(keyOf(kind, id)),
    put: async (kind, id, value) => write(keyOf(kind, id), value),
    delete: async (kind, ids) => store.delete(ids.map((id) => keyOf(kind, id))),
    async list(kind) {
      const folder = joinKey(root, checkSegment('kind of state', kind));
      const keys = (await listObjects(store, folder)).map(({ key }) => key.slice(folder.length + 1));
      return keys.flatMap((key) => /^[^/]+(?=\/config\.json$)/.exec(key) ?? []);
    },
    async merge(kind, id, patch) {
      const key = keyOf(kind, id);
      for (let attempt = 1; attempt <= mergeAttempts; attempt++) {
        const current = await store.head(key);
        const merged = { ...(current && (await read(key))), ...checkState(patch) };
        try {
          await write(key, merged, current ? { ifMatch: current.etag } : { ifAbsent: true });
          return merged;
        } catch (error) {
          if (!isQuarrykitError(error, 'PRECONDITION_FAILED')) throw error;
          await sleep(Math.random() * 10 * attempt);
        }
      }
      const message = `Others changed ${store.locate(key)} during each of ${mergeAttempts} attempts to update it. Try again.`;
      throw new QuarrykitError('PRECONDITION_FAILED', message, { retryable: true });
    },
  };
}
