import { readFile } from 'node:fs/promises';
import { messageOf, QuarrykitError } from '@quarrykit/objectstore';
import { z } from 'zod';

const filter = z.union([
  z.string(),
  z.record(z.string(), z.union([z.string(), z.array(z.string()), z.looseObject({})])),
]);

const parameters = z.record(z.string(), z.union([z.string(), z.number(), z.boolean()]));

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    // The parser's own message quotes the text, which may hold a password.
    const position = /position (\d+)/.exec(messageOf(error))?.[1];
    const place = position ? ` on line ${text.slice(0, Number(position)).split('\n').length}` : '';
    throw new QuarrykitError('INVALID_CONFIG', `it is not valid JSON${place}`);
  }
}

function parseExtra(extra: unknown, context: z.RefinementCtx): unknown {
  try {
    return typeof extra === 'string' ? parseJson(extra || '{}') : extra;
  } catch (error) {
    context.addIssue(messageOf(error));
    return {};
  }
}

export const credentialsShape = z.strictObject({
  authType: z.literal('basic').optional(),
  credentialSource: z.literal('direct').optional(),
  host: z.string().regex(/^([\w.-]+|[\da-f:]+)$/i, 'must be a host name or address'),
  port: z.coerce.number().int().min(1).max(65535).optional(),
  username: z.string().optional(),
  password: z.string().optional(),
  database: z.string().optional(),
  /** `database`, and URL parameters such as `sslmode`. */
  extra: z.preprocess(parseExtra, parameters).optional(),
});

/** The published workflow arguments. A misspelt key is refused: ignoring a filter would widen the scope. */
export const workflowConfigShape = z.strictObject({
  workflow_id: z.string().optional(),
  credentials: credentialsShape.optional(),
  credential_guid: z.string().optional(),
  connection: z
    .object({ connection_name: z.string().optional(), connection_qualified_name: z.string().optional() })
    .optional(),
  metadata: z
    .strictObject({
      'include-filter': filter.optional(),
      'exclude-filter': filter.optional(),
      'temp-table-regex': z.string().optional(),
    })
    .optional(),
  output_prefix: z.string().optional(),
  /** Accepted, and then worked out anew from the prefix and the run's ids. */
  output_path: z.string().optional(),
});

export type WorkflowConfig = z.infer<typeof workflowConfigShape>;

export function urlOfCredentials(scheme: string, credentials: z.infer<typeof credentialsShape>): string {
  const { host, port, username = '', password } = credentials;
  const { database = credentials.database ?? '', ...extra } = credentials.extra ?? {};
  const login = encodeURIComponent(username) + (password ? `:${encodeURIComponent(password)}` : '');
  const server = (host.includes(':') ? `[${host}]` : host) + (port ? `:${port}` : '');
  const query = Object.entries(extra).map((pair) => pair.map(encodeURIComponent).join('='));
  return `${scheme}://${login}@${server}/${encodeURIComponent(database)}${query.length > 0 ? '?' : ''}${query.join('&')}`;
}

export function describeIssues({ issues }: z.ZodError): string {
  return issues.map(({ path, message }) => [path.join('.'), message].filter(Boolean).join(': ')).join('; ');
}

export async function readWorkflowConfig(file: string): Promise<WorkflowConfig> {
  try {
    const result = workflowConfigShape.safeParse(parseJson(new TextDecoder().decode(await readFile(file))));
    if (result.success) return result.data;
    throw new Error(describeIssues(result.error));
  } catch (error) {
    throw new QuarrykitError('INVALID_CONFIG', `The config ${file} cannot be used: ${messageOf(error)}.`);
  }
}
