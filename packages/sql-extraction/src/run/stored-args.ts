import { outputPath, QuarrykitError, stateStore } from '@quarrykit/objectstore';
import type { Metadata } from '../scope.js';
import { scopeOf } from '../scope.js';
import type { StepSettings } from '../steps/context.js';
import type { RunIds, WorkflowArgs } from './contract.js';

export interface Connection {
  /** Default: the server's address. */
  readonly connection_name?: string;
  /** `tenant/connector/id`. Default: an id made from the connector and the server's address. */
  readonly connection_qualified_name?: string;
}

/** A workflow's arguments as the state store keeps them, in the published shape. */
export interface StoredArgs {
  readonly credential_guid: string;
  readonly connection?: Connection;
  readonly metadata?: Metadata;
  /** A folder of the store to put `artifacts/` under. */
  readonly output_prefix?: string;
  readonly confirm_removals?: boolean;
  /** The path or URI of a store to copy each finished run to. */
  readonly upload_to?: string;
}

type Place = Pick<StepSettings, 'store' | 'app'>;

export const defaultApp = 'quarrykit';

/** Fails on what would fail every run: a bad id, prefix, filter or connection name. */
export function checkArgs(workflowId: string, args: Partial<StoredArgs>): void {
  const { connection, metadata = {}, output_prefix: prefix } = args;
  const path = outputPath({ app: defaultApp, workflowId, runId: 'run', prefix });
  if (/^persistent-artifacts\/|(^|\/)artifacts\/apps\/.*\/artifacts\/apps\/[^/]+\/workflows\//is.test(path)) {
    throw new QuarrykitError(
      'INVALID_OPTION',
      `The output prefix "${prefix!}" is among the store's runs or state; give it a folder of its own.`,
    );
  }
  scopeOf(metadata);
  const name = connection?.connection_qualified_name;
  if (name === undefined || /^[^/]+\/[^/]+\/[^/]+$/.test(name)) return;
  throw new QuarrykitError(
    'INVALID_CONNECTION',
    `The connection "${name}" must have the form tenant/connector/id, such as default/postgres/1.`,
  );
}

export async function saveWorkflowArgs(
  { store, app = defaultApp }: Place,
  workflowId: string,
  args: StoredArgs,
): Promise<void> {
  checkArgs(workflowId, args);
  await stateStore(store, app).put('workflows', workflowId, { ...args });
}

/** Undefined if none were saved. */
export async function readWorkflowArgs(
  { store, app = defaultApp }: Place,
  workflowId: string,
): Promise<StoredArgs | undefined> {
  return (await stateStore(store, app).get('workflows', workflowId)) as StoredArgs | undefined;
}

export async function loadWorkflowArgs(
  settings: StepSettings,
  { workflowId, runId }: RunIds,
): Promise<WorkflowArgs> {
  const { store, app = defaultApp, upstream } = settings;
  const args = settings.args ?? (await readWorkflowArgs(settings, workflowId));
  if (!args) {
    throw new QuarrykitError(
      'WORKFLOW_ARGS_NOT_FOUND',
      `The store ${store.locate('')} has no arguments for workflow ${workflowId}; whoever starts a run and its workers must share a store.`,
    );
  }
  return {
    workflowId,
    runId,
    credentialGuid: args.credential_guid,
    connectionName: args.connection?.connection_name,
    connectionQualifiedName: args.connection?.connection_qualified_name,
    metadata: args.metadata ?? {},
    confirmRemovals: args.confirm_removals,
    outputPath: outputPath({ app, workflowId, runId, prefix: args.output_prefix }),
    uploadTo: args.upload_to ?? upstream?.locate(''),
    startedAt: Date.now(),
  };
}
