import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { readEntities } from '@quarrykit/sql-extraction';
import pg from 'pg';
import { onTestFinished, vi } from 'vitest';
import { command, environment } from '../quarrykit.js';

/** Starts a command that runs until it is stopped, and waits for the log line that says it is ready. */
export async function startService(args, env = {}, cwd = undefined) {
  const child = spawn(process.execPath, [command, ...args], { env: { ...environment, ...env }, cwd });
  const exited = once(child, 'close');
  let log = '';
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (text) => (log += text));
  await vi.waitUntil(() => / ready"/.test(log) || child.exitCode !== null, { timeout: 90_000 });
  if (child.exitCode !== null) throw new Error(log);
  return {
    log: () => log,
    /** Gives the exit code. */
    async stop(signal = 'SIGKILL') {
      child.kill(signal);
      return (await exited)[0];
    },
  };
}

export const password = 'canary 9/@%';
export const secretKey = 'a key for tests with more than 32 characters';

/** Makes a small database, and gives the URL of a role that may read it. */
export function createShop(postgres) {
  postgres.sql('postgres', `create database shop; create role crawler login password '${password}'`);
  postgres.sql(
    'shop',
    `create table customers (id int primary key, name text default 'é');
    create table orders (id serial primary key, customer int references customers);
    create view recent as select id from orders;
    create function total() returns int language sql as 'select 1';
    create schema sales`,
  );
  return postgres.url('shop', 'crawler', password);
}

/** Holds a lock that the table fetch waits on, until it is released or the test ends. */
export async function blockFetch(postgres) {
  const blocker = new pg.Client(postgres.url('shop'));
  await blocker.connect();
  onTestFinished(() => blocker.end());
  await blocker.query('begin; lock table recent in access exclusive mode');
  const waiting = () => Number(postgres.sql('shop', 'select count(*) from pg_locks where not granted'));
  return {
    waiting,
    reached: () => vi.waitUntil(waiting, { timeout: 60_000, interval: 200 }),
    release: () => blocker.query('rollback'),
  };
}

/** A run's entities in a fixed order, without the stamps that differ between runs. */
export async function entitiesOf(run) {
  const lines = [];
  const unstamped = (key, value) => (key.startsWith('lastSync') ? undefined : value);
  for await (const batch of readEntities(run))
    lines.push(...batch.map((each) => JSON.stringify(each, unstamped)));
  return lines.sort();
}

export const filesIn = (folder) =>
  readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name));
