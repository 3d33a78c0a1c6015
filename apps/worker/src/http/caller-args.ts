import { checkArgs, type StoredArgs } from '@quarrykit/sql-extraction';
import { storeInlineCredential } from '../stored-credentials.js';
import { checkOneSource, urlOfCaller } from './caller-source.js';
import type { Service } from './service.js';
import type { WorkflowRequest } from './shapes.js';

/**
 * The arguments that a request sets, with its credentials checked, sealed in the store, and swapped for their id.
 * Where it names no connection, the `stored` one says which connector they are for.
 */
export async function argsOfCaller(
  service: Service,
  request: WorkflowRequest,
  stored: StoredArgs | undefined,
): Promise<Partial<StoredArgs>> {
  const { credentials, connection, metadata, output_prefix } = request;
  checkOneSource(request);
  checkArgs(request.workflow_id ?? 'new', request);
  let { credential_guid } = request;
  if (credentials) {
    const url = await urlOfCaller(service, credentials, connection ?? stored?.connection);
    credential_guid = await storeInlineCredential(service.store, url);
  }
  const given = Object.entries({ credential_guid, connection, metadata, output_prefix });
  return Object.fromEntries(given.filter(([, value]) => value !== undefined));
}
