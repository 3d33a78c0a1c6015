import { readFileSync } from 'node:fs';
import { checkConnector } from '@quarrykit/sql-extraction/testing';
import { beforeAll, describe, expect, test } from 'vitest';
import { sqlite } from '../dist/index.js';
import { crawl, freshPath, sqlite3, written } from './files.js';

describe.skipIf(!sqlite3)('a catalog', () => {
  let catalog;
  beforeAll(
    async () => (catalog = await crawl(written(readFileSync(new URL('shapes.sql', import.meta.url))))),
  );
  const attributes = (path) => catalog.at(`a.db/main/${path}`).attributes;
  const custom = (path) => catalog.at(`a.db/main/${path}`).customAttributes;
  const columnsOf = (name) =>
    catalog.entities
      .filter(({ attributes }) => (attributes.tableName ?? attributes.viewName) === name)
      .map((column) => column.attributes.name);
  const local = (reference) => catalog.target(reference).replace('a.db/main/', '');

  test('it conforms', async () => {
    const path = freshPath();
    await checkConnector({ connector: sqlite, url: `sqlite:${path}`, execute: (sql) => written(sql, path) });
  });

  test("the file is the database, and SQLite's own tables are left out", () => {
    expect(catalog.paths('Schema')).toEqual(['a.db/main']);
    expect(catalog.paths('Table').filter((path) => path.includes('sqlite'))).toEqual(['a.db/main/sqliteX']);
  });

  test('names are exact', () => {
    expect(columnsOf('in/out "x"')).toEqual(['a b', 'größe 📦', '__proto__']);
    expect(['É', 'é', 'pragma_table_xinfo'].map(columnsOf)).toEqual([['upper'], ['lower'], ['decoy']]);
  });

  test('columns have their declared types and defaults', () => {
    expect(attributes('Artist/name')).toMatchObject({
      dataType: 'nvarchar(120)',
      maxLength: 120,
      isNullable: false,
      order: 2,
    });
    expect(attributes('Artist/rate')).toMatchObject({ precision: 6, numericScale: 2, defaultValue: '4.5' });
    expect(attributes('album/title').defaultValue).toBe(`'it''s'`);
    expect(attributes('album/a')).not.toHaveProperty('dataType');
    expect(attributes('sqliteX/kept').defaultValue).toBe(`'\ufffd'`);
    expect(attributes('tagged').rowCount).toBe(2);
  });

  test('only the row id is assigned, and generated columns have their expressions', () => {
    expect(
      ['Artist/id', 'tagged/id', 'shelf/slot'].map((path) => [
        custom(path).is_auto_increment,
        attributes(path).isNullable,
      ]),
    ).toEqual([
      ['YES', false],
      ['NO', true],
      ['NO', false],
    ]);
    expect(['a', 'twice', 'la bel'].map((name) => custom(`derived/${name}`).generation_expression)).toEqual([
      undefined,
      '(a) * 2',
      `a || ')'`,
    ]);
  });

  test('keys find their targets in any case, and with no column named', () => {
    expect(custom('shelf').primary_key).toEqual(['slot', 'aisle']);
    expect([custom('Artist').unique_keys, custom('tagged').unique_keys]).toEqual([[['name']], [['b', 'a']]]);
    expect(
      ['artist', 'producer', 's', 'a'].map((name) => local(attributes(`album/${name}`).foreignKeyFrom)),
    ).toEqual(['Artist/id', 'Artist/id', 'shelf/slot', 'shelf/aisle']);
    expect(custom('album').foreign_keys.map(({ name }) => name)).toEqual([
      undefined,
      'made_by',
      undefined,
      'stands on',
    ]);
    expect(custom('album/label').foreign_key_targets).toEqual(['"a.db".main.nowhere.id']);
  });

  test('virtual tables have their columns, without their arguments', () => {
    expect([columnsOf('notes'), columnsOf('boxes')]).toEqual([
      ['body', 'title'],
      ['id', 'low', 'high'],
    ]);
    expect(attributes('vectors').definition).toContain('USING vec0');
  });

  test('lineage follows joins and subqueries, but not common tables or functions', () => {
    expect(columnsOf('listed')).toEqual(['who', 'what']);
    expect(attributes('listed').definition).toMatch(/^CREATE VIEW listed \(who, what\) as select/);
    expect(attributes('_processes_/listed').inputs.map(local)).toEqual(['Artist', 'album']);
    expect(custom('_processes_/nested').input_names).toEqual(
      ['listed', 'notes', 'sqliteX', 'É'].map((name) => `"a.db".main.${name}`),
    );
  });

  test('what SQLite cannot describe is kept, with what its statement says, and a warning', () => {
    expect(['orphan', 'scored', 'worded'].map(columnsOf)).toEqual([
      [],
      ['id', 'score', 'id:1'],
      ['id', 'word'],
    ]);
    expect(catalog.summary.warnings).toEqual(
      [
        /orphan: .*no such table/,
        /vectors: .*no such module/,
        /scored: .*no such function/,
        /worded: .*no such column/,
      ].map((pattern) => expect.stringMatching(pattern)),
    );
  });

  test('many pages of tables, with broken views among them, lose nothing', async () => {
    const statements = Array.from({ length: 1200 }, (_, n) =>
      n % 299 ? `create table t${n} (a, b references T1 (A));` : `create view t${n} as select * from gone;`,
    );
    const { summary, at, target } = await crawl(written(`begin; ${statements.join('\n')} commit;`));
    expect(summary.counts).toMatchObject({ Table: 1195, View: 5, Column: 2390 });
    expect(summary.warnings).toHaveLength(5);
    expect(target(at('a.db/main/t1199/b').attributes.foreignKeyFrom)).toBe('a.db/main/t1/a');
  });
});
