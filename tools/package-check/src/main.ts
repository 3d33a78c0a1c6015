import assert from 'node:assert/strict';
import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { availableParallelism, tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { after, describe, it } from 'node:test';
import { startMysql, startPostgres, startTemporal } from '@quarrykit/test-servers';
import { checkCommand } from './command.js';
import { nodeTypes } from './compile.js';
import { Consumer } from './consumer.js';
import { checkLibrary } from './library.js';
import { lintTarball, packAll } from './tarballs.js';

// Packs the built packages, and uses them from empty folders outside the checkout. Arguments, such as `io-json` or
// `worker`, narrow it to those packages.

const app = '@quarrykit/worker';
const [postgres, mysql, temporal] = await Promise.all([
  startPostgres(),
  startMysql('mysql'),
  startTemporal(),
]);
assert.ok(postgres && mysql && temporal, 'This check needs PostgreSQL, MySQL and Temporal.');
const table = 'create table orders (id bigint primary key, total numeric(12, 2))';
postgres.sql('postgres', table);
mysql.sql(`create database shop; use shop; ${table}`);
const variables = { DATABASE_URL: postgres.url('postgres'), MYSQL_URL: mysql.url('shop') };

const scratch = realpathSync(mkdtempSync(join(tmpdir(), 'quarrykit-packages-')));
const tarballs = packAll(scratch);
const consumer = (name: string): Consumer => new Consumer(join(scratch, basename(name)), tarballs);
const asked = process.argv.slice(2);
const chosen = tarballs.filter(({ name }) => asked.length === 0 || asked.includes(basename(name)));
assert.ok(chosen.length >= asked.length, `Not all of these are packages: ${asked.join(', ')}.`);

await describe('the packed packages', { concurrency: availableParallelism() + 1 }, () => {
  after(async () => {
    await Promise.all([postgres.stop(), mysql.stop(), temporal.stop()]);
    rmSync(scratch, { recursive: true });
  });

  // First, since it takes longest.
  if (chosen.some(({ name }) => name === app)) {
    void it('the command', { concurrency: 1 }, async (context) => {
      const user = consumer(app);
      await user.install(app, nodeTypes);
      const servers = { databaseUrl: variables.DATABASE_URL, temporalAddress: temporal.address };
      await checkCommand(context, { user, author: consumer('author'), ...servers });
    });
  }

  for (const { name } of chosen.filter(({ name }) => name !== app))
    void it(`${name} works alone`, () => checkLibrary(consumer(name), name, variables));

  for (const tarball of chosen)
    void it(`${tarball.name} is well formed`, async () => assert.deepEqual(await lintTarball(tarball), []));
});
