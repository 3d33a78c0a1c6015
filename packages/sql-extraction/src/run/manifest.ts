import { getJson, joinKey, QuarrykitError, resolveLocation, type ObjectStore } from '@quarrykit/objectstore';
import type { ChangeCounts } from '../changes/patch.js';
import type { Metadata } from '../scope.js';
import type { Counts, DatabaseFailure, RunIds } from './contract.js';

export const manifestName = 'manifest.json';

/** A database or schema in which the account may have been shown only some of one kind. */
export interface PartialListing {
  readonly parent: string;
  readonly kind: 'schema' | 'table' | 'procedure';
  /** The names of the schemas or tables that it was shown. What is gone from inside those is known to be gone. */
  readonly shown: readonly string[];
}

/** What the reconcile step learnt of a run's coverage. */
export interface Findings {
  /** The folders of `transformed/` that the connector can fill, whether or not it found anything for them. */
  readonly types: readonly string[];
  /** The schemas that were read in full, by database. */
  readonly scopes: readonly { readonly database: string; readonly schemas: readonly string[] }[];
  /** Qualified names of what was created or dropped during the run. It is left out, and is not known to be gone. */
  readonly setAside: readonly string[];
  /** Qualified names of tables whose columns were not all listed, such as broken views. */
  readonly unreadable: readonly string[];
  readonly partlyListed: readonly PartialListing[];
  readonly failures: readonly DatabaseFailure[];
  readonly warnings: readonly string[];
}

/** Written last. A folder without one is not a run's output, whatever else it holds. */
export interface Manifest extends RunIds, Findings {
  readonly formatVersion: 1;
  readonly status: 'complete' | 'partial';
  readonly connector: string;
  /** `host:port`, or a file's path. */
  readonly server: string;
  readonly connectionName: string;
  readonly connectionQualifiedName: string;
  /** ISO 8601. */
  readonly startedAt: string;
  readonly finishedAt: string;
  /** The filters, and what the URL named. */
  readonly metadata: Metadata;
  readonly home: { readonly database?: string; readonly schema?: string };
  readonly counts: Counts;
  /** The entities under `changes/`. Null on a connection's first run. */
  readonly changes: ChangeCounts | null;
  /** The folders under `transformed/`, each with its number of entities. */
  readonly outputs: Readonly<Record<string, number>>;
}

/** A run's folder: a path or URI, or a key in a store. */
export type RunLocation = string | { readonly store: ObjectStore; readonly key: string };

export function resolveRun(run: RunLocation): Exclude<RunLocation, string> {
  return typeof run === 'string' ? resolveLocation(run) : run;
}

/** Fails with `RUN_NOT_FINISHED` for a run that failed, was cancelled or is still going. */
export async function readManifest(run: RunLocation): Promise<Manifest> {
  const { store, key } = resolveRun(run);
  const manifest = (await getJson(store, joinKey(key, manifestName))) as
    { formatVersion?: unknown } | undefined;
  if (manifest?.formatVersion === 1) return manifest as Manifest;
  throw manifest
    ? new QuarrykitError(
        'UNKNOWN_FORMAT_VERSION',
        `The run ${store.locate(key)} has a format that this release cannot read; upgrade Quarrykit.`,
      )
    : new QuarrykitError(
        'RUN_NOT_FINISHED',
        `${store.locate(key)} is not the folder of a finished run: it has no ${manifestName}.`,
      );
}
