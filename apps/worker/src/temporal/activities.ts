import type { ObjectStore } from '@quarrykit/objectstore';
import { getActivities } from '@quarrykit/sql-extraction/activities';
import { loadConnectors } from '../connectors.js';
import { resolveCredential } from '../stored-credentials.js';
import { openUpstream, upstreamOptions } from '../upstream.js';
import { idsActivities, noIdsActivities } from './ids-activities.js';

export interface ActivityOptions {
  /** Whether to run the task scripts that `ids run` sends. */
  readonly tasks?: boolean;
  readonly uploadTo?: string;
  readonly connector?: readonly string[];
}

/** The activities of this deployment, by name. Add your own here, and the workflows that call them to `workflows.ts`. */
export async function createActivities(store: ObjectStore, options: ActivityOptions): Promise<object> {
  return {
    ...(options.tasks ? idsActivities(store) : noIdsActivities),
    ...getActivities({
      store,
      upstream: openUpstream(options.uploadTo),
      upstreamOptions: upstreamOptions(),
      connectors: await loadConnectors(options.connector),
      resolveCredential: (guid) => resolveCredential(store, guid),
    }),
  };
}
