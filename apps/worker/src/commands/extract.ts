import { formatCount } from '@quarrykit/objectstore';
import { extract, preflight, type ExtractOptions, type RunSummary } from '@quarrykit/sql-extraction';
import { readRequest, sourceOptions, type RequestOptions } from '../request.js';
import type { Invocation } from '../run-command.js';
import { openUpstream } from '../upstream.js';
import { printable } from '../terminal/output.js';
import { showProgress } from '../terminal/progress.js';
import { printSummary } from '../terminal/summary.js';
import { tuneEngineForOneRun } from '../tune-engine.js';
import { printChecks } from './check.js';
import type { RemoteOptions } from './extract-on-temporal.js';

interface Options extends RequestOptions, Partial<RemoteOptions> {
  readonly store: string;
  readonly confirmRemovals?: boolean;
  readonly dryRun?: boolean;
  readonly json?: boolean;
}

export async function extractWithProgress(options: ExtractOptions): Promise<RunSummary> {
  tuneEngineForOneRun();
  using display = await showProgress();
  return await extract({ ...options, logger: display.logger, onProgress: display.onProgress });
}

export async function run({
  args,
  options,
  signal,
}: Invocation<[source?: string], Options>): Promise<number> {
  const request = await readRequest(args[0], options);
  const source = sourceOptions(request, signal);
  if (options.dryRun) {
    const report = await preflight(source);
    const schemas = report.schemas.map(
      ({ database, schema, tables }) =>
        `${formatCount(tables).padStart(9)}  ${printable(`${database}.${schema}`)}`,
    );
    return printChecks(report, options.json, [
      '',
      '   Tables  Schema',
      ...schemas,
      '',
      'Nothing was written.',
    ]);
  }
  const { temporal, uploadTo } = options;
  if (temporal !== undefined)
    return (await import('./extract-on-temporal.js')).extractOnTemporal(
      request,
      { ...options, temporal },
      signal,
    );
  const { connection, workflowId, outputPrefix } = request;
  const summary = await extractWithProgress({
    ...source,
    store: options.store,
    uploadTo: openUpstream(uploadTo),
    connection,
    workflowId,
    outputPrefix,
    confirmRemovals: options.confirmRemovals,
  });
  return printSummary(summary, process.uptime(), options.json);
}
