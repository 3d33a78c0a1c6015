import assert from 'node:assert/strict';
import type { ExtractedCatalog } from '@quarrykit/sql-extraction/testing';
import { checksIn, checkWarnsOfBroken } from './schema-checks.js';

export function checkSqlite(catalog: ExtractedCatalog): void {
  const { has, hasColumns, refers } = checksIn(catalog, 'cases.db/main');
  refers('b/r', 'foreignKeyFrom', ['a/k']);
  assert.deepEqual(
    catalog.paths('Table'),
    ['a', 'b', `it's "odd"`, 'made', 'pair'].map((name) => `cases.db/main/${name}`),
  );

  hasColumns('made', ['a', 'b']);
  has('made/a', { is_generated: 'NO' });
  has('made/b', { is_generated: 'YES', generation_expression: 'a * 2' });

  has('pair', { primary_key: ['y', 'x'] });
  has('pair/x', { isPrimary: true });
  has('pair/y', { isPrimary: true, dataType: undefined });

  hasColumns(`it's "odd"`, ['a b']);

  has('keys', { typeName: 'View' });
  hasColumns('keys', ['k']);
  checkWarnsOfBroken(catalog);
}
