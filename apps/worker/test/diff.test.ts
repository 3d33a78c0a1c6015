import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { mysql } from '@quarrykit/connector-mysql';
import { postgres } from '@quarrykit/connector-postgres';
import { extract } from '@quarrykit/sql-extraction';
import { startMysql, startPostgres } from '@quarrykit/test-servers';
import { afterAll, describe, expect, onTestFinished, test } from 'vitest';
import { quarrykit, scratch } from './quarrykit.js';

const server = await startPostgres();
afterAll(() => server?.stop());

const shop = `
  create schema audit;
  create table audit.log (at date);
  create table customers (id int primary key, fax text, age int);
  create table orders (id int primary key, customer_id int references customers);
  create view recent as select id, customer_id from orders;`;

function create(name) {
  server.sql('postgres', `create database ${name}`);
  server.sql(name, shop);
}

async function runOf(database, more = {}) {
  return (await extract({ connector: postgres, url: server.url(database), store: scratch(), ...more }))
    .output;
}

const linesOf = (stdout) => stdout.split('\n').filter(Boolean).map(JSON.parse);

describe.skipIf(!server)('diff', () => {
  test('shows exactly what was altered, by table, with old and new values', async () => {
    create('altered');
    // With one table in it, PostgreSQL 16 and later would print the view differently.
    const recent = 'create or replace view recent as select o.id, o.customer_id from orders o, orders p';
    server.sql('altered', recent);
    const connection = { connection_qualified_name: 't/postgres/1' };
    const before = await runOf('altered', { connection });
    server.sql(
      'altered',
      `alter table customers add email text, add phone text, drop fax, alter age type text;
       comment on table orders is 'Paid for';
       ${recent} where o.id > 5;
       drop table audit.log`,
    );
    const after = await runOf('altered', { connection });

    const text = await quarrykit(['diff', before, after]);
    expect(text).toMatchObject({ code: 1, stderr: '' });
    expect(text.stdout).toMatchInlineSnapshot(`
      "altered.audit.log
        - Table
        - Column at date

      altered.public.customers
        ~ Table
            columnCount: 3 → 4
        - Column fax text
        ~ Column age
            dataType: integer → text
        + Column email text
        + Column phone text

      altered.public.orders
        ~ Table
            description: (none) → Paid for

      altered.public.recent
        ~ View
            definition:
                CREATE OR REPLACE VIEW recent AS SELECT o.id,
                    o.customer_id
                   FROM orders o,
              -     orders p;
              +     orders p
              +   WHERE o.id > 5;

      2 added, 4 changed, 3 removed
      "
    `);
    const json = await quarrykit(['diff', before, after, '--json']);
    expect(json.code).toBe(1);
    expect(linesOf(json.stdout)).toHaveLength(9);
    expect(linesOf(json.stdout)).toEqual(
      expect.arrayContaining([
        { change: 'removed', typeName: 'Table', qualifiedName: 't/postgres/1/altered/audit/log' },
        {
          change: 'changed',
          typeName: 'Table',
          qualifiedName: 't/postgres/1/altered/public/orders',
          attributes: { description: { old: null, new: 'Paid for' } },
        },
      ]),
    );
    expect(await quarrykit(['diff', after, after, '--json'])).toEqual({ code: 0, stdout: '', stderr: '' });
  });

  test('compares two connections, though their databases have different names', async () => {
    create('staging');
    create('production');
    const staging = await runOf('staging', { connection: { connection_qualified_name: 't/postgres/s' } });
    expect(await quarrykit(['diff', staging, await runOf('production')])).toEqual({
      code: 0,
      stdout: 'No differences\n',
      stderr: 'note: Comparing staging with production.\n',
    });
    server.sql('production', 'drop view recent');
    const { stdout } = await quarrykit(['diff', staging, await runOf('production'), '--json']);
    expect(linesOf(stdout).map(({ change, qualifiedName }) => `${change} ${qualifiedName}`)).toEqual(
      ['recent', '_processes_/recent', 'recent/id', 'recent/customer_id'].map(
        (path) => `removed t/postgres/s/staging/public/${path}`,
      ),
    );
  });

  test('what a filter left out, or a database refused, is neither removed nor added', async () => {
    create('open');
    create('closed');
    server.sql(
      'postgres',
      "create role guest login password 'guest'; revoke connect on database closed from public",
    );
    const metadata = { 'include-filter': { open: [], closed: [] } };
    const whole = await runOf('open', { metadata });
    const narrow = await runOf('open', {
      metadata: { 'include-filter': { open: ['public'] }, 'temp-table-regex': 'customers' },
    });
    const url = Object.assign(new URL(server.url('open')), { username: 'guest', password: 'guest' }).href;
    const refused = await runOf('open', { metadata, url });
    for (const [pair, note] of [
      [[whole, narrow], 'second run did not read them: 23 entities'],
      [[narrow, whole], 'first run did not read them: 23 entities'],
      [[whole, refused], 'second run did not read them: 16 entities in closed'],
    ]) {
      const result = await quarrykit(['diff', ...pair, '--json']);
      expect(result).toEqual({ code: 0, stdout: '', stderr: expect.stringContaining(note) });
    }
    const other = await runOf('open', { metadata: { 'include-filter': { closed: [] } } });
    expect(await quarrykit(['diff', narrow, other])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('no database in common'),
    });
  });

  test('names and comments cannot steer the terminal', async () => {
    create('escapes');
    const before = await runOf('escapes');
    server.sql(
      'escapes',
      `create table U&"\\001b[2J" (U&"\\009b31m\\000a+ fake" int); comment on table orders is E'\\033]0;x\\007\\nb'`,
    );
    const after = await runOf('escapes');
    for (const flags of [[], ['--json']]) {
      const { stdout } = await quarrykit(['diff', before, after, ...flags]);
      expect(stdout).toContain('[2J');
      expect(stdout).not.toMatch(/[^\P{Cc}\n]|^\+ fake/mu);
    }
  });

  test('trouble exits 2: a folder that is no run, a run with files missing, a missing argument', async () => {
    create('damaged');
    const [whole, damaged] = [await runOf('damaged'), await runOf('damaged')];
    rmSync(join(damaged, 'transformed/column'), { recursive: true });
    for (const args of [[whole, scratch()], [whole, damaged], [whole]])
      expect(await quarrykit(['diff', ...args])).toMatchObject({ code: 2, stdout: '' });
  });
});

test('diff pairs two databases of one MySQL server', async ({ skip }) => {
  const mariadb = await startMysql('mariadb');
  skip(!mariadb);
  onTestFinished(() => mariadb.stop());
  const runs = [];
  for (const [name, type] of Object.entries({ staging: 'text', live: 'date' })) {
    mariadb.sql(`create database ${name}; use ${name};
      create table customers (id int primary key, seen ${type});
      create table orders (customer_id int, foreign key (customer_id) references customers (id));
      create view buyers as select customer_id from orders`);
    runs.push((await extract({ connector: mysql, url: mariadb.url(name), store: scratch() })).output);
  }
  const { stdout, stderr } = await quarrykit(['diff', ...runs, '--json']);
  expect(stderr).toBe('note: Comparing def.staging with def.live.\n');
  expect(linesOf(stdout)).toMatchObject([{ attributes: { dataType: { old: 'text', new: 'date' } } }]);
});

test.skipIf(!server)('prune deletes old runs, and with --dry-run only lists them', async () => {
  create('pruned');
  const store = scratch();
  const [first, second] = [await runOf('pruned', { store }), await runOf('pruned', { store })];
  const prune = (...flags) => quarrykit(['prune', '--store', store, ...flags]);
  expect((await prune('--older-than', '1d')).stdout).toBe('Deleted 0 runs (0 B) and kept 2 runs\n');
  expect((await prune('--keep', '1', '--dry-run')).stdout).toContain(`${first}\nWould delete 1 run`);
  expect(JSON.parse((await prune('--older-than', '0h', '--json')).stdout)).toMatchObject({
    pruned: [{ output: first }],
    kept: [{ output: second }],
  });
  for (const flags of [
    [],
    ['--keep', '0'],
    ['--older-than', '3m'],
    ['--keep', '1', '--store', `${store}/typo`],
  ])
    expect((await prune(...flags)).code).toBe(1);
});
