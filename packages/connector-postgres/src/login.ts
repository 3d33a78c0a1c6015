import { isQuarrykitError, messageOf } from '@quarrykit/objectstore';
import type { ConnectOptions } from '@quarrykit/sql-extraction';
import pg from 'pg';
import { clientConfig, parsePostgresUrl, type PostgresUrl } from './client-config.js';
import { connectError } from './errors.js';

async function dial(config: pg.ClientConfig, signal: AbortSignal): Promise<pg.Client> {
  const client = new pg.Client(config);
  // A lost connection also fails the running query, or the next one, which is where it is reported.
  client.on('error', () => undefined);
  const hangUp = (): void => void client.connection.stream.destroy();
  signal.addEventListener('abort', hangUp);
  try {
    await client.connect();
    return client;
  } catch (error) {
    hangUp();
    throw error;
  } finally {
    signal.removeEventListener('abort', hangUp);
  }
}

async function loginTo(url: PostgresUrl, database: string, signal: AbortSignal): Promise<pg.Client> {
  const { config, mayBePlain } = await clientConfig(url);
  try {
    return await dial({ ...config, database }, signal).catch((error: unknown) => {
      // Both refusals come before any password is sent, so a wrong one is never tried twice.
      if (!mayBePlain || !/does not support SSL|pg_hba\.conf.*SSL/.test(messageOf(error))) throw error;
      return dial({ ...config, database, ssl: false }, signal);
    });
  } catch (error) {
    throw connectError(error, `${url.host}:${url.port}`, database);
  }
}

export async function login({ url: text, database, signal }: ConnectOptions): Promise<pg.Client> {
  const url = parsePostgresUrl(text);
  if (database !== undefined) return loginTo(url, database, signal);
  // As PostgreSQL's own tools do when they need just any database.
  return loginTo(url, 'postgres', signal).catch((error: unknown) => {
    if (!isQuarrykitError(error, 'DATABASE_REFUSED')) throw error;
    return loginTo(url, 'template1', signal);
  });
}
