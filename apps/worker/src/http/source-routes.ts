import { checkLogin, preflight, type Metadata, type SourceOptions } from '@quarrykit/sql-extraction';
import type { FastifyReply } from 'fastify';
import type { FastifyPluginCallbackZod } from 'fastify-type-provider-zod';
import { z } from 'zod';
import { refusal, urlOfRequest } from './caller-source.js';
import type { Service } from './service.js';
import {
  loginRequest,
  metadataRequest,
  outcome,
  responses,
  workflowRequest,
  type WorkflowRequest,
} from './shapes.js';

const place = z.object({ TABLE_CATALOG: z.string(), TABLE_SCHEMA: z.string().optional() });
const check = z.object({ success: z.boolean(), successMessage: z.string(), failureMessage: z.string() });

/** For the routes whose body is the credentials themselves. */
function asRequest({ credential_guid, ...credentials }: z.infer<typeof loginRequest>): WorkflowRequest {
  return { credential_guid, credentials: Object.keys(credentials).length > 0 ? credentials : undefined };
}

const only = (pattern: string): Metadata => ({ 'include-filter': { [pattern]: [] } });
const literally = (name: string): string => name.replace(/[^\w]/g, '\\$&');

/** The routes that ask a database and answer at once. They need no worker. */
export const sourceRoutes: FastifyPluginCallbackZod<Service> = (app, service, done) => {
  async function sourceOf(request: WorkflowRequest, reply: FastifyReply): Promise<SourceOptions> {
    const hungUp = new AbortController();
    reply.raw.once('close', () => hungUp.abort(new Error('The caller hung up.')));
    const url = await urlOfRequest(service, request);
    return { connector: service.connectors, url, metadata: request.metadata, signal: hungUp.signal };
  }

  app.post(
    '/auth',
    { schema: { summary: 'Log in to a database', body: loginRequest, response: responses(outcome) } },
    async ({ body }, reply) => {
      await checkLogin(await sourceOf(asRequest(body), reply));
      return { success: true, message: 'Authentication successful' };
    },
  );

  app.post(
    '/metadata',
    {
      schema: {
        summary: 'List databases and schemas',
        body: metadataRequest,
        response: responses(z.object({ success: z.boolean(), data: z.array(place) })),
      },
    },
    async ({ body: { type, ...login } }, reply) => {
      const { database, ...rest } = login;
      if (type === 'schema' && database === undefined) throw refusal('The type "schema" needs a database.');
      // Beside a stored credential, `database` only says whose schemas to list.
      const isStored = type === 'schema' && login.credential_guid !== undefined;
      const source = await sourceOf(asRequest(isStored ? rest : login), reply);
      const metadata = type === 'database' ? only('.*') : isStored ? only(literally(database!)) : {};
      const { databases, schemas } = await preflight({ ...source, metadata });
      const names = databases ?? [...new Set(schemas.map((each) => each.database))];
      const data =
        type === 'database'
          ? names.map((name) => ({ TABLE_CATALOG: name }))
          : schemas.map((each) => ({ TABLE_CATALOG: each.database, TABLE_SCHEMA: each.schema }));
      return { success: true, data };
    },
  );

  app.post(
    '/check',
    {
      schema: {
        summary: 'Run the preflight checks',
        body: workflowRequest,
        response: responses(z.object({ success: z.boolean(), data: z.record(z.string(), check) })),
      },
    },
    async ({ body }, reply) => {
      const { checks, failures } = await preflight(await sourceOf(body, reply));
      const unread = { success: false, message: failures.map(({ reason }) => reason).join(' ') };
      const results = Object.entries(
        failures.length > 0 ? { ...checks, databaseSchemaCheck: unread } : checks,
      );
      const data = results.map(
        ([name, { success, message }]) =>
          [
            name,
            { success, successMessage: success ? message : '', failureMessage: success ? '' : message },
          ] as const,
      );
      return { success: results.every(([, { success }]) => success), data: Object.fromEntries(data) };
    },
  );
  done();
};
