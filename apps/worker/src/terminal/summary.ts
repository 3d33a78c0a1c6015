import { formatCount } from '@quarrykit/objectstore';
import type { ChangeCounts, RunSummary } from '@quarrykit/sql-extraction';
import { colors, jsonLine, print, printError, printable, warningLine } from './output.js';

const mostWarnings = 10;

export function describeChanges(changes: ChangeCounts): string {
  const parts = Object.entries(changes).filter(([, count]) => count > 0);
  return parts.map(([kind, count]) => `${formatCount(count)} ${kind}`).join(', ') || 'no changes';
}

/** Prints a finished run, and gives the exit code: 1 when some database could not be read. */
export function printSummary(summary: RunSummary, seconds: number, asJson: boolean | undefined): number {
  const { workflowId, runId, output, counts, changes, warnings, failures, upload } = summary;
  if (asJson) {
    print(jsonLine({ workflowId, runId, output, counts, warnings, changes, upload }));
  } else {
    const total = formatCount(Object.values(counts).reduce((sum, count) => sum + count, 0));
    const more = warnings.length > mostWarnings ? [warningLine('There are more in manifest.json.')] : [];
    print(
      colors.bold(`Extracted ${total} entities in ${seconds.toFixed(1)} s`),
      ...Object.entries(counts).map(
        ([type, count]) => `  ${formatCount(count).padStart(total.length)}  ${printable(type)}`,
      ),
      ...(changes ? [`Since the last run: ${describeChanges(changes)}`] : []),
      ...warnings.slice(0, mostWarnings).map(warningLine),
      ...more,
      `Output: ${printable(output)}`,
      ...(upload ? [`Uploaded to: ${printable(upload.output)}`] : []),
    );
  }
  if (failures.length === 0) return 0;
  printError(`The run is partial: it could not read ${failures.map(({ database }) => database).join(', ')}.`);
  return 1;
}
