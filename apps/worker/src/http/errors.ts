import { hasCode, isQuarrykitError, messageOf } from '@quarrykit/objectstore';
import type { FastifyError, FastifyReply, FastifyRequest } from 'fastify';
import { ZodError } from 'zod';
import { describeIssues } from '../workflow-config.js';

const requestFaults = [
  ...['REQUEST', 'CONFIG', 'FILTER', 'CONNECTION', 'CREDENTIAL', 'KEY', 'OPTION'].map(
    (what) => `INVALID_${what}`,
  ),
  'FST_ERR_VALIDATION',
  'FST_ERR_CTP_INVALID_JSON_BODY',
];

export const isBadRequest = (error: unknown): boolean =>
  error instanceof ZodError || hasCode(error, ...requestFaults);

/** Gives every error the published shape. Only its message leaves: its cause may hold what the caller sent. */
export function sendError(error: FastifyError, { log }: FastifyRequest, reply: FastifyReply): void {
  const details = error instanceof ZodError ? describeIssues(error) : messageOf(error);
  let [status, code] = [error.statusCode ?? 500, isQuarrykitError(error) ? error.code : 'REQUEST_FAILED'];
  if (isBadRequest(error)) [status, code] = [422, 'INVALID_REQUEST'];
  if (hasCode(error, 'RUN_NOT_FOUND', 'ROUTE_NOT_FOUND')) status = 404;
  if (status >= 500) log.warn({ code, reason: details }, 'Request failed');
  void reply.code(status).send({ success: false, error: code, details });
}
