import { execFileSync } from 'node:child_process';
import { DuckDBPreparedStatement } from '@duckdb/node-api';
import { batchFromRows, DataframeType, rowsFromBatch, scanOf } from '@quarrykit/io-core';
import { Decimal, Table, TimestampNanosecond } from 'apache-arrow';
import fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import { duckdb, sql, tablesIn } from '../dist/index.js';

const one = async (query) => (await sql(query).toRows())[0];

test('joins rows, tables and other queries, each with its own names', async () => {
  const users = [
    { id: 1, name: 'Ann' },
    { id: 2, name: 'Bo' },
  ];
  const orders = new Table(batchFromRows([1, 1, 2].map((id, i) => ({ id, total: i + 1 }))));
  const totals = sql('select id, sum(total) as total from t group by id;', { t: orders });
  const joined = sql('select name, total from t join totals using (id)', { t: users, totals });
  expect(await joined.sql('from frame order by name -- a comment').toRows()).toEqual([
    { name: 'Ann', total: 3 },
    { name: 'Bo', total: 3 },
  ]);
});

test('binds parameters, also in a query that another reads', async () => {
  const text = "'; drop table t; --";
  const inner = sql('select $text as text, $at as at', {}, { params: { text, at: new Date(5) } });
  expect(await inner.sql('select *, $1 as n from frame', { params: [2n ** 60n] }).toRows()).toEqual([
    { text, at: new Date(5), n: 2n ** 60n },
  ]);
});

test.for([
  "timestamptz '2020-01-01 00:00:00.000007'",
  "timestamp '1960-01-01 00:00:00.000007'",
  "timestamp_ns '2020-01-01 00:00:00.000000007'",
])('%s, once read, finds its row as a parameter', async (value) => {
  const frame = sql(`select ${value} as t`);
  const rows = await frame.toRows();
  expect(await frame.sql('from frame where t = $1', { params: [rows[0].t] }).toRows()).toHaveLength(1);
});

test("the machine's zone and calendar do not change a result", () => {
  const script = `
    import { sql } from '@quarrykit/dataframe-duckdb';
    const rows = await sql('select year($1) as y, hour($1) as h', {}, { params: [new Date(0)] }).toRows();
    process.stdout.write(JSON.stringify(rows));`;
  const options = { env: { TZ: 'Asia/Bangkok', LC_ALL: 'th_TH.UTF-8' }, cwd: import.meta.dirname };
  const printed = execFileSync(process.execPath, ['--input-type=module', '-e', script], options);
  expect(JSON.parse(printed)).toEqual([{ y: 1970, h: 0 }]);
});

test('runs a PIVOT, and a query over one', async () => {
  const t = [
    { k: 'a', v: 1 },
    { k: 'b', v: 2 },
  ];
  const pivot = sql('pivot t on k using sum(v)', { t });
  expect(await pivot.sql('select a + b as n from frame').toRows()).toEqual([{ n: 3 }]);
});

test('any rows come back as they went in', async () => {
  const maybe = (arbitrary) => fc.option(arbitrary, { freq: 4 });
  const text = fc.string({ unit: 'grapheme', maxLength: 20 });
  const row = fc.record({
    id: maybe(fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n)),
    text: maybe(text),
    float: maybe(fc.double()),
    flag: maybe(fc.boolean()),
    bytes: maybe(fc.uint8Array({ maxLength: 20 })),
    price: maybe(fc.integer({ min: -9999, max: 9999 }).map((n) => (n / 100).toFixed(2))),
    nested: maybe(fc.record({ tags: maybe(fc.array(maybe(text))), n: fc.integer() })),
    map: maybe(fc.array(fc.tuple(text, maybe(fc.boolean()))).map((pairs) => new Map(pairs))),
  });
  const property = fc.asyncProperty(fc.array(row, { minLength: 4, maxLength: 80 }), async (rows) => {
    const batch = batchFromRows(rows, { schema: { price: new Decimal(2, 4) } }).slice(3);
    const found = await sql('from t', { t: scanOf(() => [batch]) }).toRows();
    expect(found).toEqual(rowsFromBatch(batch));
  });
  await fc.assert(property, { seed: 6, numRuns: 20 });
});

test('lists keep their items through many chunks and a sort', async () => {
  const t = Array.from({ length: 5000 }, (_, id) => ({
    id,
    items: [{ s: `a long enough text ${id}` }, null],
  }));
  expect(await sql('from t order by id desc', { t }).toRows()).toEqual(t.toReversed());
});

test("gives DuckDB's own types as row values", async () => {
  expect(
    await one(`select 2::hugeint as small, (2::hugeint << 100) as huge, 'a'::enum('a') as e, [1, 2]::int[2] as a,
      '00000000-0000-0000-0000-000000000001'::uuid as u, interval '1 month 2 days 3 microseconds' as i,
      null as n, -1.5 as d, (1, 'x') as r, '{"a":1}'::json as j, 1 as twice, 2 as twice`),
  ).toEqual({
    small: 2,
    huge: String(2n << 100n),
    e: 'a',
    a: [1, 2],
    u: '00000000-0000-0000-0000-000000000001',
    i: { months: 1, days: 2, nanoseconds: 3000 },
    n: null,
    d: '-1.5',
    r: { v1: 1, v2: 'x' },
    j: '{"a":1}',
    twice: 1,
    'twice:1': 2,
  });
});

test('a result with no rows has its columns', async () => {
  const table = await sql("select 1 as a, ['x'] as b, uuid() as c where false").toArrow();
  expect(table.schema.names).toEqual(['a', 'b', 'c']);
});

test('a query that fails partway is an error, not a short result', async () => {
  const result = sql("select if(i = 1500000, error('boom'), i) as i from range(2000000) t(i)");
  await expect(result.toArrow()).rejects.toThrow(/boom/);
});

test('types that widen late are read again, so no value is rounded', async () => {
  const batches = [[{ n: 1, s: null }], [{ n: 2.5, s: 5 }]].map((rows) => batchFromRows(rows));
  await using frame = await duckdb.from(scanOf(() => batches));
  expect(await frame.toRows()).toEqual([
    { n: 1, s: null },
    { n: 2.5, s: 5 },
  ]);
  await frame.close();
  await expect(frame.toRows()).rejects.toMatchObject({ code: 'READER_CLOSED' });
});

test('refuses what it would change', async () => {
  const schema = { at: new TimestampNanosecond('UTC') };
  const t = new Table(batchFromRows([{ at: '2020-01-01T00:00:00.000000001Z' }], { schema }));
  await expect(sql('from t', { t }).toRows()).rejects.toThrow(/DuckDB cannot hold.*"at", row 1/);
  await expect(sql('from t', { t: [{ a: 1, A: 2 }] }).toRows()).rejects.toThrow(/letter case/);
  await expect(one("select 'infinity'::date")).rejects.toThrow(/infinite date/);
});

test('never fetches an extension', async () => {
  expect(
    await one(`select current_setting('autoinstall_known_extensions') as installs,
      current_setting('autoload_known_extensions') as loads`),
  ).toEqual({ installs: false, loads: false });
  const statements = ["install './none.duckdb_extension'", 'set autoload_known_extensions = true'];
  for (const statement of statements.flatMap((it) => [it, `${it}; select 1`, `explain analyze ${it}`]))
    await expect(one(statement)).rejects.toMatchObject({ code: 'INVALID_QUERY' });
});

test('a signal stops a running query', async () => {
  const signal = AbortSignal.timeout(200);
  const result = sql('select sum(hash(i)) from range(100000000000) t(i)', {}, { signal });
  await expect(DataframeType.rows.from(result.scan())).rejects.toMatchObject({ name: 'TimeoutError' });
});

test('a signal also stops a query that is just about to start', async () => {
  const controller = new AbortController();
  const { stream } = DuckDBPreparedStatement.prototype;
  const spy = vi.spyOn(DuckDBPreparedStatement.prototype, 'stream').mockImplementation(function () {
    controller.abort();
    return stream.call(this);
  });
  onTestFinished(() => spy.mockRestore());
  const result = sql('select sum(hash(i)) from range(100000000000) t(i)', {}, { signal: controller.signal });
  await expect(result.toRows()).rejects.toMatchObject({ name: 'AbortError' });
});

test('refuses a number of threads that is none', () =>
  expect(sql('select 1', {}, { threads: 0 }).toRows()).rejects.toMatchObject({ code: 'INVALID_OPTION' }));

test.for([
  ['with orders as (from orders where paid), b as materialized (from Orders) from b', ['orders']],
  ['with recursive r as (from seeds union all from r) from r', ['seeds']],
  ['from (with t as (select 1) from t), t', ['t']],
  ["with a as (from 'x.csv') select 'y.csv' from a join B using (i), range(3)", ['x.csv', 'B']],
  ["pivot 'it''s.csv' on k using sum(v)", ["it's.csv"]],
])('finds the tables of %s', async ([query, names]) => {
  expect(await tablesIn(query)).toEqual(names);
});
