import assert from 'node:assert/strict';
import type { ExtractedCatalog } from '@quarrykit/sql-extraction/testing';
import { checkParentAndChild, checksIn, checkWarnsOfBroken } from './schema-checks.js';

export function checkMysql(catalog: ExtractedCatalog): void {
  const { has, hasColumns } = checksIn(catalog, 'def/Shop');
  assert.doesNotMatch(JSON.stringify(catalog.entities), /"Buffer"/);
  assert.deepEqual(catalog.paths('Schema'), ['def/Shop']);
  hasColumns('T', ['a']);
  hasColumns('t', ['b']);

  has('labels/v', { dataType: `enum('x,y','it''s','')` });
  has('labels/s', { dataType: `set('p','q')` });
  assert.match(String(catalog.at('def/Shop/labels/u').attributes.dataType), /^tinyint(\(3\))? unsigned$/);
  has('labels/d', { dataType: 'decimal(6,2)', precision: 6, numericScale: 2 });

  has('made/id', { is_auto_increment: 'YES', is_generated: 'NO' });
  has('made/b', { is_auto_increment: 'NO', is_generated: 'YES', defaultValue: undefined });
  has('made/c', { is_auto_increment: 'NO', is_generated: 'NO' });
  assert.match(String(catalog.at('def/Shop/made/c').attributes.defaultValue), /^current_timestamp/i);

  has('defaults/a', { defaultValue: undefined });
  has('defaults/b', { defaultValue: 'NULL' });
  has('defaults/c', { defaultValue: 'hi' });

  checkParentAndChild(catalog, 'def/Shop');
  has('joined', { typeName: 'View', description: undefined });
  has('broken', { typeName: 'View', description: undefined });
  checkWarnsOfBroken(catalog);

  has('_procedures_/sweep', { typeName: 'Procedure', name: 'sweep' });
  has('sweep', { typeName: 'Function', name: 'sweep' });
}
