import { dottedName, locate, readEntities, type Entity, type RunLocation } from '@quarrykit/sql-extraction';
import type { Column, Kind } from '../report/format.js';
import { columnOf, objectOf, pathIn, type CatalogObject } from './objects.js';

/** A run's objects by path. Columns are not among them: `withColumns` streams those. */
export type Catalog = Map<string, CatalogObject>;

const kindsByOutput: Record<string, Kind> = {
  database: 'Database',
  schema: 'Schema',
  table: 'Table',
  'extras-procedure': 'Procedure',
};

/** Adds an object, and the database and schema above it if the connector has no query for those. */
function add(catalog: Catalog, object: CatalogObject): CatalogObject {
  for (const [depth, kind] of (['Database', 'Schema'] as const).slice(0, object.names.length - 1).entries()) {
    const path = object.path.split('/', depth + 1).join('/');
    if (!catalog.has(path))
      catalog.set(path, { kind, path, names: object.names.slice(0, depth + 1), traits: {} });
  }
  catalog.set(object.path, object);
  return object;
}

export async function readCatalog(run: RunLocation, signal?: AbortSignal): Promise<Catalog> {
  const catalog: Catalog = new Map();
  for (const [output, kind] of Object.entries(kindsByOutput)) {
    for await (const entities of readEntities(run, [output])) {
      signal?.throwIfAborted();
      for (const entity of entities) add(catalog, objectOf(entity, kind));
    }
  }
  for await (const processes of readEntities(run, ['process'])) {
    for (const { attributes, customAttributes } of processes) {
      const view = catalog.get(locate(attributes.qualifiedName).owner);
      const paths = (attributes.inputs as unknown[]).map(pathIn).filter((path) => catalog.has(path));
      const present = new Set(paths.map((path) => dottedName(catalog.get(path)!.names)));
      const leftOut = (customAttributes?.input_names as string[]).filter((name) => !present.has(name));
      if (view) view.inputs = { paths, leftOut };
    }
  }
  return catalog;
}

type Described = readonly [object: CatalogObject, columns: Column[]];

function inOrder(columns: readonly Entity[]): Column[] {
  const order = ({ attributes }: Entity): number => Number(attributes.order ?? 0);
  return columns.toSorted((a, b) => order(a) - order(b)).map(columnOf);
}

/** Gives each object once, in batches. A table comes as soon as all its columns have been read. */
export async function* withColumns(
  run: RunLocation,
  catalog: Catalog,
  signal?: AbortSignal,
): AsyncGenerator<Described[]> {
  const gathering = new Map<string, { object: CatalogObject; columns: Entity[] }>();
  const given = new Set<CatalogObject>();
  const tableOf = (column: Entity): CatalogObject => {
    const { owner: path, names } = locate(column.attributes.qualifiedName);
    return catalog.get(path) ?? add(catalog, { kind: 'Table', path, names, traits: {} });
  };

  for await (const entities of readEntities(run, ['column'])) {
    signal?.throwIfAborted();
    const whole: Described[] = [];
    for (const entity of entities) {
      const { qualifiedName } = entity.attributes;
      const key = qualifiedName.slice(0, qualifiedName.lastIndexOf('/'));
      const table =
        gathering.get(key) ?? gathering.set(key, { object: tableOf(entity), columns: [] }).get(key)!;
      if (table.columns.push(entity) !== table.object.traits.columnCount) continue;
      gathering.delete(key);
      given.add(table.object);
      whole.push([table.object, inOrder(table.columns)]);
    }
    yield whole;
  }
  const rest = new Map([...gathering.values()].map(({ object, columns }) => [object, inOrder(columns)]));
  yield [...catalog.values()]
    .filter((object) => !given.has(object))
    .map((object) => [object, rest.get(object) ?? []]);
}
