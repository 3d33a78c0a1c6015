import { randomBytes } from 'node:crypto';
import { openStore, type Logger, type ObjectStore } from '@quarrykit/objectstore';
import type { Connector } from '../connector/connector.js';
import { addressOf, openSource, sourceFor } from '../connector/source.js';
import type { Metadata } from '../scope.js';
import type { AddedKind } from '../steps/added-kinds.js';
import type { Progress } from '../steps/context.js';
import type { CustomSteps } from '../steps/create-steps.js';
import { inspectSource, type PreflightReport } from '../steps/preflight.js';
import type { RunIds, RunSummary } from './contract.js';
import { runEmbedded } from './embedded.js';
import { orchestrate, type Flow } from './orchestrate.js';
import { checkArgs, type Connection } from './stored-args.js';

export interface SourceOptions {
  /** Of several, the URL's scheme picks one. */
  readonly connector: Connector | readonly Connector[];
  /** A function is called before each step that connects, so it can give short-lived credentials. */
  readonly url: string | (() => string | Promise<string>);
  readonly metadata?: Metadata;
  readonly signal?: AbortSignal;
}

export interface ExtractOptions<Added = unknown> extends SourceOptions, Partial<RunIds> {
  /** A store, a folder or an `s3://` URI. */
  readonly store: ObjectStore | string;
  /** A store, a folder or an `s3://` URI, to copy the finished run to under the same keys. */
  readonly uploadTo?: ObjectStore | string;
  readonly kinds?: readonly AddedKind[];
  /** Steps to add, and standard ones to replace. */
  readonly steps?: NoInfer<CustomSteps<Added>>;
  /** Default: `orchestrate`. */
  readonly flow?: Flow<Added>;
  readonly connection?: Connection;
  /** Default: `quarrykit`. */
  readonly app?: string;
  /** A folder of the store to put `artifacts/` under. */
  readonly outputPrefix?: string;
  /** The most transforms that run at once. Default: 4. */
  readonly concurrency?: number;
  /** Report removals even when they are more than half of what is known. Default: false, which holds them back. */
  readonly confirmRemovals?: boolean;
  readonly logger?: Logger;
  readonly onProgress?: (progress: Progress) => void;
}

/** Whether a workflow id is one of those that are made for a single run. */
export const isGeneratedId = (workflowId: string): boolean =>
  /^extract-\d{8}T\d{6}Z-[\da-f]{8}$/.test(workflowId);

/** Ids that sort by time, and that differ between runs started in the same second. */
export function newRunIds(): RunIds {
  const time = new Date().toISOString().replace(/[-:]|\.\d+/g, '');
  const random = randomBytes(4).toString('hex');
  return { workflowId: `extract-${time}-${random}`, runId: `${time}-${random}` };
}

const opened = (store: ObjectStore | string): ObjectStore =>
  typeof store === 'string' ? openStore(store) : store;

const urlOf = async ({ url }: SourceOptions): Promise<string> => (typeof url === 'string' ? url : url());

/** Logs in and hangs up. It throws what an extraction would, such as `LOGIN_FAILED`. */
export async function checkLogin(options: SourceOptions): Promise<void> {
  const { connector, signal = new AbortController().signal } = options;
  const source = sourceFor([connector].flat(), await urlOf(options));
  const open = await openSource(source, addressOf(source).database, signal);
  await open[Symbol.asyncDispose]();
}

/** Logs in and reports what an extraction would cover. It writes nothing. A failed check is reported, not thrown. */
export async function preflight(options: SourceOptions): Promise<PreflightReport> {
  const { connector, metadata = {}, signal = new AbortController().signal } = options;
  return inspectSource(sourceFor([connector].flat(), await urlOf(options)), metadata, signal);
}

/**
 * Extracts a catalog as entities, in this process. A run that throws leaves no output. When only some of
 * several databases can be read, it gives a summary whose status is `partial`.
 */
export async function extract<Added = unknown>(options: ExtractOptions<Added>): Promise<RunSummary> {
  const { connection, metadata, app, logger, concurrency, kinds, uploadTo, flow = orchestrate } = options;
  const fresh = newRunIds();
  const ids = { workflowId: options.workflowId ?? fresh.workflowId, runId: options.runId ?? fresh.runId };
  const args = {
    credential_guid: 'in-process',
    connection,
    metadata,
    output_prefix: options.outputPrefix,
    confirm_removals: options.confirmRemovals,
  };
  checkArgs(ids.workflowId, args);
  const settings = {
    store: opened(options.store),
    upstream: uploadTo === undefined ? undefined : opened(uploadTo),
    args,
    kinds,
    connectors: [options.connector].flat(),
    resolveCredential: () => urlOf(options),
    app,
    logger,
  };
  return runEmbedded<RunSummary, Added>(
    (steps) => flow(steps, { ...ids, concurrency }),
    ids,
    settings,
    options,
  );
}
