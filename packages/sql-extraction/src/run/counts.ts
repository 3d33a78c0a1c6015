import type { Counts } from './contract.js';

export function addCounts(all: readonly Counts[]): Counts {
  const sum: Record<string, number> = {};
  for (const [type, count] of all.flatMap((counts) => Object.entries(counts)))
    sum[type] = (sum[type] ?? 0) + count;
  return sum;
}

export function totalOf(counts: Counts): number {
  return Object.values(counts).reduce((sum, count) => sum + count, 0);
}
