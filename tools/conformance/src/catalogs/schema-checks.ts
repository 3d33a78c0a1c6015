import assert from 'node:assert/strict';
import type { ExtractedCatalog } from '@quarrykit/sql-extraction/testing';

/** Assertions about one schema. A path starts below it: `table/column`. */
export interface SchemaChecks {
  /** The entity has these values, as its `typeName`, attributes or custom attributes. */
  readonly has: (path: string, expected: Record<string, unknown>) => void;
  /** The table has exactly these columns, in this order. */
  readonly hasColumns: (table: string, names: readonly string[]) => void;
  /** An attribute's references point at exactly these paths. */
  readonly refers: (path: string, attribute: string, targets: readonly string[]) => void;
}

export function checksIn({ at, entities, target }: ExtractedCatalog, schema: string): SchemaChecks {
  return {
    has(path, expected) {
      const { typeName, attributes, customAttributes } = at(`${schema}/${path}`);
      const all: Record<string, unknown> = { typeName, ...customAttributes, ...attributes };
      assert.deepEqual(
        { path, ...Object.fromEntries(Object.keys(expected).map((key) => [key, all[key]])) },
        { path, ...expected },
      );
    },
    hasColumns(table, names) {
      const { qualifiedName } = at(`${schema}/${table}`).attributes;
      const columns = entities.filter(
        ({ typeName, attributes }) =>
          typeName === 'Column' &&
          (attributes.tableQualifiedName ?? attributes.viewQualifiedName) === qualifiedName,
      );
      assert.deepEqual(
        columns.map(({ attributes }) => attributes.name),
        names,
      );
    },
    refers(path, attribute, targets) {
      const references = [at(`${schema}/${path}`).attributes[attribute]].flat();
      assert.deepEqual(
        references.map(target),
        targets.map((each) => `${schema}/${each}`),
      );
    },
  };
}

/** `child (y, x)` has one key, to `parent (a, b)`, and the view `joined` reads both. */
export function checkParentAndChild(catalog: ExtractedCatalog, schema: string): void {
  const { refers, hasColumns } = checksIn(catalog, schema);
  assert.equal((catalog.at(`${schema}/child`).customAttributes?.foreign_keys as unknown[]).length, 1);
  refers('child/y', 'foreignKeyFrom', ['parent/a']);
  refers('child/x', 'foreignKeyFrom', ['parent/b']);
  hasColumns('joined', ['x', 'a']);
  refers('_processes_/joined', 'inputs', ['child', 'parent']);
}

export function checkWarnsOfBroken({ summary }: ExtractedCatalog): void {
  assert.equal(summary.status, 'complete');
  assert.equal(summary.warnings.length, 1);
  assert.match(summary.warnings[0]!, /\.broken: /);
}
