import { findDocuments, IdsSchema, SchemaCatalog, type FoundDocument } from '@quarrykit/ids-context';
import { joinKey, openStore, resolveLocation, type ObjectLocation } from '@quarrykit/objectstore';

async function isFile({ store, key }: ObjectLocation): Promise<boolean> {
  return key !== '' && (await store.head(key)) !== undefined;
}

/** A schema's file, from its own path or from its folder's. */
export async function locateSchema(path: string): Promise<ObjectLocation> {
  const location = resolveLocation(path);
  const inside = { ...location, key: joinKey(location.key, 'schema.json') };
  return !(await isFile(location)) && (await isFile(inside)) ? inside : location;
}

/** `--schema` is one schema, or else a task's folder or a store, with schemas under `ids/`. */
export async function documentsAt(
  locations: string[],
  path: string | undefined,
  signal: AbortSignal,
): Promise<FoundDocument[]> {
  if (path === undefined) return findDocuments(locations, { signal });
  const location = await locateSchema(path);
  const isOne = path.endsWith('.json') || (await isFile(location));
  const schema = isOne ? await IdsSchema.read(location) : new SchemaCatalog([openStore(path)]);
  if (schema instanceof IdsSchema) schema.compile();
  return findDocuments(locations, { schema, signal });
}
