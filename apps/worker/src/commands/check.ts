import { preflight, type PreflightReport } from '@quarrykit/sql-extraction';
import { readRequest, sourceOptions, type RequestOptions } from '../request.js';
import type { Invocation } from '../run-command.js';
import { colors, jsonLine, print, printable, warningLine } from '../terminal/output.js';

/** Prints a preflight's checks, and gives the exit code: 0 only if an extraction would be complete. */
export function printChecks(
  report: PreflightReport,
  asJson: boolean | undefined,
  details: string[] = [],
): number {
  const results = [
    { success: true, message: `Logged in to ${report.address.server}.` },
    ...Object.values(report.checks),
    ...report.failures.map(({ reason }) => ({ success: false, message: reason })),
  ];
  const success = results.every((result) => result.success);
  const lines = results.map(
    (result) => `${result.success ? colors.green('✓') : colors.red('✗')} ${printable(result.message)}`,
  );
  if (asJson) print(jsonLine({ success, ...report }));
  else print([...new Set(lines), ...report.warnings.map(warningLine), ...details].join('\n'));
  return success ? 0 : 1;
}

export async function run({
  args,
  options,
  signal,
}: Invocation<[source?: string], RequestOptions & { json?: boolean }>): Promise<number> {
  const request = await readRequest(args[0], options);
  return printChecks(await preflight(sourceOptions(request, signal)), options.json);
}
