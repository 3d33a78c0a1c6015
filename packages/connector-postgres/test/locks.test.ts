import { rowsOf } from '@quarrykit/sql-extraction';
import { startPostgres } from '@quarrykit/test-servers';
import pg from 'pg';
import { afterAll, describe, expect, onTestFinished, test } from 'vitest';
import { postgres } from '../dist/index.js';

const server = await startPostgres();
afterAll(() => server?.stop());

/** Waits a moment for a lock, not half a minute. */
async function connect(options) {
  const session = await postgres.connect(options);
  await rowsOf(session.query(`set local lock_timeout = '50ms'`, []));
  return session;
}

async function lock(database, statement) {
  const client = new pg.Client(server.url(database));
  onTestFinished(() => client.end());
  await client.connect();
  await client.query(`begin; ${statement}`);
  return client;
}

describe.skipIf(!server)('a lock that lasts', () => {
  test.for([
    ['table', 'create view v as table t'],
    ['column', 'alter table t add twice int generated always as (2 * c) stored'],
    ['procedure', 'create function f() returns int begin atomic select c from t; end'],
  ])('is named, with its holder, when it fails the %s query', async ([kind, script]) => {
    const database = `locked_${kind}`;
    server.sql('postgres', `create database ${database}`);
    server.sql(database, `create table t (c int); ${script}`);
    const { processID } = await lock(database, 'lock table t');
    const session = await connect({ url: server.url(), database, signal: new AbortController().signal });
    onTestFinished(() => session.close());
    await expect(
      rowsOf(postgres.queries[kind](session, { database, hasSchema: () => true })),
    ).rejects.toMatchObject({
      message: expect.stringContaining(`Locked exclusively: public.t (process ${processID}).`),
      retryable: true,
    });
  });
});
