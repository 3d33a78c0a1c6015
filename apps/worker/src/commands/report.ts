import { writeReport } from '@quarrykit/catalog-report';
import type { Invocation } from '../run-command.js';
import { formatBytes, jsonLine, print, printable } from '../terminal/output.js';

export async function run({
  args: [folder],
  options: { out, since, json },
  signal,
}: Invocation<[run: string], { out: string; since?: string; json?: boolean }>): Promise<number> {
  const report = await writeReport(folder, { out, since, signal });
  print(json ? jsonLine(report) : `Report: ${printable(report.output)} (${formatBytes(report.bytes)})`);
  return 0;
}
