import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { minioForFile } from '../io/setting.js';
import { quarrykit, scratch } from '../quarrykit.js';

const minio = await minioForFile();

function shop() {
  const cwd = scratch();
  mkdirSync(join(cwd, 'orders'));
  writeFileSync(join(cwd, 'orders/1.csv'), 'Orders, January\n\nzip;total\n007;1,5\n007;2\n');
  writeFileSync(join(cwd, 'orders/2.csv'), 'zip,total\n010,4\n');
  writeFileSync(join(cwd, 'towns.jsonl'), '{"zip":"007","town":"=Bern"}\n');
  const run = (...args) => quarrykit(args, { cwd, env: minio?.env });
  return { cwd, run, output: async (...args) => (await run(...args)).stdout };
}

test('sql joins files through our readers, as a table, JSON lines or CSV', async () => {
  const { output } = shop();
  const query = "select town, sum(total) as total from orders join 'towns.jsonl' using (zip) group by town";
  expect(await output('sql', query)).toBe('town   total\n─────  ─────\n=Bern    3.5\n1 row\n');
  expect(await output('sql', query, '--json')).toBe('{"town":"=Bern","total":3.5}\n');
  expect(await output('sql', query, '--to', 'csv', '--out-csv', 'delimiter=;')).toBe(
    "town;total\n'=Bern;3.5\n",
  );
  expect(
    await output('sql', "select count(*) as n from 'orders/*.csv', t", '--table', 't=orders/1.csv', '--json'),
  ).toBe('{"n":6}\n');
});

test.runIf(minio)('sql writes to and reads from S3', async () => {
  const { output } = shop();
  const uri = `${minio.newUri()}/orders.parquet`;
  expect(await output('sql', 'from orders', '--out', uri)).toMatch(/^Wrote 3 rows/);
  expect(await output('sql', `select max(zip) as zip from '${uri}'`, '--json')).toBe('{"zip":"010"}\n');
});

test("sql reads a run's entities", async () => {
  const { output } = shop();
  const run = JSON.parse(await output('demo', '--json'));
  const query = `select count(*) as n, count(c.customAttributes ->> 'type_name') as typed
    from columns c join tables t on t.qualifiedName = coalesce(c.tableQualifiedName, c.viewQualifiedName)`;
  expect(JSON.parse(await output('sql', query, '--run', run.output, '--json'))).toEqual({
    n: run.counts.Column,
    typed: run.counts.Column,
  });
});

test('sql says what is wrong, and keeps an older output', async () => {
  const { run, cwd } = shop();
  expect(await run('sql', "from 'absent.csv'")).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/absent\.csv/),
  });
  expect((await run('sql', 'select totl from orders', '--out', 'towns.jsonl')).stderr).toMatch(
    /"totl" not found/,
  );
  expect(readFileSync(join(cwd, 'towns.jsonl'), 'utf8')).toContain('Bern');
});

test('convert and inspect take CSV, with its options', async () => {
  const { run, output, cwd } = shop();
  writeFileSync(join(cwd, 'unsure.csv'), 'a;b\n1.234;x\n');
  expect((await run('convert', 'unsure.csv', 'a.parquet')).stderr).toMatch(/line 2: 1\.234.*decimal.*--csv/);
  await run('convert', 'unsure.csv', 'a.parquet', '--csv', 'decimal=,');
  await run('convert', 'a.parquet', 'a.tsv');
  expect(readFileSync(join(cwd, 'a.tsv'), 'utf8')).toBe('a\tb\n1234\tx\n');
  expect(JSON.parse(await output('inspect', 'orders', '--json'))).toMatchObject({
    format: 'csv',
    rows: 3,
    columns: [
      { name: 'zip', type: 'Utf8' },
      { name: 'total', type: 'Float64' },
    ],
  });
});
