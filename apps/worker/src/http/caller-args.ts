import { randomUUID } from 'node:crypto';
import { checkArgs, type StoredArgs } from '@quarrykit/sql-extraction';
import { storeCredential } from '../stored-credentials.js';
import { checkOneSource, urlOfCaller } from './caller-source.js';
import type { Service } from './service.js';
import type { WorkflowRequest } from './shapes.js';

/** The arguments that a request sets, with its credentials checked, sealed in the store, and swapped for their id. */
export async function argsOfCaller(service: Service, request: WorkflowRequest): Promise<Partial<StoredArgs>> {
  const { credentials, connection, metadata, output_prefix } = request;
  checkOneSource(request);
  checkArgs(request.workflow_id ?? 'new', request);
  let { credential_guid } = request;
  if (credentials) {
    credential_guid = randomUUID();
    await storeCredential(
      service.store,
      credential_guid,
      await urlOfCaller(service, credentials, connection),
    );
  }
  const given = Object.entries({ credential_guid, connection, metadata, output_prefix });
  return Object.fromEntries(given.filter(([, value]) => value !== undefined));
}
