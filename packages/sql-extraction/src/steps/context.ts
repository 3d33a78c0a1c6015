import { QuarrykitError, type Logger, type ObjectStore, type StoreOptions } from '@quarrykit/objectstore';
import type { Connector } from '../connector/connector.js';
import type { Run } from '../run/contract.js';
import type { StoredArgs } from '../run/stored-args.js';
import type { AddedKind } from './added-kinds.js';
import type { RawCache } from './raw-cache.js';

export interface StepSettings {
  readonly store: ObjectStore;
  readonly connectors: readonly Connector[];
  /** Gives a credential's whole URL. Called by each step that connects. */
  readonly resolveCredential: (guid: string) => string | Promise<string>;
  /** The run's arguments, where it has no need of the state store to get them to its steps. */
  readonly args?: StoredArgs;
  readonly kinds?: readonly AddedKind[];
  /** Where finished runs are copied to, unless a run's arguments name a store of their own. */
  readonly upstream?: ObjectStore;
  /** How to open the upstream store that a run's arguments name. */
  readonly upstreamOptions?: StoreOptions;
  /** Default: `quarrykit`. */
  readonly app?: string;
  readonly logger?: Logger;
}

export interface Progress {
  readonly step: 'preflight' | 'fetch' | 'transform' | 'upload';
  /** The folder being written, such as `column`. */
  readonly typename?: string;
  /** The chunk being transformed. */
  readonly chunk?: number;
  /** Tables in scope, rows fetched, entities written or files uploaded, so far in this attempt. */
  readonly count: number;
  readonly done: boolean;
}

/** What a runner gives one attempt at a step. */
export interface Attempt {
  readonly signal: AbortSignal;
  readonly onProgress?: (progress: Progress) => void;
  readonly logger?: Logger;
}

export type StepContext = StepSettings & Attempt & { readonly rawCache?: RawCache };

export function connectorOf({ connectors }: StepSettings, run: Run): Connector {
  const connector = connectors.find(({ name }) => name === run.connector);
  if (connector) return connector;
  throw new QuarrykitError(
    'UNKNOWN_CONNECTOR',
    `This worker has no ${run.connector} connector; give every worker the same ones.`,
  );
}
