import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { postgres } from '@quarrykit/connector-postgres';
import { extract } from '@quarrykit/sql-extraction';
import { startPostgres } from '@quarrykit/test-servers';
import { afterAll } from 'vitest';

export const markup = '</script><img src=x onerror="document.title=1">';
export const awkward = 'a/b %2F#?+.é';

const quoted = (name) => `"${name.replaceAll('"', '""')}"`;

const schema = `
  create schema hidden;
  create table hidden.rates (code text primary key);
  create table hidden."v1.0" (id int);
  create table customers (id int primary key, email text not null unique, age int, fax text);
  comment on table customers is 'People who buy';
  comment on column customers.email is 'Personal data';
  create table orders (
    id int generated always as identity primary key,
    customer_id int references customers,
    replaces int references orders,
    rate text default 'EUR' references hidden.rates
  );
  create table payments (order_id int references orders, day date) partition by range (day);
  create table payments_rest partition of payments default;
  create table coupons (code text, share int);
  create view totals as select o.id, r.code from orders o join hidden.rates r on r.code = o.rate;
  create materialized view digest as select id from totals union select id from hidden."v1.0";
  create function twice(n int) returns int language sql return 2 * n;
  create table ${quoted(markup)} (${quoted(markup)} int references customers);
  comment on table ${quoted(markup)} is '<!--<script>${markup}';
  create table ${quoted(awkward)} (${quoted(awkward)} int);
  create schema many;
  do $$ begin for n in 1..300 loop execute format('create table many.t%s (a int, b int, c int, d int, e int, f int, c%s int)', n, n); end loop; end $$`;

const alteration = `
  alter table customers add phone text, drop fax, alter age type text;
  drop table coupons`;

/** Two runs of a real database, altered in between, both without the schema `hidden`. */
export async function extractShop() {
  const server = await startPostgres();
  if (!server) return undefined;
  const store = mkdtempSync(join(tmpdir(), 'quarrykit-report-'));
  afterAll(() => rmSync(store, { recursive: true }));
  const options = {
    connector: postgres,
    url: server.url('shop'),
    store,
    connection: { connection_name: `shop ${markup}` },
    metadata: { 'exclude-filter': { shop: ['hidden'] } },
  };
  try {
    server.sql('postgres', 'create database shop');
    server.sql('shop', schema);
    const first = (await extract(options)).output;
    server.sql('shop', alteration);
    return { store, host: new URL(options.url).host, first, second: (await extract(options)).output };
  } finally {
    await server.stop();
  }
}
