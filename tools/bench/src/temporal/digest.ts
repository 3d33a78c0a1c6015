import { hash } from 'node:crypto';
import { readEntities, type RunLocation } from '@quarrykit/sql-extraction';

export interface Digest {
  readonly entities: number;
  readonly sum: bigint;
}

/** The same for two runs that have the same entities, in whatever order, run stamps aside. */
export async function digestOf(run: RunLocation): Promise<Digest> {
  const stamps = { lastSyncWorkflowName: null, lastSyncRun: null, lastSyncRunAt: null };
  let [entities, sum] = [0, 0n];
  for await (const batch of readEntities(run)) {
    entities += batch.length;
    for (const entity of batch) {
      Object.assign(entity.attributes, stamps);
      sum += BigInt(`0x${hash('sha1', JSON.stringify(entity))}`);
    }
  }
  return { entities, sum };
}
