import { deletePrefix, memoryStore, outputPath } from '@quarrykit/objectstore';
import { extract, readChanges } from '@quarrykit/sql-extraction';
import { startPostgres } from '@quarrykit/test-servers';
import { afterAll, describe, expect, test } from 'vitest';
import { postgres } from '../dist/index.js';

const server = await startPostgres();
afterAll(() => server?.stop());

const none = { added: [], changed: [], removed: [] };

/** Makes a database, and gives a function that extracts it, each time into the same store. */
function nightly(database, url = server.url(database)) {
  server.sql('postgres', `create database ${database}`);
  server.sql(
    database,
    `create table users (id int primary key, name text, age int);
     create schema sales;
     create table sales.orders (id int, buyer int references users, "a/b" int) partition by hash (id);
     create table orders_0 partition of sales.orders for values with (modulus 1, remainder 0);
     create table notes (body text);
     create view sales.buyers as select id from users;
     create function "f(x"(int) returns int language sql as 'select 1'`,
  );
  const store = memoryStore();
  return async (options = {}) => {
    const summary = await extract({ connector: postgres, url, store, ...options });
    const run = { store, key: outputPath({ ...summary, app: 'quarrykit' }) };
    const [changes, entities] = [{ added: [], changed: [], removed: [] }, {}];
    for (const [kind, paths] of Object.entries(changes)) {
      for await (const batch of readChanges(run, kind)) {
        for (const entity of batch)
          entities[paths[paths.push(entity.attributes.qualifiedName.split('/').slice(4).join('/')) - 1]] =
            entity;
      }
      paths.sort();
    }
    // Known state must not lean on any run's files.
    await deletePrefix(store, 'artifacts');
    return { summary, changes, entities };
  };
}

describe.skipIf(!server)('changes between runs', () => {
  test('are exactly what was altered', async () => {
    const run = nightly('altered');
    expect((await run()).summary.changes).toBeNull();
    server.sql(
      'altered',
      `insert into users values (1); vacuum full; analyze; drop table notes; create table notes (body text)`,
    );
    expect((await run()).summary.changes).toEqual({ added: 0, changed: 0, removed: 0 });

    server.sql(
      'altered',
      `alter table users add email text, alter age type bigint; alter table sales.orders drop "a/b";
       comment on view sales.buyers is 'new'; drop table notes; drop function "f(x"`,
    );
    const { changes, entities } = await run();
    expect(changes).toEqual({
      added: ['public/users/email'],
      changed: ['public/orders_0', 'public/users', 'public/users/age', 'sales/buyers', 'sales/orders'],
      removed: [
        'public/f%28x(integer)',
        'public/notes',
        'public/notes/body',
        'public/orders_0/a%2Fb',
        'sales/orders/a%2Fb',
      ],
    });
    expect(entities['public/users'].attributes.columnCount).toBe(4);
    expect(entities['public/users/age']).toMatchObject({
      status: 'ACTIVE',
      attributes: { dataType: 'bigint' },
    });
    expect(entities['sales/orders/a%2Fb']).toMatchObject({
      typeName: 'Column',
      status: 'DELETED',
      attributes: { name: 'a/b', tableName: 'orders', schemaName: 'sales' },
    });
    expect(entities['public/f%28x(integer)'].attributes.name).toBe('f(x');
    expect((await run()).changes).toEqual(none);
  });

  test('do not include what a filter hides or shows again', async () => {
    const run = nightly('narrowed');
    await run();
    for (const metadata of [
      { 'include-filter': { narrowed: ['sales'] } },
      { 'exclude-filter': { narrowed: ['sales'] } },
      { 'temp-table-regex': 'users|buyers' },
      {},
    ]) {
      expect(await run({ metadata })).toMatchObject({ changes: none, summary: { warnings: [] } });
    }
  });

  test('remove nothing from a database that refuses, and all of one that was dropped', async () => {
    server.sql('postgres', `create role nightly login password 'nightly-password'`);
    nightly('pair_b');
    const run = nightly('pair_a', server.url('pair_a', 'nightly', 'nightly-password'));
    const options = { metadata: { 'include-filter': { 'pair_.': [] } } };
    const { counts } = (await run(options)).summary;
    for (const refusal of [
      'revoke connect on database pair_b from public',
      'alter database pair_b allow_connections false',
    ]) {
      server.sql('postgres', refusal);
      expect(await run(options)).toMatchObject({ changes: none, summary: { status: 'partial' } });
    }
    server.sql('postgres', 'drop database pair_b');
    expect((await run(options)).changes.removed).toHaveLength(
      Object.values(counts).reduce((sum, count) => sum + count) / 2,
    );
  });

  test("do not include how the role's settings or grants have things printed", async () => {
    server.sql('postgres', `create role picky login password 'picky-password'`);
    const run = nightly('printed');
    server.sql(
      'printed',
      String.raw`create type mood as enum (); create function cheer(mood) returns mood language sql as 'select $1';
       alter table notes add m mood[], add f float8 default '0.123456789012345', add b bytea default '\x01', add t text default 'a\b'`,
    );
    await run();
    const url = server.url('printed', 'picky', 'picky-password');
    const settings = ['quote_all_identifiers = on', 'extra_float_digits = -5', 'bytea_output = escape'];
    for (const setting of [...settings, 'standard_conforming_strings = off'])
      server.sql('printed', `alter role picky set ${setting}`);
    expect((await run({ url })).changes).toEqual(none);
    server.sql('printed', 'revoke usage on schema public from public');
    expect((await run({ url })).changes).toEqual({
      ...none,
      changed: ['public/cheer(mood)', 'sales/buyers'],
    });
  });

  test("include a view's options", async () => {
    const run = nightly('barred');
    await run();
    server.sql('barred', 'alter view sales.buyers set (security_barrier)');
    const { entities } = await run();
    expect(entities['sales/buyers'].attributes.definition).toMatch(
      /buyers WITH \(security_barrier=true\) AS/,
    );
  });

  test('do not include a database becoming a template', async () => {
    const run = nightly('mould', server.url());
    const options = { metadata: { 'include-filter': { 'mould|postgres': [] } }, confirmRemovals: true };
    await run(options);
    server.sql('postgres', 'alter database mould is_template true');
    expect(await run(options)).toMatchObject({ changes: none, summary: { counts: { Database: 2 } } });
  });

  test("hold back the emptying of a database, however much is known of the server's others", async () => {
    nightly('neighbour');
    const run = nightly('restoring');
    await run({ url: server.url('neighbour') });
    await run();
    server.sql('restoring', 'drop schema sales, public cascade');
    expect(await run()).toMatchObject({
      changes: none,
      summary: { warnings: [expect.stringContaining('--confirm-removals')] },
    });
  });

  test('hold back a mass removal until it is confirmed', async () => {
    const run = nightly('emptied');
    await run();
    server.sql('emptied', 'drop schema sales cascade; drop table users; create table fresh ()');
    const held = await run();
    expect(held.changes).toEqual({ ...none, added: ['public/fresh'] });
    expect(held.summary.warnings).toEqual([expect.stringMatching(/held back \(16\).*--confirm-removals/)]);
    expect((await run()).changes).toEqual(none);
    expect((await run({ confirmRemovals: true })).changes.removed).toHaveLength(16);
    expect(await run()).toMatchObject({ changes: none, summary: { warnings: [] } });
  });
});
