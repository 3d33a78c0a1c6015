import {
  diffRuns,
  distinctChanges,
  locate,
  readChanges,
  readManifest,
  type Difference,
  type RunLocation,
} from '@quarrykit/sql-extraction';
import type { Change, ChangeKind, Changes } from './format.js';

const mostListed = 20_000;

type Found = Pick<Difference, 'change' | 'typeName' | 'place' | 'values' | 'attributes'>;

const shown = (value: unknown): string | null =>
  value === null || typeof value === 'string' ? value : JSON.stringify(value);

async function list(
  found: Iterable<Found> | AsyncIterable<Found>,
): Promise<Pick<Changes, 'listed' | 'omitted'>> {
  const listed: Change[] = [];
  const whole = new Map<string, Change>();
  let omitted = 0;
  for await (const { change, typeName, place, values, attributes } of found) {
    const isPart = place.part !== undefined || typeName === 'Process';
    const key = `${change} ${place.owner}`;
    const table = isPart ? whole.get(key) : undefined;
    if (table) {
      if (typeName === 'Column') table.columnCount++;
      continue;
    }
    const entry: Change = {
      change,
      typeName,
      ...place,
      dataType: typeof values.dataType === 'string' ? values.dataType : undefined,
      columnCount: 0,
      values:
        attributes &&
        distinctChanges(attributes).map(([name, both]) => [name, shown(both.old), shown(both.new)]),
    };
    if (!isPart && change !== 'changed') whole.set(key, entry);
    if (listed.length < mostListed) listed.push(entry);
    else omitted++;
  }
  return { listed, omitted };
}

async function* recorded(run: RunLocation, signal?: AbortSignal): AsyncGenerator<Found> {
  for (const change of ['removed', 'changed', 'added'] satisfies ChangeKind[]) {
    for await (const entities of readChanges(run, change)) {
      signal?.throwIfAborted();
      for (const { typeName, attributes } of entities)
        yield { change, typeName, place: locate(attributes.qualifiedName), values: attributes };
    }
  }
}

/** The changes that a run recorded, or with `since`, its differences from that run, which have old values too. */
export async function changesOf(
  run: RunLocation,
  since?: RunLocation,
  signal?: AbortSignal,
): Promise<Changes | null> {
  if (since !== undefined) {
    const { counts, differences, notes } = await diffRuns(since, run, { signal });
    return { since: (await readManifest(since)).finishedAt, counts, notes, ...(await list(differences)) };
  }
  const { changes: counts } = await readManifest(run);
  return counts && { counts, notes: [], ...(await list(recorded(run, signal))) };
}
