import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { DuckDBInstance } from '@duckdb/node-api';
import { checkConnector } from '@quarrykit/sql-extraction/testing';
import { afterAll, expect, test } from 'vitest';
import { duckdb } from '../dist/index.js';

const folder = mkdtempSync(join(tmpdir(), 'quarrykit-duckdb-'));
const path = join(folder, 'shop.duckdb');
afterAll(() => rmSync(folder, { recursive: true }));

async function execute(sql) {
  const instance = await DuckDBInstance.create(path);
  const connection = await instance.connect();
  await connection.run(sql);
  connection.closeSync();
  instance.closeSync();
}

test('it conforms', () => checkConnector({ connector: duckdb, url: `duckdb:${path}`, execute }));

test('the guide shows it whole, in under 60 lines', () => {
  const [source, guide] = ['../src/index.ts', '../../../docs/writing-a-connector.md'].map((file) =>
    readFileSync(new URL(file, import.meta.url), 'utf8'),
  );
  expect(guide).toContain(source);
  expect(source.split('\n').length).toBeLessThan(60);
});
