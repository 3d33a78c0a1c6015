import type { Row } from '@quarrykit/io-core';
import type { RecordBatch } from 'apache-arrow';
import type { Entity } from '../entities/entity.js';
import type { Kind, RawRow } from '../raw/columns.js';

/** Arrow batches reach Parquet without a copy. */
export type RowGroup = readonly Row[] | RecordBatch;

type Rows = RowGroup | IterableIterator<RowGroup> | AsyncIterable<RowGroup>;

/** All of a query's rows, or a stream of groups of them. */
export type QueryResult = Rows | Promise<Rows>;

/** One open connection. It is asked one query at a time. */
export interface Session {
  query(sql: string, parameters?: unknown[]): QueryResult;
  /** Called once, and in the middle of a query when the run is cancelled: it should then stop that query. */
  close(): unknown;
}

export interface ConnectOptions {
  readonly url: string;
  /** The database to open. Undefined asks for any from which the server's databases can be listed. */
  readonly database: string | undefined;
  readonly signal: AbortSignal;
}

/** What a URL points at. It holds no secret. */
export interface Address {
  /** Such as `host:port`. It names the connection, and gives its id, unless the user does. */
  readonly server: string;
  /** The database or schema that is the whole scope when there is no include filter. */
  readonly database?: string;
  readonly schema?: string;
}

export interface QueryScope {
  /** The database that the session has open. Undefined while databases are being listed. */
  readonly database: string | undefined;
  /** Whether the filters keep a schema. They are applied to the result anyway, so asking only saves work. */
  readonly hasSchema: (schema: string) => boolean;
}

export type Query<S extends Session = Session> = string | ((session: S, scope: QueryScope) => QueryResult);

export type Queries<S extends Session = Session> = Partial<Readonly<Record<Kind, Query<S>>>> & {
  /** For preflight: just the catalog, schema and name of each table. Default: the `table` query. */
  readonly tableNames?: Query<S>;
  /** For preflight: one row with a `version` column. */
  readonly version?: Query<S>;
};

export interface CheckResult {
  readonly success: boolean;
  readonly message: string;
  /** Joins the run's warnings: for what will be missing from a run that can go ahead. */
  readonly warning?: string;
}

/** Each takes the standard entity with its raw row, and gives the entity to write in its place. */
export type EntityMappings = {
  readonly [K in Kind]?: (entity: Entity, row: RawRow<K>) => Entity;
};

/** How to connect and what to ask. The library owns filtering, chunking, retries and entities. */
export interface Connector<S extends Session = Session> {
  /** The middle of a connection's qualified name, such as `postgres`. */
  readonly name: string;
  /** The URL schemes that it answers to. Default: its name. */
  readonly schemes?: readonly string[];
  /** Throw a `QuarrykitError`, here or in a query, to say for certain whether a retry can help. */
  readonly connect: (options: ConnectOptions) => S | Promise<S>;
  /**
   * For short-lived credentials: takes the user's URL, and gives the one to connect with. It is called before each
   * connection, in the process that connects, and the password that it gives is kept out of errors.
   */
  readonly credentials?: (url: string, signal: AbortSignal) => string | Promise<string>;
  /** Default: `scheme://host:port/database` names a server and a database, and `scheme:path` a file. */
  readonly address?: (url: string) => Address;
  /** `database` runs once, and the other kinds once in each database. A kind left out is skipped. */
  readonly queries: Queries<S>;
  /** Dotted numbers, such as `12` or `8.0.13`. Preflight fails on an older server. */
  readonly minimumVersion?: string;
  /** More preflight checks, by name. */
  readonly checks?: Readonly<Record<string, (session: S) => CheckResult | Promise<CheckResult>>>;
  readonly entities?: EntityMappings;
}
