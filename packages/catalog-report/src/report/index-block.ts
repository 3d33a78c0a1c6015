import { dottedName, type Manifest } from '@quarrykit/sql-extraction';
import { isRelation } from '../catalog/objects.js';
import type { Catalog } from '../catalog/read-catalog.js';
import type { Index, Item, KeyLink, RunFacts, Target } from './format.js';

/** Where an object went. Ids count up in the order that objects were written. */
export interface Placed {
  readonly id: number;
  readonly block: number;
  readonly columnCount: number;
}

export function factsOf(manifest: Manifest): RunFacts {
  const { connectionName, connector, runId, finishedAt, counts, warnings, metadata, failures } = manifest;
  const filters = (['include-filter', 'exclude-filter', 'temp-table-regex'] as const)
    .map((name) => [name, metadata[name] ?? ''] as const)
    .map(([name, value]) => [name, typeof value === 'string' ? value : JSON.stringify(value)] as const)
    .filter(([, value]) => value !== '' && value !== '{}');
  const unreadDatabases = failures.map(({ database }) => database);
  return { connectionName, connector, runId, finishedAt, counts, warnings, filters, unreadDatabases };
}

/** Every object, and the links between them. */
export function itemsOf(
  catalog: Catalog,
  placed: ReadonlyMap<string, Placed>,
): Pick<Index, 'items' | 'foreignKeys' | 'lineage' | 'partitions'> {
  const idOf = (path: string): number => placed.get(path)!.id;
  const relations = [...catalog.values()].filter(({ kind }) => isRelation(kind));
  const byNames = new Map(relations.map(({ names, path }) => [dottedName(names), idOf(path)]));
  const items: Item[] = [];
  const foreignKeys: KeyLink[] = [];
  const lineage: [Target, number][] = [];
  const partitions: [number, number][] = [];

  for (const [path, { id, block, columnCount }] of placed) {
    const { kind, names, traits, inputs, partitionOf } = catalog.get(path)!;
    const parent = names.length > 1 ? idOf(path.split('/', names.length - 1).join('/')) : undefined;
    const { description, rowCount } = traits;
    items.push({ kind, name: names.at(-1)!, path, parent, description, columnCount, rowCount, block });
    if (partitionOf !== undefined) partitions.push([idOf(partitionOf), id]);
    for (const key of traits.foreign_keys ?? []) {
      const target = dottedName([key.target_catalog!, key.target_schema!, key.target_table]);
      const to = byNames.get(target) ?? target;
      foreignKeys.push({
        name: key.name ?? undefined,
        from: id,
        columns: key.columns,
        to,
        targetColumns: key.target_columns,
      });
    }
    for (const input of inputs ? [...inputs.paths.map(idOf), ...inputs.leftOut] : [])
      lineage.push([input, id]);
  }
  return { items, foreignKeys, lineage, partitions };
}
