import type { ChangeCounts } from '../changes/patch.js';
import type { CheckResult } from '../connector/connector.js';
import type { Kind } from '../raw/columns.js';
import type { Metadata } from '../scope.js';

// Everything here passes between steps, and so through a workflow's history: plain JSON, small, with no secret.

export interface RunIds {
  readonly workflowId: string;
  readonly runId: string;
}

export interface WorkflowArgs extends RunIds {
  /** Names the credential. Each step that connects looks it up anew. */
  readonly credentialGuid: string;
  readonly connectionName?: string;
  readonly connectionQualifiedName?: string;
  readonly metadata: Metadata;
  /** Report removals even when they are more than half of what is known. */
  readonly confirmRemovals?: boolean;
  /** The key of the run's folder. */
  readonly outputPath: string;
  /** The path or URI of the upstream store, if the run is to be uploaded. */
  readonly uploadTo?: string;
  /** In milliseconds since 1970. */
  readonly startedAt: number;
}

/** A database in scope that could not be read. */
export interface DatabaseFailure {
  readonly database: string;
  readonly reason: string;
}

/** A run that has passed preflight. */
export interface Run extends WorkflowArgs {
  readonly connector: string;
  /** `host:port`, or a file's path. */
  readonly server: string;
  readonly connectionName: string;
  readonly connectionQualifiedName: string;
  /** What the URL names, which is the scope when there is no include filter. */
  readonly home: { readonly database?: string; readonly schema?: string };
  /** The readable databases in scope. Undefined when the connector has no database query. */
  readonly databases?: readonly string[];
  /** Tables and views in scope at preflight. */
  readonly tableCount: number;
  /** The type names of the added kinds to fetch. */
  readonly addedKinds?: readonly string[];
  readonly failures: readonly DatabaseFailure[];
  readonly checks: Readonly<Record<string, CheckResult>>;
  readonly warnings: readonly string[];
}

export interface ChunkStatistics {
  readonly typename: string;
  readonly totalRecordCount: number;
  readonly chunkCount: number;
  /** The number of files in each chunk. */
  readonly partitions: readonly number[];
}

export interface FetchResult extends ChunkStatistics {
  readonly kind: Kind;
  /** Rows that the database gave, and how many of them the filters dropped. The rest were written. */
  readonly fetched: number;
  readonly filtered: number;
  readonly failures: readonly DatabaseFailure[];
}

/** A folder under `transformed/`, the raw data that it is made from, and the number of entities it must get. */
export interface Output {
  readonly typename: string;
  readonly raw: ChunkStatistics;
  readonly expected: number;
}

export interface TransformBatch {
  /** Relative to `raw/`, such as `table/chunk-0-part0.parquet`. */
  readonly fileNames: readonly string[];
  readonly chunkStart: number;
}

export interface TransformInput extends TransformBatch {
  /** Without its databases, filters, checks, failures and warnings. */
  readonly run: Run;
  readonly typename: string;
}

/** Entities by their `typeName`. */
export type Counts = Readonly<Record<string, number>>;

export interface TransformedOutput extends Output {
  readonly counts: Counts;
}

export interface Comparison {
  /** Null on a connection's first run. */
  readonly changes: ChangeCounts | null;
  readonly warnings: readonly string[];
}

export interface Upload {
  /** The path or URI of the run's folder in the upstream store. */
  readonly output: string;
  readonly files: number;
  readonly bytes: number;
}

export interface RunSummary extends RunIds {
  /** The path or URI of the run's folder. */
  readonly output: string;
  /** `partial` when some database in scope could not be read: see `failures`. */
  readonly status: 'complete' | 'partial';
  readonly counts: Counts;
  /** The entities under `changes/`. Null on a connection's first run. */
  readonly changes: ChangeCounts | null;
  /** At most 100. The manifest has them all. */
  readonly warnings: readonly string[];
  readonly failures: readonly DatabaseFailure[];
  /** Present when the run has an upstream store. */
  readonly upload?: Upload;
}

/** Gives null when the connector has no query for the kind. */
export type FetchStep = (run: Run) => Promise<FetchResult | null>;

/** The steps of an extraction. Each is safe to run again, even while an earlier attempt is still running. */
export interface Steps {
  readonly getWorkflowArgs: (ids: RunIds) => Promise<WorkflowArgs>;
  readonly preflightCheck: (args: WorkflowArgs) => Promise<Run>;
  readonly fetchDatabases: FetchStep;
  readonly fetchSchemas: FetchStep;
  readonly fetchTables: FetchStep;
  readonly fetchColumns: FetchStep;
  readonly fetchProcedures: FetchStep;
  readonly fetchAddedKind: (run: Run, typeName: string) => Promise<Output>;
  readonly reconcile: (run: Run, fetched: readonly FetchResult[]) => Promise<Output[]>;
  readonly transformData: (input: TransformInput) => Promise<Counts>;
  readonly findChanges: (run: Run, outputs: readonly Output[]) => Promise<Comparison>;
  readonly writeManifest: (
    run: Run,
    outputs: readonly TransformedOutput[],
    comparison: Comparison,
  ) => Promise<RunSummary>;
  readonly rememberChanges: (run: Run, outputs: readonly Output[]) => Promise<void>;
  readonly uploadToAtlan: (run: Run) => Promise<Upload>;
  /** Deletes what a run wrote, unless it has a manifest. A runner calls it once a failed run's steps have stopped. */
  readonly discardRun: (ids: RunIds) => Promise<void>;
}
