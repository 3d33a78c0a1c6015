import { stateStore, type State } from '@quarrykit/objectstore';
import { defaultApp, readWorkflowArgs } from '@quarrykit/sql-extraction';
import type { FastifyPluginCallbackZod } from 'fastify-type-provider-zod';
import { z } from 'zod';
import { namedCredential, storeCredential } from '../stored-credentials.js';
import { argsOfCaller } from './caller-args.js';
import { refusal, urlOfCaller } from './caller-source.js';
import type { Service } from './service.js';
import { callerCredentials, idShape, outcome, responses, workflowRequest } from './shapes.js';

const schema = {
  params: z.object({ id: idShape }),
  querystring: z.object({ type: z.enum(['workflows', 'credentials']).default('workflows') }),
  response: responses(outcome.extend({ data: z.record(z.string(), z.unknown()) })),
};

/** Which shape applies depends on the query, so the handler checks the body. */
const describedBody = z.unknown().meta({
  anyOf: [workflowRequest, callerCredentials].map((shape) =>
    z.toJSONSchema(shape, { io: 'input', target: 'openapi-3.0' }),
  ),
});

/** The routes that read and set stored arguments and credentials. */
export const configRoutes: FastifyPluginCallbackZod<Service> = (app, service, done) => {
  const state = stateStore(service.store, defaultApp);

  app.get(
    '/config/:id',
    { schema: { ...schema, summary: "Read a workflow's arguments, or see whether a credential is stored" } },
    async ({ params: { id }, query: { type } }) => {
      const stored = await state.get(type, id);
      const data = stored && type === 'credentials' ? { credential_guid: id } : (stored ?? {});
      return { success: true, message: 'Configuration fetched successfully', data };
    },
  );

  async function replaceCredential(id: string, body: unknown): Promise<{ credential_guid: string }> {
    const url = await urlOfCaller(service, callerCredentials.parse(body));
    if ((await namedCredential(id)) !== undefined)
      throw refusal(`${id} is a named credential, which only the server's operator can change.`);
    // Never merged: a new host would be given the old password.
    await storeCredential(service.store, id, url);
    return { credential_guid: id };
  }

  async function mergeArgs(id: string, body: unknown): Promise<State> {
    const args = await argsOfCaller(
      service,
      workflowRequest.parse(body),
      await readWorkflowArgs(service, id),
    );
    return state.merge('workflows', id, args);
  }

  app.post(
    '/config/:id',
    {
      schema: {
        ...schema,
        summary: "Merge into a workflow's arguments, or replace a credential",
        body: describedBody,
      },
    },
    async ({ params: { id }, query: { type }, body }) => {
      const data = type === 'credentials' ? await replaceCredential(id, body) : await mergeArgs(id, body);
      return { success: true, message: 'Configuration updated successfully', data };
    },
  );
  done();
};
