import assert from 'node:assert/strict';
import type { Entity, Reference } from '../entities/entity.js';
import { columnsOf, tablesIn, type Check } from './connector-checks.js';
import type { ExtractedCatalog } from './extract-catalog.js';

export type Execute = (statement: string) => unknown;

/** In SQL that nearly every database takes. The foreign key's columns are in another order than their table's. */
const objects = [
  ['table quarrykit_parent', '(a integer not null, b integer not null, primary key (a, b))'],
  [
    'table quarrykit_child',
    '(x integer, y integer, n integer default 7 not null, foreign key (y, x) references quarrykit_parent (a, b))',
  ],
  ['view quarrykit_view', 'as select c.x, p.a from quarrykit_child c join quarrykit_parent p on p.b = c.x'],
] as const;

/** Drops what it created, and nothing else, however the work ends. */
export async function withSample<T>(execute: Execute, work: () => Promise<T>): Promise<T> {
  const created: string[] = [];
  try {
    for (const [object, definition] of objects) {
      await execute(`create ${object} ${definition}`);
      created.unshift(object);
    }
    return await work();
  } finally {
    for (const object of created) await execute(`drop ${object}`);
  }
}

// Some databases fold these names to upper case.
const nameOf = ({ attributes }: Entity): string => attributes.name.toLowerCase();
const tailOf = (reference: unknown): string | undefined =>
  (reference as Reference | undefined)?.uniqueAttributes.qualifiedName
    .toLowerCase()
    .split('/quarrykit_')
    .at(-1);

function sampled(catalog: ExtractedCatalog, name: string): Entity {
  const table = tablesIn(catalog).find((entity) => nameOf(entity) === `quarrykit_${name}`);
  return table ?? assert.fail(`The run did not find quarrykit_${name}`);
}

/** Something of each of a table's columns, by name. */
function eachColumn(
  catalog: ExtractedCatalog,
  table: string,
  read: (attributes: Entity['attributes']) => unknown,
): object {
  return Object.fromEntries(
    columnsOf(catalog, sampled(catalog, table)).map((column) => [nameOf(column), read(column.attributes)]),
  );
}

/** A check that applies when the queries give these raw columns. */
function whenGiven(columns: readonly string[], check: (catalog: ExtractedCatalog) => void): Check {
  return ({ catalog, given }) => {
    if (columns.every((column) => given.has(column))) check(catalog);
  };
}

export const sampleChecks: Record<string, Check> = {
  'tables and views are told apart'({ catalog }) {
    assert.deepEqual(
      ['parent', 'child', 'view'].map((name) => sampled(catalog, name).typeName),
      ['Table', 'Table', 'View'],
    );
  },
  'tables and views have their columns, in order': whenGiven(['ordinal_position'], (catalog) => {
    assert.deepEqual(
      eachColumn(catalog, 'child', ({ order }) => order),
      { x: 1, y: 2, n: 3 },
    );
    assert.deepEqual(
      eachColumn(catalog, 'view', ({ order }) => order),
      { x: 1, a: 2 },
    );
  }),
  'columns say whether they take null': whenGiven(['is_nullable'], (catalog) => {
    assert.deepEqual(
      eachColumn(catalog, 'child', ({ isNullable }) => isNullable),
      { x: true, y: true, n: false },
    );
  }),
  'only a column with a default has one': whenGiven(['column_default'], (catalog) => {
    const defaults = eachColumn(catalog, 'child', ({ defaultValue }) =>
      (defaultValue as string | undefined)?.replace(/[() ]/g, ''),
    );
    assert.deepEqual(defaults, { x: undefined, y: undefined, n: '7' });
  }),
  'a primary key has all its columns': whenGiven(['primary_key', 'column_name'], (catalog) => {
    assert.deepEqual(
      eachColumn(catalog, 'parent', ({ isPrimary }) => isPrimary),
      { a: true, b: true },
    );
  }),
  'each column of a foreign key points at its own target': whenGiven(
    ['foreign_keys', 'column_name'],
    (catalog) => {
      const targets = eachColumn(catalog, 'child', ({ foreignKeyFrom }) => tailOf(foreignKeyFrom));
      assert.deepEqual(targets, { x: 'parent/b', y: 'parent/a', n: undefined });
    },
  ),
  'a view has its definition': whenGiven(['view_definition'], (catalog) => {
    assert.match(String(sampled(catalog, 'view').attributes.definition), /quarrykit_child/i);
  }),
  "a view's lineage names what it reads": whenGiven(['view_inputs'], ({ entities }) => {
    const lineage = entities.find(
      (entity) => entity.typeName === 'Process' && nameOf(entity) === 'quarrykit_view',
    );
    assert.deepEqual((lineage?.attributes.inputs as unknown[] | undefined)?.map(tailOf).sort(), [
      'child',
      'parent',
    ]);
  }),
};
