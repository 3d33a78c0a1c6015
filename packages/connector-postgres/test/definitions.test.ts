import { extractCatalog } from '@quarrykit/sql-extraction/testing';
import { startPostgres } from '@quarrykit/test-servers';
import pg from 'pg';
import { afterAll, describe, expect, test, vi } from 'vitest';
import { postgres } from '../dist/index.js';

const server = await startPostgres({ settings: { max_locks_per_transaction: '10', max_connections: '12' } });
afterAll(() => server?.stop());

function database(name, script) {
  server.sql('postgres', `create database ${name}`);
  server.sql(name, script);
  return server.url(name);
}

describe.skipIf(!server)('definitions', () => {
  test("are read for more views than the server's lock table has room for", async () => {
    const url = database(
      'crowded',
      `select format('create table t%s (c int); create view v%1$s as table t%1$s', n)
       from generate_series(1, 1000) n \\gexec`,
    );
    const { summary, at } = await extractCatalog({ connector: postgres, url });
    expect(summary.counts.View).toBe(1000);
    expect(at('crowded/public/v1000').attributes.definition).toMatch(/VIEW v1000 AS SELECT.*FROM t1000/s);
  });

  test('are read without PL/pgSQL too, under a name that is quoted where it must be', async () => {
    const url = database('bare', 'drop extension plpgsql; create view "order" as select 1 as one');
    const { at } = await extractCatalog({ connector: postgres, url });
    expect(at('bare/public/order').attributes.definition).toBe(
      'CREATE OR REPLACE VIEW "order" AS SELECT 1 AS one;',
    );
  });

  test('of a view that is replaced while they are read cost no retry', async () => {
    const url = database('migrating', 'create view v as select 1 as old');
    const migration = new pg.Client(url);
    await migration.connect();
    await migration.query('begin; drop view v; create view v as select 2 as new');
    const logger = { debug() {}, info() {}, warn: vi.fn() };
    const run = extractCatalog({ connector: postgres, url, logger });
    const waiting = () => server.sql('postgres', 'select count(*) from pg_locks where not granted');
    await vi.waitFor(() => expect(waiting()).toBe('1'), 30_000);
    await migration.query('commit');
    await migration.end();
    expect((await run).at('migrating/public/v').attributes.definition).toContain('SELECT 2');
    expect(logger.warn).not.toHaveBeenCalled();
  });
});

test.skipIf(!server)("a database's name is exact whatever its encoding", async () => {
  server.sql('postgres', `create database "größe я" encoding 'WIN1252' template template0`);
  server.sql('größe я', 'create table t ()');
  const { paths } = await extractCatalog({ connector: postgres, url: server.url('größe я') });
  expect(paths('Table')).toEqual(['größe я/public/t']);
});

test("a socket's path keeps its case", () => {
  expect(postgres.address('postgres://me@%2FUsers%2FMe/shop').server).toBe('/Users/Me:5432');
});
