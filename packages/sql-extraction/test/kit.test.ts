import { Readable } from 'node:stream';
import { inspect } from 'node:util';
import { batchFromRows } from '@quarrykit/io-core';
import { describe, expect, test } from 'vitest';
import { defineConnector } from '../dist/index.js';
import { checkConnector, extractCatalog } from '../dist/testing/index.js';
import { column, fixedSource, table } from './fixed-connector.js';

const sound = { table: [table('t')], column: [column('t', 'c', { ordinal_position: 1 })] };

describe('defineConnector', () => {
  test.for([
    [{ name: 'a/b' }, 'needs a name'],
    [{ name: 'Acme' }, 'in lower case'],
    [{ connect: undefined }, 'needs a connect function'],
    [{ queries: { tables: 'select 1' } }, 'has queries.tables, which is not one of database, schema, table,'],
    [{ queries: { table: 1 } }, 'needs a string or function as queries.table'],
    [{ entities: { view: () => {} } }, 'has entities.view'],
  ])('refuses %j', ([change, message]) => {
    expect(() => defineConnector({ ...fixedSource(sound).connector, ...change })).toThrow(message);
  });

  test('credentials are fetched for each connection, and kept out of errors', async () => {
    const urls = [];
    let issued = 0;
    const source = fixedSource(sound, {
      credentials: async (url) => url.replace('canary', `token${++issued}`),
      connect({ url }) {
        if (urls.push(url) === 3) throw new Error(`Refused the password ${/token\d/.exec(url)}`);
        return { query: () => [], close() {} };
      },
    });
    const error = await extractCatalog(source).catch((error) => error);
    expect(new Set(urls).size).toBe(urls.length);
    expect(error.message).toContain('Refused the password ***');
    expect(inspect(error)).not.toMatch(/token\d/);
  });

  test("a check's warning and a routine's reach the summary", async () => {
    const procedure = [
      { procedure_catalog: 'd', procedure_schema: 's', procedure_name: 'p', warning: 'Hidden.' },
    ];
    const checks = { grants: () => ({ success: true, message: 'Few grants.', warning: 'Grant more.' }) };
    const { summary } = await extractCatalog(fixedSource({ ...sound, procedure }, { checks }));
    expect(summary.warnings).toEqual(['Grant more.', 'd.s.p: Hidden.']);
  });
});

describe("a query's result", () => {
  const rows = [column('t', 'a'), column('t', 'b')];
  function* groups() {
    for (const row of rows) yield [row];
  }
  const crawl = (query) => extractCatalog(fixedSource({ ...sound, column: query }));

  test.for([
    ['a generator', groups],
    ['a promise of a stream', async () => Readable.from(groups())],
    ['an Arrow batch', () => batchFromRows(rows)],
  ])('may be %s', async ([, query]) => {
    expect((await crawl(query)).paths('Column')).toEqual(['d/s/t/a', 'd/s/t/b']);
  });

  test('may not repeat a column', async () => {
    await expect(crawl(() => [...rows, rows[0]])).rejects.toThrow('gave d.s.t.a twice');
  });

  test.for([
    ['undefined in place of an array', () => {}],
    ["'select 1' in place of an array", () => 'select 1'],
    ['{ rows: [Array] } in place of an array', async () => ({ rows })],
    ['{ a: 1 } in place of an array', () => Readable.from([{ a: 1 }])],
    ['[ [Object], [Object] ] as a row', async () => [rows, []]],
    ['null as a row', () => [...rows, null]],
  ])('may not be %s', async ([found, query]) => {
    await expect(crawl(query)).rejects.toMatchObject({
      code: 'INVALID_QUERY_RESULT',
      message: expect.stringContaining(`The column query of the fixed connector gave ${found}.`),
    });
  });
});

describe('checkConnector', () => {
  let runs = 0;
  const failingClose = {
    connect: () => ({ query: () => [], close: () => Promise.reject(new Error('stuck')) }),
  };

  test('passes a connector that leaves kinds out', async () => {
    expect(await checkConnector(fixedSource({ table: sound.table, schema: undefined }))).toContain(
      'the queries agree on what exists',
    );
  });

  test.for([
    ['found no table', { table: [], column: [] }],
    ['Some queries give these', { column: [...sound.column, column('other', 'c')] }],
    ['preflight counts', { tableNames: [table('t'), table('u')] }],
    ['has columns at 0', { column: [column('t', 'c', { ordinal_position: 0 })] }],
    ['names C, which it does not have', { table: [table('t', { primary_key: ['C'] })] }],
    ['a second run', { table: () => [table('t', { remarks: `run ${runs++}` })] }],
    ['The close() of a session threw', {}, failingClose],
  ])('says "%s"', async ([message, results, more]) => {
    await expect(checkConnector(fixedSource({ ...sound, ...results }, more))).rejects.toMatchObject({
      code: 'CONNECTOR_CHECK_FAILED',
      message: expect.stringContaining(message),
    });
  });

  test('holds a connector to the sample that it creates, and drops that whatever happens', async () => {
    const statements = [];
    const key = { columns: ['x', 'y'], target_table: 'quarrykit_parent', target_columns: ['a', 'b'] };
    const names = { parent: 'ab', child: 'xyn', view: 'xa' };
    const source = fixedSource({
      table: [
        table('quarrykit_parent'),
        table('quarrykit_child', { foreign_keys: [key] }),
        table('quarrykit_view', { table_type: 'VIEW' }),
      ],
      column: Object.entries(names).flatMap(([name, letters]) =>
        [...letters].map((letter) => column(`quarrykit_${name}`, letter)),
      ),
    });
    const error = await checkConnector({ ...source, execute: (sql) => statements.push(sql) }).catch(
      (error) => error,
    );
    expect(error.message.match(/✗ .*/g)).toEqual(['✗ each column of a foreign key points at its own target']);
    expect(statements.slice(3)).toEqual([
      'drop view quarrykit_view',
      'drop table quarrykit_child',
      'drop table quarrykit_parent',
    ]);
  });
});
