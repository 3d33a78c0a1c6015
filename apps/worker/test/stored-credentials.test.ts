import { resolve } from 'node:path';
import { memoryStore } from '@quarrykit/objectstore';
import { expect, test, vi } from 'vitest';
import { resolveCredential, storeCredential } from '../dist/stored-credentials.js';

vi.stubEnv('QUARRYKIT_SECRET_KEY', undefined);

test.for([
  ['sqlite://absent.db', `sqlite:${resolve('absent.db')}`],
  ['duckdb:package.json', `duckdb:${resolve('package.json')}`],
  ['duckdb:/only/on/workers.duckdb'],
  ['acme://localhost:9000/shop'],
  ['mysql://crawler@localhost/shop?ssl-mode=required'],
])('%s reaches workers without a key', async ([given, stored = given]) => {
  const store = memoryStore();
  await storeCredential(store, 'id', given);
  expect(await resolveCredential(store, 'id')).toBe(stored);
});

test.for([
  'duckdb:md:shop?token=canary',
  'duckdb:/shop.duckdb?key=canary',
  'odbc:DSN=shop;PWD=canary',
  'oracle:crawler/canary@localhost',
  'acme:canary',
  'acme://canary@localhost/shop',
  'acme://localhost/shop;password=canary',
  'mysql://crawler@localhost/shop?password=canary',
])('%s needs a key', async (given) => {
  await expect(storeCredential(memoryStore(), 'id', given)).rejects.toMatchObject({
    code: 'SECRET_KEY_MISSING',
  });
});
