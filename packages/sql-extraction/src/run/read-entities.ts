import { JsonFileReader } from '@quarrykit/io-json';
import { hasCode, joinKey, QuarrykitError } from '@quarrykit/objectstore';
import type { ChangeKind } from '../changes/patch.js';
import type { Entity } from '../entities/entity.js';
import { readManifest, resolveRun, type RunLocation } from './manifest.js';

export function checkCount(folder: string, count: number, expected: number): void {
  if (count === expected) return;
  const problem = `${folder} holds ${count} entities, but its run wrote ${expected}`;
  throw new QuarrykitError('COUNT_MISMATCH', `${problem}; copy the run again or extract anew.`);
}

async function* readFolder(run: RunLocation, folder: string, expected: number): AsyncGenerator<Entity[]> {
  if (expected === 0) return;
  const { store, key } = resolveRun(run);
  const path = joinKey(key, folder);
  await using reader = new JsonFileReader<Entity>({ store, path, chunkSize: 5000 });
  let count = 0;
  try {
    for await (const entities of reader.readBatches()) {
      count += entities.length;
      yield entities;
    }
  } catch (error) {
    // The path is right, since the manifest is there. The count says what is wrong.
    if (!hasCode(error, 'NOT_FOUND')) throw error;
  }
  checkCount(store.locate(path), count, expected);
}

/**
 * Streams a finished run's entities in batches, and fails if any that its manifest counts are missing.
 * `only` names the folders of `transformed/` to read, in order. Default: all.
 */
export async function* readEntities(run: RunLocation, only?: readonly string[]): AsyncGenerator<Entity[]> {
  const { outputs } = await readManifest(run);
  for (const typename of only ?? Object.keys(outputs))
    yield* readFolder(run, `transformed/${typename}`, outputs[typename] ?? 0);
}

/** Streams the entities that a finished run found added, changed or removed. A first run has none. */
export async function* readChanges(run: RunLocation, kind: ChangeKind): AsyncGenerator<Entity[]> {
  const { changes } = await readManifest(run);
  yield* readFolder(run, `changes/${kind}`, changes?.[kind] ?? 0);
}
