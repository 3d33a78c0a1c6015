import { DownloadCache, joinKey } from '@quarrykit/objectstore';
import pMap from 'p-map';
import type { Manifest } from '../folder/manifest.js';
import { headFile, readManifest, type Target } from '../folder/target.js';
import { REQUESTS } from '../job.js';
import type { Staging } from './staging.js';

/** Hands the local copies of a claim's uploads to the download cache. */
export async function retainCopies(
  target: Target,
  claimed: Manifest,
  staging: Staging,
  cache = new DownloadCache(),
): Promise<void> {
  const { store, folder } = target;
  if (store.localPath) return;
  const staged = Object.entries(claimed.pending?.staged ?? {});
  const infos = await pMap(staged, ([name]) => headFile(target, name), REQUESTS);
  // After a later write, these ETags could be those of other bytes.
  if ((await readManifest(target))?.value.attempt !== claimed.attempt) return;
  for (const [i, [, key]] of staged.entries())
    if (infos[i]) await cache.adopt(store, infos[i], await staging.copyOf(joinKey(folder, key)));
}
