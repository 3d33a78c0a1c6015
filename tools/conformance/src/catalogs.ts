// Usage: catalogs.js <folder with postgres.sql, mysql.sql and sqlite.sql>
// Runs each script, as it stands, on a real database, and checks what its comments say.

import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { mysql } from '@quarrykit/connector-mysql';
import { postgres } from '@quarrykit/connector-postgres';
import { sqlite } from '@quarrykit/connector-sqlite';
import { extractCatalog } from '@quarrykit/sql-extraction/testing';
import { programPath, startMysql, startPostgres } from '@quarrykit/test-servers';
import { checkMysql } from './catalogs/mysql.js';
import { checkPostgres, postgresFilters } from './catalogs/postgres.js';
import { checkSqlite } from './catalogs/sqlite.js';

const [folder] = process.argv.slice(2);
assert(folder, 'Name the folder of the scripts.');
const scriptOf = (name: string): Buffer => readFileSync(join(folder, `${name}.sql`));

const scratch = mkdtempSync(join(tmpdir(), 'quarrykit-conformance-'));
try {
  const file = join(scratch, 'cases.db');
  execFileSync(programPath('sqlite')!, ['-bail', file], { input: scriptOf('sqlite') });
  checkSqlite(await extractCatalog({ connector: sqlite, url: `sqlite:${file}` }));
  console.log('sqlite.sql holds on SQLite.');
} finally {
  rmSync(scratch, { recursive: true });
}

for (const flavour of ['mariadb', 'mysql'] as const) {
  const server = (await startMysql(flavour))!;
  try {
    server.sql(scriptOf('mysql'));
    checkMysql(await extractCatalog({ connector: mysql, url: server.url() }));
    console.log(`mysql.sql holds on ${server.sql('select version()')}.`);
  } finally {
    await server.stop();
  }
}

const server = (await startPostgres())!;
try {
  server.sql('postgres', `create database cases; create role reader login password 'reader-password'`);
  server.sql('cases', scriptOf('postgres'));
  const source = { connector: postgres, url: server.url('cases', 'reader', 'reader-password') };
  checkPostgres(await extractCatalog(source), await extractCatalog({ ...source, metadata: postgresFilters }));
  console.log('postgres.sql holds on PostgreSQL.');
} finally {
  await server.stop();
}
