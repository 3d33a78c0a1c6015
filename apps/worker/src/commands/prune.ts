import { countOf, QuarrykitError } from '@quarrykit/objectstore';
import { pruneRuns } from '@quarrykit/sql-extraction';
import type { Invocation } from '../run-command.js';
import { colors, formatBytes, jsonLine, print, printable } from '../terminal/output.js';

interface Options {
  readonly store: string;
  readonly keep?: number;
  readonly olderThan?: string;
  readonly dryRun?: boolean;
  readonly json?: boolean;
}

const hoursIn = { h: 1, d: 24, w: 168 };

function timeAgo(age: string): Date {
  const [, count, unit] = /^(\d+) ?([hdw])$/.exec(age.toLowerCase()) ?? [];
  if (unit) return new Date(Date.now() - Number(count) * hoursIn[unit as keyof typeof hoursIn] * 3_600_000);
  throw new QuarrykitError(
    'INVALID_OPTION',
    `"${age}" is not an age; write hours, days or weeks, as in 12h, 30d or 8w.`,
  );
}

export async function run({ options, signal }: Invocation<[], Options>): Promise<number> {
  const { store, keep, olderThan, dryRun } = options;
  if (keep === undefined && olderThan === undefined)
    throw new QuarrykitError('INVALID_OPTION', 'Say what to prune: --keep 7, --older-than 30d, or both.');
  const finishedBefore = olderThan === undefined ? undefined : timeAgo(olderThan);
  const result = await pruneRuns({ store, keep, finishedBefore, dryRun, signal });
  const { pruned, kept, unfinished } = result;
  if (pruned.length + kept.length + unfinished.length === 0)
    throw new QuarrykitError('NOT_FOUND', `There are no runs in ${store}. Check --store.`);
  if (options.json) {
    print(jsonLine(result));
    return 0;
  }
  for (const { output, bytes } of pruned) print(`${formatBytes(bytes).padStart(8)}  ${printable(output)}`);
  for (const { output } of unfinished)
    print(colors.dim(`Left alone, as it is not a finished run: ${printable(output)}`));
  const size = formatBytes(pruned.reduce((sum, { bytes }) => sum + bytes, 0));
  const [deleted, left] = dryRun ? ['Would delete', 'keep'] : ['Deleted', 'kept'];
  print(
    colors.bold(
      `${deleted} ${countOf(pruned.length, 'run')} (${size}) and ${left} ${countOf(kept.length, 'run')}`,
    ),
  );
  return 0;
}
