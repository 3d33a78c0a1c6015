import bearerAuth from '@fastify/bearer-auth';
import swagger from '@fastify/swagger';
import { QuarrykitError } from '@quarrykit/objectstore';
import { fastify, type FastifyBaseLogger, type FastifyInstance } from 'fastify';
import { jsonSchemaTransform, serializerCompiler, validatorCompiler } from 'fastify-type-provider-zod';
import { checkTemporal } from '../temporal/connection.js';
import { configRoutes } from './config-routes.js';
import { sendError } from './errors.js';
import { acceptJsonBodies } from './json-body.js';
import { runRoutes } from './run-routes.js';
import type { Service } from './service.js';
import { sourceRoutes } from './source-routes.js';

const mostBodyBytes = 1 << 20;
const probeTimeoutMs = 5000;

/** Whether Temporal and the store each answer in time. */
async function readinessOf({ client, store }: Service): Promise<Record<string, boolean>> {
  const signal = AbortSignal.timeout(probeTimeoutMs);
  const answers = await Promise.allSettled([checkTemporal(client), store.head('ready', { signal })]);
  const [temporal, stored] = answers.map(({ status }) => status === 'fulfilled');
  return { temporal: temporal!, store: stored! };
}

/** The HTTP API. Every route but the two probes needs the token. */
export async function createServer(
  service: Service,
  token: string,
  log: FastifyBaseLogger,
): Promise<FastifyInstance> {
  const app = fastify({
    loggerInstance: log,
    bodyLimit: mostBodyBytes,
    requestTimeout: 30_000,
    routerOptions: { maxParamLength: 200 },
  });
  app
    .setValidatorCompiler(validatorCompiler)
    .setSerializerCompiler(serializerCompiler)
    .setErrorHandler(sendError)
    .setNotFoundHandler(() => {
      throw new QuarrykitError('ROUTE_NOT_FOUND', 'There is no such route; GET /openapi.json lists them.');
    });
  acceptJsonBodies(app);
  await app.register(swagger, {
    transform: jsonSchemaTransform,
    openapi: {
      info: { title: 'Quarrykit', version: '1' },
      components: { securitySchemes: { token: { type: 'http', scheme: 'bearer' } } },
      security: [{ token: [] }],
    },
  });

  const probe = (summary: string): object => ({ logLevel: 'warn', schema: { summary, security: [] } });
  app.get('/server/health', probe('The process is up'), () => ({ status: 'ok' }));
  app.get('/server/ready', probe('Temporal and the store answer'), async (_, reply) => {
    const parts = await readinessOf(service);
    const isReady = Object.values(parts).every(Boolean);
    return reply.code(isReady ? 200 : 503).send({ status: isReady ? 'ok' : 'unavailable', ...parts });
  });

  await app.register(async (guarded) => {
    await guarded.register(bearerAuth, {
      keys: [token],
      verifyErrorLogLevel: 'debug',
      errorResponse: () => ({
        success: false,
        error: 'UNAUTHORIZED',
        details: "Send the server's token in the header Authorization: Bearer <token>.",
      }),
    });
    guarded.get('/openapi.json', { schema: { hide: true } }, () => app.swagger());
    for (const routes of [sourceRoutes, runRoutes, configRoutes])
      await guarded.register(routes, { ...service, prefix: '/workflows/v1' });
  });
  return app;
}
