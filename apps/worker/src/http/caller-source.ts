import { realpath } from 'node:fs/promises';
import { join, resolve, sep } from 'node:path';
import { QuarrykitError } from '@quarrykit/objectstore';
import { connectorNamed } from '../connectors.js';
import { resolveCredential } from '../stored-credentials.js';
import { urlOfCredentials } from '../workflow-config.js';
import type { Service } from './service.js';
import type { CallerCredentials, WorkflowRequest } from './shapes.js';

// A caller is trusted with the databases whose passwords they know, and not with this machine's files or secrets.

export const refusal = (problem: string): QuarrykitError => new QuarrykitError('INVALID_REQUEST', problem);

/** A list of what is safe, since each driver has its own names for key files, sockets and other hosts. */
const safeParameters = [
  'database',
  'ssl',
  'sslmode',
  'ssl-mode',
  'connect_timeout',
  'application_name',
  'schema',
];

function checkParameters({ allowedParameters }: Service, { extra = {} }: CallerCredentials): void {
  const allowed = [...safeParameters, ...allowedParameters];
  for (const [name, value] of Object.entries(extra)) {
    if (allowed.includes(name) || (name === 'sslrootcert' && value === 'system')) continue;
    throw refusal(
      `extra.${name} is not one of ${allowed.join(', ')}; for other settings use a named credential.`,
    );
  }
}

/** One answer for a file that is missing and one that is outside, so that it tells nothing of other folders. */
async function sqliteUrl({ sqliteFolders }: Service, path = ''): Promise<string> {
  for (const folder of sqliteFolders) {
    const real = await realpath(resolve(folder, path)).catch(() => undefined);
    if (real?.startsWith(join(folder, sep))) return `sqlite:${real}`;
  }
  throw refusal(
    'database must be the path of a file in a folder that the server was given with --sqlite-folder.',
  );
}

/** The whole URL for credentials that a caller sent. Nothing of it comes from what is stored. */
export async function urlOfCaller(
  service: Service,
  credentials: CallerCredentials,
  connection?: WorkflowRequest['connection'],
): Promise<string> {
  const { connectors } = service;
  const { connector: named, host } = credentials;
  const connector = connectorNamed(connectors, named ?? connection?.connection_qualified_name?.split('/')[1]);
  if (!connector && named !== undefined)
    throw refusal(`connector must be one of ${connectors.map(({ name }) => name).join(', ')}.`);
  const chosen = connector ?? connectors[0]!;
  const scheme = chosen.schemes?.[0] ?? chosen.name;
  // It would sign in with this machine's identity, at whatever host the caller names.
  if (chosen.credentials)
    throw refusal(
      `The ${chosen.name} connector makes its own credentials, so it takes only a named credential.`,
    );
  checkParameters(service, credentials);
  if (/^sqlite3?$/.test(scheme)) return sqliteUrl(service, credentials.database);
  if (host === undefined) throw refusal('The credentials need a host.');
  return urlOfCredentials(scheme, { ...credentials, host });
}

/** A stored credential is used whole, so a request that names one may not name a host as well. */
export function checkOneSource({ credentials, credential_guid }: WorkflowRequest): void {
  if (credentials && credential_guid !== undefined)
    throw refusal('Give credentials or credential_guid, but not both.');
}

export async function urlOfRequest(service: Service, request: WorkflowRequest): Promise<string> {
  checkOneSource(request);
  const { credentials, credential_guid, connection } = request;
  if (credentials) return urlOfCaller(service, credentials, connection);
  if (credential_guid !== undefined) return resolveCredential(service.store, credential_guid);
  throw refusal('Give credentials or credential_guid.');
}
