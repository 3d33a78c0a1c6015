import {
  deletePrefix,
  hasCode,
  joinKey,
  openStore,
  QuarrykitError,
  stateStore,
  type ObjectStore,
} from '@quarrykit/objectstore';
import pMap from 'p-map';
import { isGeneratedId } from '../run/extract.js';
import { manifestName, readManifest, type Manifest } from '../run/manifest.js';
import { defaultApp } from '../run/stored-args.js';
import { scopeOf, type Scope } from '../scope.js';
import { notesOfLiveRun } from '../steps/notes.js';

export interface PruneOptions {
  /** A store, a folder or an `s3://` URI. */
  readonly store: ObjectStore | string;
  /** How many of each schema's newest runs to keep. At least 1, which is the default beside `finishedBefore`. */
  readonly keep?: number;
  /** Runs that finished at this time or later are kept, however many they are. */
  readonly finishedBefore?: Date;
  /** Say what would go, and delete nothing. */
  readonly dryRun?: boolean;
  /** Default: `quarrykit`. */
  readonly app?: string;
  readonly signal?: AbortSignal;
}

export interface StoredRun {
  /** The path or URI of the run's folder. */
  readonly output: string;
  readonly bytes: number;
}

export interface PruneResult {
  readonly pruned: readonly StoredRun[];
  readonly kept: readonly StoredRun[];
  /** Folders that may still be written to, or whose manifest cannot be read or has no data. They are left as they are. */
  readonly unfinished: readonly StoredRun[];
}

interface Folder {
  readonly key: string;
  /** The output prefix. Runs under one do not count towards another's. */
  readonly prefix: string;
  readonly workflowId: string;
  readonly runId: string;
  /** Its files and folders, cut off at the second level, such as `transformed/table`. */
  readonly paths: Set<string>;
  bytes: number;
  manifest?: Manifest;
}

/** Stands in for the manifest while a run is deleted, so that the next prune finishes one that was cut short. */
const doomedName = '_pruning';

const runKey =
  /^((?!persistent-artifacts\/)(.*?\/)??artifacts\/apps\/([^/]+)\/workflows\/([^/]+)\/([^/]+))\/([^/]+(?:\/[^/]+)?)/s;

async function findFolders(store: ObjectStore, app: string, signal?: AbortSignal): Promise<Folder[]> {
  const folders = new Map<string, Folder>();
  for await (const info of store.list('', { signal })) {
    const [, key = '', prefix = '', owner, workflowId = '', runId = '', path = ''] =
      runKey.exec(info.key) ?? [];
    if (owner !== app) continue;
    const folder = folders.get(key) ?? { key, prefix, workflowId, runId, paths: new Set<string>(), bytes: 0 };
    folders.set(key, folder);
    folder.paths.add(path);
    folder.bytes += info.size;
  }
  const readIfFinished = async (folder: Folder): Promise<void> => {
    const { paths } = folder;
    if (notesOfLiveRun.every((note) => paths.has(note)) || paths.has(doomedName)) return;
    try {
      const manifest = await readManifest({ store, key: folder.key });
      // A manifest that arrived after its run was discarded must not take the place of a real run.
      if (
        Object.entries(manifest.outputs).some(
          ([name, count]) => count > 0 && !paths.has(`transformed/${name}`),
        )
      )
        return;
      // Otherwise it is a copy or a link that someone made, such as `latest`.
      if (manifest.runId === folder.runId && manifest.workflowId === folder.workflowId)
        folder.manifest = manifest;
    } catch (error) {
      if (!hasCode(error, 'RUN_NOT_FINISHED', 'UNKNOWN_FORMAT_VERSION', 'INVALID_JSON')) throw error;
    }
  };
  await pMap(folders.values(), readIfFinished, { concurrency: 8, signal });
  return [...folders.values()];
}

function coverOften(scopes: readonly Scope[], place: readonly string[], times: number): boolean {
  let count = 0;
  return scopes.some((scope) => scope.has(...place) && ++count === times);
}

/** Counted by database and schema, so that a narrowed run never takes the place of one that read more. */
function choose(folders: readonly Folder[], { keep = 1, finishedBefore }: PruneOptions): Set<Folder> {
  const finishedAt = ({ manifest }: Folder): number => Date.parse(manifest!.finishedAt);
  const newestFirst = folders
    .filter(({ manifest }) => manifest)
    .sort((a, b) => finishedAt(b) - finishedAt(a));
  const seen = new Map<string, Scope[]>();
  const old = newestFirst.filter((folder) => {
    const { connectionQualifiedName, scopes, metadata, home } = folder.manifest!;
    const scope = scopeOf(metadata, home);
    const areReplaced = (scopes.length > 0 ? scopes : [undefined]).map((read) => {
      const key = JSON.stringify([folder.prefix, connectionQualifiedName, read?.database]);
      const newer = seen.get(key) ?? [];
      seen.set(key, [...newer, scope]);
      const unreplaced = read?.schemas.some((schema) => !coverOften(newer, [read.database, schema], keep));
      return newer.length >= keep && !unreplaced;
    });
    return areReplaced.every(Boolean) && finishedAt(folder) < (finishedBefore?.getTime() ?? Infinity);
  });
  return new Set([...old, ...folders.filter(({ paths }) => paths.has(doomedName))]);
}

/**
 * Deletes the arguments of these workflows, and the credentials that came inline with them and that no other workflow
 * names. A credential that was stored for its own sake stays.
 */
async function forgetWorkflows(store: ObjectStore, app: string, ids: ReadonlySet<string>): Promise<void> {
  if (ids.size === 0) return;
  const state = stateStore(store, app);
  const reading = { concurrency: 8 };
  const all = await state.list('workflows');
  const named = await pMap(all, async (id) => (await state.get('workflows', id))?.credential_guid, reading);
  const needed = new Set(named.filter((_, index) => !ids.has(all[index]!)));
  const unneeded = (await state.list('credentials')).filter((id) => named.includes(id) && !needed.has(id));
  const records = await pMap(unneeded, (id) => state.get('credentials', id), reading);
  await state.delete(
    'credentials',
    unneeded.filter((_, index) => records[index]?.inline === true),
  );
  await state.delete('workflows', [...ids]);
}

async function deleteRun(store: ObjectStore, { key, paths }: Folder): Promise<void> {
  const names = new Set([...paths].map((path) => path.split('/')[0]!));
  const doomed = joinKey(key, doomedName);
  await store.put(doomed, '');
  await store.delete([joinKey(key, manifestName)]);
  for (const name of [...names].filter((each) => each !== doomedName)) {
    // First as a file or a link, so that nothing behind a link is reached.
    await store.delete([joinKey(key, name)]);
    await deletePrefix(store, joinKey(key, name));
  }
  await store.delete([doomed]);
}

/** Deletes old runs. Known state, each schema's newest run, and runs that have not finished are never touched. */
export async function pruneRuns(options: PruneOptions): Promise<PruneResult> {
  const { keep, finishedBefore, app = defaultApp, signal } = options;
  const invalid = (message: string): QuarrykitError => new QuarrykitError('INVALID_OPTION', message);
  if (keep === undefined && !finishedBefore)
    throw invalid('Say how many runs to keep, or how old they may be.');
  if (keep !== undefined && !(Number.isInteger(keep) && keep >= 1))
    throw invalid(`The newest run is always kept, so the number to keep must be 1 or more, not ${keep}.`);
  if (Number.isNaN(finishedBefore?.getTime())) throw invalid('The time before which to prune is not a date.');

  const store = typeof options.store === 'string' ? openStore(options.store) : options.store;
  const folders = await findFolders(store, app, signal);
  const old = choose(folders, options);
  const rest = folders.filter((folder) => !old.has(folder));

  if (!options.dryRun) {
    // A workflow with a name of someone's choosing may belong to a schedule, or be started again.
    const spent = new Set([...old].map(({ workflowId }) => workflowId).filter(isGeneratedId));
    for (const { workflowId } of rest) spent.delete(workflowId);
    await forgetWorkflows(store, app, spent);
    await pMap(old, (folder) => deleteRun(store, folder), { concurrency: 4, signal });
  }
  const listed = (some: readonly Folder[]): StoredRun[] =>
    some
      .toSorted((a, b) => (a.key < b.key ? -1 : 1))
      .map(({ key, bytes }) => ({ output: store.locate(key), bytes }));
  return {
    pruned: listed([...old]),
    kept: listed(rest.filter(({ manifest }) => manifest)),
    unfinished: listed(rest.filter(({ manifest }) => !manifest)),
  };
}
