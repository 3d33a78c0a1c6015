import { diffRuns, type Difference } from '@quarrykit/sql-extraction';
import type { Invocation } from '../run-command.js';
import { differenceLines } from '../terminal/differences.js';
import { colors, jsonLine, logColors, print, printable, printEach } from '../terminal/output.js';
import { describeChanges } from '../terminal/summary.js';

function* jsonLines(differences: Iterable<Difference>): Generator<string> {
  for (const { change, typeName, qualifiedName, attributes } of differences)
    yield jsonLine({ change, typeName, qualifiedName, attributes });
}

export async function run({
  args: [before, after],
  options,
  signal,
}: Invocation<[before: string, after: string], { json?: boolean }>): Promise<number> {
  const { counts, differences, notes } = await diffRuns(before, after, { signal });
  const code = Object.values(counts).some((count) => count > 0) ? 1 : 0;
  // Set now, for a reader such as `head` that leaves before the end.
  process.exitCode = code;
  await printEach(options.json ? jsonLines(differences) : differenceLines(differences), signal);
  if (!options.json) print(...(code ? ['', colors.bold(describeChanges(counts))] : ['No differences']));
  for (const note of notes) process.stderr.write(`${logColors.yellow('note:')} ${printable(note)}\n`);
  return code;
}
