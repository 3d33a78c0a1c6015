import { JsonFileReader } from '@quarrykit/io-json';
import { joinKey, QuarrykitError } from '@quarrykit/objectstore';
import type { Entity } from '../entities/entity.js';
import { readManifest, resolveRun, type RunLocation } from './manifest.js';

/** Streams a finished run's entities in batches, and fails if any that its manifest counts are missing. */
export async function* readEntities(run: RunLocation): AsyncGenerator<Entity[]> {
  const { store, key } = resolveRun(run);
  const { outputs } = await readManifest({ store, key });
  for (const [typename, expected] of Object.entries(outputs)) {
    const path = joinKey(key, 'transformed', typename);
    await using reader = new JsonFileReader<Entity>({ store, path, chunkSize: 5000 });
    let count = 0;
    for await (const entities of reader.readBatches()) {
      count += entities.length;
      yield entities;
    }
    if (count !== expected) {
      const problem = `${store.locate(path)} holds ${count} entities, but its run wrote ${expected}`;
      throw new QuarrykitError('COUNT_MISMATCH', `${problem}; copy the run again or extract anew.`);
    }
  }
}
