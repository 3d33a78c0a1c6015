import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { DuckDBInstance } from '@duckdb/node-api';
import { programPath, startMysql, startTemporal } from '@quarrykit/test-servers';
import { expect, onTestFinished, test } from 'vitest';
import { entitiesOf, startService } from './temporal/deployment.js';
import { quarrykit, scratch } from './quarrykit.js';

const example = fileURLToPath(new URL('../../../examples/duckdb-connector', import.meta.url));
const shop = `
  create table customer (id integer primary key);
  create table sale (customer_id integer, foreign key (customer_id) references customer (id));
  create view buyer as select customer_id from sale;`;
const counts = { Database: 1, Schema: 1, Table: 2, View: 1, Process: 1, Column: 3 };

async function extracted(args, options = undefined) {
  const { code, stdout, stderr } = await quarrykit(['extract', ...args, '--json'], options);
  expect(code, stderr).toBe(0);
  return JSON.parse(stdout);
}

test('sqlite: takes a path from where the command is run', async ({ skip }) => {
  const [cwd, sqlite3] = [scratch(), programPath('sqlite') ?? skip()];
  execFileSync(sqlite3, ['shop.db', shop], { cwd });
  expect((await extracted(['sqlite:shop.db'], { cwd })).counts).toEqual(counts);
});

test('mysql:// and mariadb:// name the same connection', async ({ skip }) => {
  const server = (await startMysql('mariadb')) ?? skip();
  onTestFinished(() => server.stop());
  server.sql(`create database shop; use shop; ${shop}`);
  const [cwd, url] = [scratch(), server.url('shop')];
  expect((await extracted([url], { cwd })).counts).toEqual(counts);
  expect((await extracted([url.replace('mysql', 'mariadb')], { cwd })).changes).toEqual({
    added: 0,
    changed: 0,
    removed: 0,
  });
});

test('the example connector gives the same entities in this process and on Temporal', async ({ skip }) => {
  const temporal = (await startTemporal()) ?? skip();
  onTestFinished(() => temporal.stop());
  const folder = scratch();
  const [path, store] = [join(folder, 'shop.duckdb'), join(folder, 'store')];
  const instance = await DuckDBInstance.create(path);
  const connection = await instance.connect();
  await connection.run(shop);
  connection.closeSync();
  instance.closeSync();

  const shared = ['--store', store, '--connector', example];
  const worker = await startService(['worker', '--temporal', temporal.address, ...shared], {});
  onTestFinished(() => worker.stop());
  const embedded = await extracted([`duckdb:${path}`, ...shared]);
  const onTemporal = await extracted(['duckdb:shop.duckdb', '--temporal', temporal.address, ...shared], {
    cwd: folder,
  });

  expect([embedded.counts, onTemporal.counts]).toEqual([counts, counts]);
  expect(await entitiesOf(onTemporal.output)).toEqual(await entitiesOf(embedded.output));
  expect(await temporal.command('workflow', 'describe', '--workflow-id', onTemporal.workflowId)).toMatch(
    /completed/i,
  );
});
