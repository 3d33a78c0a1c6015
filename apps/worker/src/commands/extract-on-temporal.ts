import { isQuarrykitError, openStore, QuarrykitError } from '@quarrykit/objectstore';
import type { RunSummary } from '@quarrykit/sql-extraction';
import {
  scheduleExtraction,
  startExtraction,
  watchExtraction,
  type StartOptions,
} from '@quarrykit/sql-extraction/client';
import type { Client } from '@temporalio/client';
import { credentialName } from '../credentials.js';
import type { Request } from '../request.js';
import { forgetCredential, storeInlineCredential } from '../stored-credentials.js';
import { connectClient, type TemporalOptions } from '../temporal/connection.js';
import { jsonLine, print, printable } from '../terminal/output.js';
import { showProgress } from '../terminal/progress.js';
import { printSummary } from '../terminal/summary.js';
import { openUpstream } from '../upstream.js';

export interface RemoteOptions extends TemporalOptions {
  readonly store: string;
  readonly uploadTo?: string;
  /** A cron expression. */
  readonly schedule?: string;
  readonly confirmRemovals?: boolean;
  readonly json?: boolean;
}

async function startOptionsOf(request: Request, options: RemoteOptions): Promise<StartOptions> {
  const { source, connection, metadata, workflowId, outputPrefix } = request;
  const store = openStore(options.store);
  const upstream = openUpstream(options.uploadTo);
  const args = {
    credential_guid: credentialName(source) ?? (await storeInlineCredential(store, source)),
    connection,
    metadata,
    output_prefix: outputPrefix,
    confirm_removals: options.confirmRemovals,
    upload_to: upstream?.locate(''),
  };
  return { store, args, workflowId, taskQueue: options.taskQueue };
}

async function runWithProgress(
  client: Client,
  start: StartOptions,
  signal: AbortSignal,
): Promise<RunSummary> {
  signal.throwIfAborted();
  const ids = await startExtraction(client, start);
  process.stderr.write(`Started workflow ${printable(ids.workflowId)}, run ${ids.runId}\n`);
  using display = await showProgress();
  return await watchExtraction(client, ids, {
    signal,
    logger: display.logger,
    onProgress: display.onProgress,
  });
}

async function schedule(client: Client, cron: string, start: StartOptions, asJson = false): Promise<number> {
  const scheduled = await scheduleExtraction(client, cron, start);
  const next = scheduled.nextRunAt?.toISOString() ?? 'none, as it is paused or has no time left';
  print(asJson ? jsonLine(scheduled) : `Scheduled ${printable(scheduled.workflowId)}. Next run: ${next}`);
  return 0;
}

/** `extract --temporal`: hands the run to workers, and follows it or leaves it to a schedule. */
export async function extractOnTemporal(
  request: Request,
  options: RemoteOptions,
  signal: AbortSignal,
): Promise<number> {
  if (options.schedule !== undefined && request.workflowId === undefined) {
    throw new QuarrykitError(
      'INVALID_OPTION',
      'A schedule needs a name by which to change it later; add one, such as --workflow-id nightly-shop.',
    );
  }
  await using client = await connectClient(options);
  const start = await startOptionsOf(request, options);
  const forget = async (): Promise<void> => {
    if (credentialName(request.source) === undefined)
      await forgetCredential(start.store, start.args.credential_guid);
  };
  try {
    if (options.schedule !== undefined) return await schedule(client, options.schedule, start, options.json);
    const summary = await runWithProgress(client, start, signal);
    await forget();
    return printSummary(summary, process.uptime(), options.json);
  } catch (error) {
    // Any other error is a lost connection to Temporal, where the run goes on and needs its credential.
    if (isQuarrykitError(error) || signal.aborted) await forget().catch(() => undefined);
    throw error;
  }
}
