import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { copyObject, joinKey, listObjects, putJson, QuarrykitError } from '@quarrykit/objectstore';
import pMap from 'p-map';
import { REQUESTS, retried } from '../job.js';
import type { Manifest, Stored } from './manifest.js';
import { isStillAgreed } from './shared-schema.js';
import { attemptsPath, likelyOwnersOf, relativeKey } from './slot.js';
import { readManifest, slotKey, type Target } from './target.js';

/** An attempt that has staged nothing for this long is taken to be dead. */
const ABANDONED_AFTER_MS = 7 * 24 * 60 * 60 * 1000;

/** Those of these names that other slots hold, each with its slot. */
export async function heldByOthers(target: Target, names: readonly string[]): Promise<Map<string, string>> {
  const rivals = new Set(names.flatMap(likelyOwnersOf));
  rivals.delete(target.slot.name);
  const wanted = new Set(names);
  const held = await pMap(
    rivals,
    async (slot) => {
      const files = (await readManifest(target, slot))?.value.files ?? [];
      return files.filter(({ name }) => wanted.has(name)).map(({ name }) => [name, slot] as const);
    },
    REQUESTS,
  );
  return new Map(held.flat());
}

/** Whether a claim can stand beside what other slots claimed at the same moment. */
export async function isUncontested(target: Target, manifest: Manifest): Promise<boolean> {
  const names = Object.keys(manifest.pending?.staged ?? {});
  const [held, agreed] = await Promise.all([heldByOthers(target, names), isStillAgreed(target, manifest)]);
  return held.size === 0 && agreed;
}

/** Gives a claim's files their final names. Any number of processes may do this at once, or again. */
export async function promote(target: Target, { value, etag }: Stored<Manifest>): Promise<void> {
  const { store, folder } = target;
  const { pending, ...published } = value;
  if (!pending) return;
  const keyOf = (name: string): string => joinKey(folder, name);
  const isCurrent = async (): Promise<boolean> =>
    (await retried(() => store.head(slotKey(target)), target))?.etag === etag;
  const copy = ([name, staged]: [string, string]): Promise<void> =>
    retried(() => copyObject({ store, key: keyOf(staged) }, { store, key: keyOf(name) }), target);

  try {
    await pMap(Object.entries(pending.staged), copy, REQUESTS);
    if (pending.obsolete.length > 0 && (await isCurrent()))
      await retried(() => store.delete(pending.obsolete.map(keyOf)), target);
    await retried(() => putJson(store, slotKey(target), published, { ifMatch: etag }), target);
  } catch (error) {
    // Someone else may have finished first, and cleared the staged files away.
    if (await isCurrent()) throw error;
  }
}

/** The slot's manifest, after finishing any promotion that its writer left undone. */
export async function settle(target: Target): Promise<Stored<Manifest> | undefined> {
  for (let round = 0; ; round++) {
    const manifest = await readManifest(target);
    if (!manifest?.value.pending) return manifest;
    if (await isUncontested(target, manifest.value)) await promote(target, manifest);
    else if (round < 20) await sleep(50);
    else {
      const message = `The write that ${target.store.locate(slotKey(target))} records clashes with another slot's. Try again; if its writer is gone, delete that file.`;
      throw new QuarrykitError('SLOT_CONFLICT', message, { retryable: true });
    }
  }
}

/** An attempt's id starts with its mode, so that `sweep` can tell which attempts can no longer win. */
export function attemptId(mode: string): string {
  return `${mode}-${randomUUID()}`;
}

/**
 * Clears away what is staged for a finished slot: the winner's files, and those of attempts that lost or died.
 * This also stops a stalled attempt from promoting over a later write, since it has nothing left to copy.
 */
export async function sweep(target: Target, finished: Manifest): Promise<void> {
  const { store, folder, format, slot } = target;
  const root = joinKey(folder, attemptsPath(format, slot.name));
  const staged = await retried(() => listObjects(store, root), target);
  const attemptOf = (key: string): string => relativeKey(root, key).split('/')[0]!;
  const recent = staged.filter(
    ({ lastModified }) => Date.now() - lastModified.getTime() < ABANDONED_AFTER_MS,
  );
  const alive = new Set(recent.map(({ key }) => attemptOf(key)).filter((id) => !id.startsWith('create-')));
  alive.delete(finished.attempt);
  const keys = staged.map(({ key }) => key).filter((key) => !alive.has(attemptOf(key)));
  if (keys.length > 0) await retried(() => store.delete(keys), target);
}
