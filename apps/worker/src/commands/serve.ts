import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { realpath } from 'node:fs/promises';
import { openStore, QuarrykitError } from '@quarrykit/objectstore';
import { loadConnectors } from '../connectors.js';
import { createServer } from '../http/server.js';
import { openLog } from '../log.js';
import type { Invocation } from '../run-command.js';
import { secretKeys } from '../stored-credentials.js';
import { connectClient, type TemporalOptions } from '../temporal/connection.js';
import { print } from '../terminal/output.js';

interface Options extends TemporalOptions {
  readonly taskQueue: string;
  readonly store: string;
  readonly host: string;
  readonly port: number;
  readonly connector?: readonly string[];
  readonly sqliteFolder?: readonly string[];
  readonly allowParameter?: readonly string[];
}

const shortestToken = 16;

function tokenOf(given: string | undefined): string {
  if (!given) {
    const token = randomBytes(32).toString('base64url');
    // On standard output, so that it stays out of the log.
    print(`Bearer token: ${token}`);
    return token;
  }
  if (given.trim().length >= shortestToken) return given.trim();
  throw new QuarrykitError(
    'INVALID_OPTION',
    `QUARRYKIT_API_TOKEN must have at least ${shortestToken} characters.`,
  );
}

export async function run({ options, signal }: Invocation<[], Options>): Promise<number> {
  const { host, port, taskQueue, sqliteFolder = [], allowParameter = [] } = options;
  const log = openLog();
  if (secretKeys().length === 0) log.warn('QUARRYKIT_SECRET_KEY is not set, so no password can be stored');
  // The routes that only ask a database work while Temporal is away.
  await using client = await connectClient(options, { lazily: true });
  const service = {
    store: openStore(options.store),
    client,
    taskQueue,
    connectors: await loadConnectors(options.connector),
    sqliteFolders: await Promise.all(sqliteFolder.map((folder) => realpath(folder))),
    allowedParameters: allowParameter,
  };
  const server = await createServer(service, tokenOf(process.env.QUARRYKIT_API_TOKEN), log);
  log.info({ address: await server.listen({ host, port }) }, 'Server ready');
  if (!signal.aborted) await once(signal, 'abort');
  await server.close();
  return 0;
}
