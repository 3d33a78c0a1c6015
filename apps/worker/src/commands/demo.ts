import { PGlite, types } from '@electric-sql/pglite';
import { writeReport } from '@quarrykit/catalog-report';
import { postgres } from '@quarrykit/connector-postgres';
import { openStore } from '@quarrykit/objectstore';
import { defineConnector } from '@quarrykit/sql-extraction';
import { shopSchema } from '../demo/shop-schema.js';
import type { Invocation } from '../run-command.js';
import { print, printable } from '../terminal/output.js';
import { printSummary } from '../terminal/summary.js';
import { extractWithProgress } from './extract.js';

async function startShop(): Promise<PGlite> {
  const shop = await PGlite.create({ database: 'template1' });
  await shop.exec('create database shop');
  const loadDataDir = await shop.dumpDataDir('none');
  await shop.close();
  // The connector's queries give a database's name as bytes.
  const parsers = { [types.BYTEA]: (hex: string) => Buffer.from(hex.slice(2), 'hex').toString() };
  return PGlite.create({ loadDataDir, database: 'shop', parsers });
}

export async function run({
  options,
  signal,
}: Invocation<[], { store: string; json?: boolean }>): Promise<number> {
  process.stderr.write('Starting an embedded PostgreSQL with a sample shop\n');
  await using shop = await startShop();
  // One transaction holds the settings that the connector's queries make.
  await shop.exec(`${shopSchema}; analyze; commit; begin read only`);

  // The PostgreSQL connector, with another way to connect.
  const connector = defineConnector({
    ...postgres,
    connect: () => ({
      query: async (sql, parameters) => (await shop.query<Record<string, unknown>>(sql, parameters)).rows,
      close: () => undefined,
    }),
  });

  const started = performance.now();
  const summary = await extractWithProgress({
    connector,
    url: 'postgres://demo/shop',
    store: options.store,
    connection: { connection_name: 'demo', connection_qualified_name: 'default/postgres/demo' },
    signal,
  });
  const code = printSummary(summary, (performance.now() - started) / 1000, options.json);
  const out = { store: openStore(options.store), key: 'demo.html' };
  const report = `Report: ${printable((await writeReport(summary.output, { out, signal })).output)}`;
  if (options.json) process.stderr.write(`${report}\n`);
  else
    print(
      report,
      '',
      'Open the report in a browser. Next, your own database:',
      '  quarrykit extract postgres://user:password@host/database',
    );
  return code;
}
