import type { FastifyInstance } from 'fastify';

/** It stops short of a filter's own keys: to drop a database whose schemas are null could widen the scope. */
function withoutNulls(value: unknown, levels = 2): unknown {
  if (levels === 0 || typeof value !== 'object' || value === null || Array.isArray(value)) return value;
  return Object.fromEntries(
    Object.entries(value as Record<string, unknown>)
      .filter(([, member]) => member !== null)
      .map(([name, member]) => [name, withoutNulls(member, levels - 1)]),
  );
}

/** Takes JSON as clients send it: with null for what is not set, and with its content type on a request with no body. */
export function acceptJsonBodies(app: FastifyInstance): void {
  const parse = app.getDefaultJsonParser('error', 'error');
  app.addContentTypeParser<string>('application/json', { parseAs: 'string' }, (request, text, done) => {
    void parse(request, text || '{}', done);
  });
  app.addHook('preValidation', (request, _, done) => {
    request.body = withoutNulls(request.body);
    done();
  });
}
