import { QuarrykitError } from '@quarrykit/objectstore';
import type { Connection, Connector, Metadata, SourceOptions } from '@quarrykit/sql-extraction';
import { connectorNamed, loadConnectors } from './connectors.js';
import { credentialName, readCredential } from './credentials.js';
import type { WorkflowConfig } from './workflow-config.js';

export interface RequestOptions {
  readonly include?: string;
  readonly exclude?: string;
  readonly tempTableRegex?: string;
  readonly connection?: string;
  readonly config?: string;
  readonly workflowId?: string;
  readonly connector?: readonly string[];
}

/** What to extract, from the command line laid over its config file. */
export interface Request {
  /** A URL or `credential:<name>`. */
  readonly source: string;
  readonly connectors: readonly Connector[];
  readonly metadata: Metadata;
  readonly connection: Connection;
  readonly workflowId: string | undefined;
  readonly outputPrefix: string | undefined;
}

async function sourceIn(
  { credentials, credential_guid }: WorkflowConfig,
  connection: Connection,
  connectors: readonly Connector[],
): Promise<string> {
  if (credentials && credential_guid !== undefined)
    throw new QuarrykitError(
      'INVALID_CONFIG',
      'The config has both credentials and credential_guid; keep one.',
    );
  if (credential_guid !== undefined) return `credential:${credential_guid}`;
  if (!credentials) {
    throw new QuarrykitError(
      'NO_SOURCE',
      'Name a source, such as postgres://user:password@host/database, or give a --config with credentials.',
    );
  }
  const named = connection.connection_qualified_name?.split('/')[1];
  const connector = connectorNamed(connectors, named) ?? connectors[0]!;
  return (await import('./workflow-config.js')).urlOfCredentials(
    connector.schemes?.[0] ?? connector.name,
    credentials,
  );
}

export async function readRequest(source: string | undefined, options: RequestOptions): Promise<Request> {
  const config = options.config
    ? await (await import('./workflow-config.js')).readWorkflowConfig(options.config)
    : {};
  const connection = {
    connection_name: config.connection?.connection_name,
    connection_qualified_name: options.connection ?? config.connection?.connection_qualified_name,
  };
  const connectors = await loadConnectors(options.connector);
  return {
    source: source ?? (await sourceIn(config, connection, connectors)),
    connectors,
    metadata: {
      'include-filter': options.include ?? config.metadata?.['include-filter'],
      'exclude-filter': options.exclude ?? config.metadata?.['exclude-filter'],
      'temp-table-regex': options.tempTableRegex ?? config.metadata?.['temp-table-regex'],
    },
    connection,
    workflowId: options.workflowId ?? config.workflow_id,
    outputPrefix: config.output_prefix,
  };
}

/** The options with which this process itself connects. */
export function sourceOptions({ source, connectors, metadata }: Request, signal: AbortSignal): SourceOptions {
  const name = credentialName(source);
  return {
    connector: connectors,
    url: name === undefined ? source : () => readCredential(name),
    metadata,
    signal,
  };
}
