import assert from 'node:assert/strict';
import type { Metadata } from '@quarrykit/sql-extraction';
import type { ExtractedCatalog } from '@quarrykit/sql-extraction/testing';
import { checkParentAndChild, checksIn } from './schema-checks.js';

export const postgresFilters: Metadata = {
  'include-filter': { cases: ['dev'] },
  'temp-table-regex': '^tmp_\\d{3}$',
};

export function checkPostgres(catalog: ExtractedCatalog, filtered: ExtractedCatalog): void {
  const { has, hasColumns, refers } = checksIn(catalog, 'cases/public');
  hasColumns('Item', ['Id', 'id']);
  hasColumns('item', ['x']);
  hasColumns('a%2Fb', ['c']);
  hasColumns('a', ['b/c', 'b%2Fc']);
  hasColumns('größe 📦', ['geo.lat', 'say "hi"', 'two\nlines', '__proto__']);

  hasColumns('shrunk', ['a', 'c']);
  has('shrunk/c', { order: 3, description: 'true when 0 < c and c > -1; a List<int>' });
  has('hollow', { typeName: 'Table', columnCount: 0 });

  const types = { h: 'hue[]', p: 'positive', n: 'numeric(12,2)', v: 'character varying(9)[]' };
  for (const [column, dataType] of Object.entries(types)) has(`typed/${column}`, { dataType });
  has('made/id', { is_identity: 'YES', is_generated: 'NO', defaultValue: undefined });
  has('made/a', { is_identity: 'NO', is_generated: 'NO', defaultValue: '7' });
  has('made/b', { is_identity: 'NO', is_generated: 'YES', defaultValue: undefined });

  checkParentAndChild(catalog, 'cases/public');
  hasColumns('bridge', ['id']);
  has('bridge/id', { isPrimary: true, isForeign: true });

  has('events', { typeName: 'Table', isPartitioned: true, partitionCount: 2 });
  checksIn(catalog, 'cases').refers('archive/events_1', 'parentTable', ['public/events']);
  refers('events_2', 'parentTable', ['events']);
  refers('events_2_old', 'parentTable', ['events_2']);
  assert.equal(catalog.paths('TablePartition').length, 3);

  has('cached', { typeName: 'MaterialisedView' });
  hasColumns('cached', ['x']);
  refers('_processes_/cached', 'inputs', ['joined']);
  for (const view of ['joined', 'cached'])
    assert.match(String(catalog.at(`cases/public/${view}`).attributes.definition), /SELECT/);
  has('remote', { typeName: 'Table', columnCount: 1 });

  assert.deepEqual(catalog.paths('Function'), ['cases/public/twice(integer)', 'cases/public/twice(text)']);
  assert.deepEqual(catalog.paths('Procedure'), ['cases/archive/_procedures_/sweep(integer)']);
  assert.deepEqual(['Schema', 'Table', 'Column'].flatMap(filtered.paths), [
    'cases/dev',
    'cases/dev/tmp_keep',
    'cases/dev/tmp_keep/a',
  ]);
}
