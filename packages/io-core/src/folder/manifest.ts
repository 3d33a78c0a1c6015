import { type CallOptions, getJson, hasCode, type ObjectStore, QuarrykitError } from '@quarrykit/objectstore';

export const MANIFEST_VERSION = 1;

export interface WriterStatistics {
  readonly totalRecordCount: number;
  readonly chunkCount: number;
  /** The number of files in each chunk. */
  readonly partitions: readonly number[];
  readonly typename?: string;
}

export interface ManifestFile {
  /** Relative to the folder. */
  readonly name: string;
  readonly size: number;
  /** Unknown for a file that the slot took over from another tool. */
  readonly rowCount?: number;
  /** The attempt that wrote it. */
  readonly attempt?: string;
}

/** What a slot holds. Storing it is the moment at which a write takes effect. */
export interface Manifest {
  readonly version: number;
  readonly attempt: string;
  readonly files: readonly ManifestFile[];
  readonly statistics: WriterStatistics;
  /** What `once` was given to remember. */
  readonly result?: unknown;
  /** The files' schema, where they share one, as `serializeSchema` gives it. */
  readonly schema?: string;
  /** The columns that are kept in folder names, with their types. */
  readonly partitionSchema?: string;
  /** Whether the slot was empty before. Until such a write is promoted, readers take it not to have happened. */
  readonly isFirst: boolean;
  /** Present until every file has its final name. Whoever finds it may do the rest. */
  readonly pending?: {
    /** Where each new file waits, by its final name. */
    readonly staged: Readonly<Record<string, string>>;
    /** Files of the slot's last write that are no longer part of it. */
    readonly obsolete: readonly string[];
  };
}

export interface Stored<T> {
  readonly value: T;
  readonly etag: string;
}

/** Reads a bookkeeping file, with the ETag that a compare-and-swap needs. */
export async function readStored<T extends { readonly version: number }>(
  store: ObjectStore,
  key: string,
  { signal }: CallOptions = {},
): Promise<Stored<T> | undefined> {
  const info = await store.head(key, { signal });
  if (!info) return undefined;
  try {
    const value = (await getJson(store, key, { ifMatch: info.etag, signal })) as T | null | undefined;
    if (value === undefined) return undefined;
    if (value?.version === MANIFEST_VERSION) return { value, etag: info.etag };
  } catch (error) {
    if (hasCode(error, 'PRECONDITION_FAILED')) return readStored(store, key, { signal });
    throw error;
  }
  throw new QuarrykitError(
    'UNKNOWN_VERSION',
    `${store.locate(key)} is not in version ${MANIFEST_VERSION} of the manifest format. Upgrade Quarrykit to use this folder.`,
  );
}
