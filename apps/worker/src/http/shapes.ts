import { z } from 'zod';
import { credentialNamePattern } from '../credentials.js';
import { credentialsShape, workflowConfigShape } from '../workflow-config.js';

// The requests and responses. They check what arrives, trim what leaves, and make the OpenAPI description.

export const idShape = z
  .string()
  .regex(/^[a-z\d][\w.:@-]{0,199}$/i, 'must be up to 200 letters, digits or ._:@-');

export const callerCredentials = credentialsShape.extend({
  connector: z
    .string()
    .optional()
    .describe('Default: the middle of connection_qualified_name, or else the first'),
  host: credentialsShape.shape.host.optional().describe('Needed by every connector but sqlite'),
  database: z.string().optional().describe("For sqlite, the file's path"),
});

export type CallerCredentials = z.infer<typeof callerCredentials>;

const credentialGuid = z
  .string()
  .regex(credentialNamePattern, 'must be letters, digits, "-" and "_"')
  .optional()
  .describe('A named or stored credential, in place of credentials');

export const loginRequest = callerCredentials.extend({ credential_guid: credentialGuid });

export const metadataRequest = loginRequest.extend({
  type: z.enum(['all', 'database', 'schema']).default('all'),
});

export const workflowRequest = workflowConfigShape.extend({
  workflow_id: idShape.optional(),
  credentials: callerCredentials.optional(),
  credential_guid: credentialGuid,
});

export type WorkflowRequest = z.infer<typeof workflowRequest>;

export const startRequest = workflowRequest.extend({
  cron_schedule: z.string().optional().describe('Creates or changes a schedule, and starts no run now'),
  confirm_removals: z.boolean().optional().describe('For this run only'),
});

export const outcome = z.object({ success: z.boolean(), message: z.string() });

export const failure = z.object({ success: z.literal(false), error: z.string(), details: z.string() });

/** A route's responses, given that of its success. */
export function responses<Shape>(shape: Shape): { 200: Shape } & Record<401 | 422 | 500, typeof failure> {
  return { 200: shape, 401: failure, 422: failure, 500: failure };
}
