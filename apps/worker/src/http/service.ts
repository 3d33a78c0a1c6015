import type { ObjectStore } from '@quarrykit/objectstore';
import type { Connector } from '@quarrykit/sql-extraction';
import type { Client } from '@temporalio/client';

/** What the routes work with, and the limits on what a caller may name. */
export interface Service {
  readonly store: ObjectStore;
  readonly client: Client;
  readonly taskQueue: string;
  readonly connectors: readonly Connector[];
  /** The real paths of the folders in which a caller may name a SQLite file. */
  readonly sqliteFolders: readonly string[];
  /** The keys of `extra` that are allowed beyond the standard ones. */
  readonly allowedParameters: readonly string[];
}
