import { memoryStore } from '@quarrykit/objectstore';
import { extract, rowsOf } from '@quarrykit/sql-extraction';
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
  const none = { added: 0, changed: 0, removed: 0 };

  test.for([
    ['lock table t', ['m', 'v', 'f']],
    ['alter view v set (security_barrier)', ['v']],
    ['refresh materialized view m', ['m']],
  ])('after "%s" costs a warning for each of %j, and no change', async ([statement, names]) => {
    const database = statement.split(' ')[0] + '_db';
    server.sql('postgres', `create database ${database}`);
    server.sql(
      database,
      `create table t (c int); create materialized view m as table t; create view v as table t;
       create view free as select 1 as one; create function f() returns int begin atomic select c from t; end`,
    );
    const options = { connector: { ...postgres, connect }, url: server.url(database), store: memoryStore() };
    const { counts } = await extract(options);
    const holder = await lock(database, statement);
    expect(await extract(options)).toMatchObject({
      counts,
      changes: none,
      warnings: names.map((name) => expect.stringMatching(`^${database}.public.${name}: .*locked`)),
    });

    await holder.query('rollback; create or replace view v as select c from t where c > 0');
    expect(await extract(options)).toMatchObject({ changes: { ...none, changed: 1 }, warnings: [] });
  });

  test('does not hold up a table whose columns only have defaults', async () => {
    const database = 'defaults';
    server.sql('postgres', `create database ${database}`);
    server.sql(database, 'create table t (c int default 1, id int generated always as identity)');
    await lock(database, 'lock table t');
    const session = await connect({ url: server.url(), database, signal: new AbortController().signal });
    onTestFinished(() => session.close());
    const columns = postgres.queries.column(session, { database, hasSchema: () => true });
    expect(await rowsOf(columns)).toMatchObject([{ column_default: '1' }, { column_default: null }]);
  });

  test('is named, with its holder, when it fails a query', async () => {
    const database = 'computed';
    server.sql('postgres', `create database ${database}`);
    server.sql(database, 'create table t (c int, twice int generated always as (2 * c) stored)');
    const { processID } = await lock(database, 'lock table t');
    const session = await connect({ url: server.url(), database, signal: new AbortController().signal });
    onTestFinished(() => session.close());
    const columns = postgres.queries.column(session, { database, hasSchema: () => true });
    await expect(rowsOf(columns)).rejects.toMatchObject({
      message: expect.stringContaining(`Locked exclusively: public.t (process ${processID}).`),
      retryable: true,
    });
  });
});
