import { extractCatalog } from '@quarrykit/sql-extraction/testing';
import { startPostgres } from '@quarrykit/test-servers';
import fc from 'fast-check';
import pg from 'pg';
import { afterAll, expect, test } from 'vitest';
import { postgres } from '../dist/index.js';

const server = await startPostgres();
afterAll(() => server?.stop());

const text = fc.string({ unit: fc.constantFrom(...'a1: ,"\'\\\x01é字'), minLength: 1, maxLength: 8 });
const columns = fc.array(
  fc.record({
    name: text,
    kind: fc.constantFrom(
      'text',
      'numeric(5,2) not null',
      `text default 'é,'`,
      'int default 1 not null',
      'int generated always as identity',
      'int generated always as (6 * 7) stored',
    ),
    comment: fc.option(text, { freq: 2 }),
    isDropped: fc.boolean(),
  }),
  { maxLength: 14, size: 'max' },
);

function statementsFor(columns, index) {
  const table = `t${index}`;
  const name = (position) => pg.escapeIdentifier(columns[position].name + position);
  return [
    `create table ${table} (${columns.map(({ kind }, position) => `${name(position)} ${kind}`).join()})`,
    ...columns.flatMap(({ comment, isDropped }, position) => [
      `comment on column ${table}.${name(position)} is ${comment === null ? 'null' : pg.escapeLiteral(comment)}`,
      ...(isDropped ? [`alter table ${table} drop ${name(position)}`] : []),
    ]),
  ];
}

test.skipIf(!server)('columns that come packed are those of information_schema', async () => {
  const tables = fc.sample(columns, { seed: 1, numRuns: 150 });
  server.sql('postgres', `begin; ${tables.flatMap(statementsFor).join(';\n')}; commit`);
  const expected = server.sql(
    'postgres',
    `select json_agg(json_build_array(
       table_name, column_name, ordinal_position, data_type, is_nullable = 'YES', column_default, is_identity,
       generation_expression, col_description(table_name::text::regclass, ordinal_position)))
     from information_schema.columns where table_schema = 'public'`,
  );

  const { entities } = await extractCatalog({ connector: postgres, url: server.url('postgres') });
  const found = entities
    .filter(({ typeName }) => typeName === 'Column')
    .map(({ attributes: a, customAttributes: c }) => [
      ...[
        a.tableName,
        a.name,
        a.order,
        a.dataType.replace('(5,2)', ''),
        a.isNullable,
        a.defaultValue ?? null,
      ],
      ...[c.is_identity, c.generation_expression ?? null, a.description ?? null],
    ]);
  expect(found.length).toBeGreaterThan(200);
  expect(found.sort()).toEqual(JSON.parse(expected).sort());
});

test.skipIf(!server)('a comment that a damaged catalog keeps for no column goes to no other', async () => {
  server.sql('postgres', 'create database orphans');
  server.sql(
    'orphans',
    `create table t (a int default 1, gone int, b int generated always as (a + 1) stored, c int default 3);
     alter table t drop gone;
     comment on column t.c is '2:kept';
     insert into pg_description select 't'::regclass, 'pg_class'::regclass, unnest('{2,9}'::int[]), 'orphan'`,
  );
  const { at } = await extractCatalog({ connector: postgres, url: server.url('orphans') });
  const found = ['a', 'b', 'c']
    .map((name) => at(`orphans/public/t/${name}`))
    .map(({ attributes: a, customAttributes: c }) => [
      a.description,
      a.defaultValue,
      c.generation_expression,
    ]);
  expect(found).toEqual([
    [undefined, '1', undefined],
    [undefined, undefined, '(a + 1)'],
    ['2:kept', '3', undefined],
  ]);
});

test.skipIf(!server)("a time in a default is printed in UTC, whatever the database's zone", async () => {
  server.sql('postgres', `create database zoned; alter database zoned set timezone = -7`);
  server.sql('zoned', `create table shifts (starts timestamptz default '2020-07-01 12:00+02')`);
  const { at } = await extractCatalog({ connector: postgres, url: server.url('zoned') });
  expect(at('zoned/public/shifts/starts').attributes.defaultValue).toBe(
    `'2020-07-01 10:00:00+00'::timestamp with time zone`,
  );
});

test.skipIf(!server)('a column is not nullable when a domain below its own is not', async () => {
  server.sql('postgres', 'create database domains');
  server.sql(
    'domains',
    `create domain loose as int; create domain firm as loose not null; create domain derived as firm;
     create table t (loose loose, firm firm, derived derived, list firm[])`,
  );
  const { at } = await extractCatalog({ connector: postgres, url: server.url('domains') });
  const isNullable = (name) => at(`domains/public/t/${name}`).attributes.isNullable;
  expect(['loose', 'firm', 'derived', 'list'].map(isNullable)).toEqual([true, false, false, true]);
});
