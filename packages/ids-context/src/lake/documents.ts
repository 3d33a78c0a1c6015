import {
  getJson,
  isQuarrykitError,
  listObjects,
  openStore,
  QuarrykitError,
  resolveLocation,
  type ObjectStore,
  type StoreOptions,
} from '@quarrykit/objectstore';
import { SchemaCatalog } from '../schema/catalog.js';
import { IdsSchema } from '../schema/ids-schema.js';
import { isObject, readJson } from '../schema/json.js';
import type { IdsName } from '../schema/reference.js';
import { decoded } from './content.js';
import { bookkeeping, parseKey } from './keys.js';
import type { FileRecord, Latest } from './record.js';

export interface IdsDocument {
  readonly data: unknown;
  readonly schema: IdsSchema;
  /** Its path or URI. */
  readonly file: string;
  /** The key of the input that a task made it from. */
  readonly sourceFile?: string;
}

export interface FoundDocument {
  readonly file: string;
  /** Reads the document and finds its schema. It is not yet validated. */
  readonly read: () => Promise<IdsDocument>;
}

export interface FindOptions {
  /** One schema for all, or where to look each one's up. Default: the one that its task validated it against. */
  readonly schema?: IdsSchema | SchemaCatalog;
  readonly storeOptions?: StoreOptions;
  readonly signal?: AbortSignal;
}

/** The store that tasks have written to, at or above a location, and the location's key in it. */
async function enclosingStore(
  location: string,
  options?: StoreOptions,
): Promise<[ObjectStore, string] | undefined> {
  const parts = location.split(/[/\\]/);
  for (let count = parts.length; count > (location.includes('://') ? 2 : 1); count--) {
    const store = openStore(parts.slice(0, count).join('/'), options);
    const marker = await store.head(bookkeeping.marker).catch((error: unknown) => {
      // The reader need not have any right to the folders above.
      if (!isQuarrykitError(error) || error.retryable) throw error;
    });
    if (marker) return [store, parts.slice(count).join('/')];
  }
  return undefined;
}

async function documentKeys(
  store: ObjectStore,
  prefix: string,
  isLake: boolean,
  signal?: AbortSignal,
): Promise<string[]> {
  if (prefix !== '' && (await store.head(prefix, { signal }))) return [prefix];
  const keys = (await listObjects(store, prefix, { signal })).map(({ key }) => key);
  if (isLake && keys.some(parseKey)) return keys.filter((key) => parseKey(key)?.category === 'IDS');
  return keys.filter((key) => /\.json(\.gz)?$/i.test(key) && !/(^|\/)[._]/.test(key.slice(prefix.length)));
}

function nameIn(data: unknown, file: string): IdsName {
  const { '@idsNamespace': namespace, '@idsType': slug, '@idsVersion': version } = isObject(data) ? data : {};
  if (namespace && slug && version) return { namespace, slug, version } as IdsName;
  const message = `${file} does not name its schema with @idsNamespace, @idsType and @idsVersion. Give the schema's file.`;
  throw new QuarrykitError('IDS_NOT_NAMED', message);
}

/** The documents at paths or URIs, each once: a file, the `.json` files of a folder, or the IDS files of a store. */
export async function findDocuments(
  locations: readonly string[],
  options: FindOptions = {},
): Promise<FoundDocument[]> {
  const { schema: given, storeOptions, signal } = options;
  const found = new Map<string, FoundDocument>();
  const kept = new Map<string, Promise<IdsSchema>>();

  for (const location of locations) {
    const plain = resolveLocation(location, storeOptions);
    const lake = await enclosingStore(plain.store.locate(plain.key), storeOptions);
    const [store, prefix] = lake ?? [plain.store, plain.key];
    const catalog = given instanceof SchemaCatalog ? given : lake && new SchemaCatalog([store]);

    const recordOf = async (key: string): Promise<FileRecord | undefined> => {
      const latest =
        lake && ((await getJson(store, bookkeeping.latest(key), { signal })) as Latest | undefined);
      return latest && ((await getJson(store, bookkeeping.record(latest.fileId), { signal })) as FileRecord);
    };
    const schemaOf = async (data: unknown, file: string, record?: FileRecord): Promise<IdsSchema> => {
      if (given instanceof IdsSchema) return given;
      if (!given && record?.schema) {
        const key = bookkeeping.schema(record.schema);
        if (!kept.has(key)) kept.set(key, IdsSchema.read({ store, key }, record.metadata.ts_ids));
        return kept.get(key)!;
      }
      if (catalog) return catalog.get(nameIn(data, file));
      throw new QuarrykitError(
        'IDS_NOT_FOUND',
        `${file} is not in a store that tasks wrote to. Give its schema, with --schema.`,
      );
    };
    const read = async (key: string): Promise<IdsDocument> => {
      const file = store.locate(key);
      const [info, record] = await Promise.all([store.head(key, { signal }), recordOf(key)]);
      const contentEncoding = key.endsWith('.json.gz') ? 'gzip' : info?.contentEncoding;
      const { value: data } = await readJson(decoded(store, { key, contentEncoding }, { signal }), file);
      return {
        data,
        file,
        schema: await schemaOf(data, file, record),
        sourceFile: record?.metadata.ts_source_file_key,
      };
    };

    const keys = await documentKeys(store, prefix, lake !== undefined, signal);
    if (keys.length === 0)
      throw new QuarrykitError('NOT_FOUND', `There are no IDS documents at ${location}. Check the path.`);
    for (const key of keys) found.set(store.locate(key), { file: store.locate(key), read: () => read(key) });
  }
  return [...found.values()];
}
