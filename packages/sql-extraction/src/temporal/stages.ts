import type { ChunkStatistics, Steps } from '../run/contract.js';
import { totalOf } from '../run/counts.js';
import type { Progress } from '../steps/context.js';

type Readings = {
  readonly [Name in keyof Steps]?: (
    result: NonNullable<Awaited<ReturnType<Steps[Name]>>>,
    ...args: Parameters<Steps[Name]>
  ) => Omit<Progress, 'done'>;
};

const fetched = ({ typename, totalRecordCount }: ChunkStatistics): Omit<Progress, 'done'> => ({
  step: 'fetch',
  typename,
  count: totalRecordCount,
});

const readings: Readings = {
  preflightCheck: ({ tableCount }) => ({ step: 'preflight', count: tableCount }),
  fetchDatabases: fetched,
  fetchSchemas: fetched,
  fetchTables: fetched,
  fetchColumns: fetched,
  fetchProcedures: fetched,
  fetchAddedKind: ({ raw }) => fetched(raw),
  transformData: (counts, { typename }) => ({ step: 'transform', typename, count: totalOf(counts) }),
  uploadToAtlan: ({ files }) => ({ step: 'upload', count: files }),
};

/** Adds what a finished step came to. A workflow sees only its steps' results, and never their heartbeats. */
export function recordStage(
  stages: Map<string, Progress>,
  name: string,
  result: unknown,
  args: unknown[],
): void {
  const read = readings[name as keyof Steps] as ((...values: unknown[]) => Progress) | undefined;
  if (!read || !result) return;
  const stage = read(result, ...args);
  const key = `${stage.step}/${stage.typename ?? ''}`;
  stages.set(key, { ...stage, count: stage.count + (stages.get(key)?.count ?? 0), done: true });
}
