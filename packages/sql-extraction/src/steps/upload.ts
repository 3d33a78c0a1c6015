import {
  copyPrefix,
  deletePrefix,
  joinKey,
  listObjects,
  openStore,
  QuarrykitError,
  withPrefix,
  type ObjectStore,
} from '@quarrykit/objectstore';
import type { Run, Upload, WorkflowArgs } from '../run/contract.js';
import { manifestName, readManifest } from '../run/manifest.js';
import { checkCount } from '../run/read-entities.js';
import type { StepContext } from './context.js';

function upstreamOf(
  { store, upstream, upstreamOptions }: StepContext,
  { uploadTo }: WorkflowArgs,
): ObjectStore {
  if (uploadTo === undefined) return store;
  return uploadTo === upstream?.locate('') ? upstream : openStore(uploadTo, upstreamOptions);
}

/** Bookkeeping, and whatever an abandoned attempt has staged, is under names that start with `_`. */
const isOutput = (key: string): boolean => !/(^|\/)_/.test(key);

/** A store that adds the entities in each chunk that is read from it to the count of the chunk's folder. */
function counting(store: ObjectStore, counts: Map<string, number>): ObjectStore {
  return {
    ...store,
    async *get(key, options) {
      const folder = /^(.+)\/chunk-\d+-part\d+\.json$/.exec(key)?.[1];
      let lines = 0;
      for await (const block of store.get(key, options)) {
        const bytes = Buffer.from(block.buffer, block.byteOffset, block.length);
        for (let at = bytes.indexOf(0x0a); at >= 0; at = bytes.indexOf(0x0a, at + 1)) lines++;
        yield block;
      }
      if (folder !== undefined) counts.set(folder, (counts.get(folder) ?? 0) + lines);
    },
  };
}

/** Copies a finished run to the upstream store under the same keys. The manifest follows once all else is verified. */
export async function uploadToAtlan(context: StepContext, run: Run): Promise<Upload> {
  const counts = new Map<string, number>();
  const from = { store: counting(withPrefix(context.store, run.outputPath), counts), key: '' };
  const to = { store: upstreamOf(context, run), key: run.outputPath };
  const output = to.store.locate(to.key);
  const { outputs, changes } = await readManifest(from);
  if (output === from.store.locate(from.key)) return { output, files: 0, bytes: 0 };
  const { signal, onProgress } = context;
  const isData = (key: string): boolean => isOutput(key) && key !== manifestName;
  const copied = await copyPrefix(from, to, {
    filter: isData,
    signal,
    onProgress: ({ objects: count }) => onProgress?.({ step: 'upload', count, done: false }),
  });
  for (const [parent, due] of Object.entries({ transformed: outputs, changes }))
    for (const [name, expected] of Object.entries({ ...due })) {
      const folder = joinKey(parent, name);
      checkCount(from.store.locate(folder), counts.get(folder) ?? 0, expected);
    }
  // Each file was checked as it arrived. This finds any that has gone since, as when the run was discarded meanwhile.
  const there = (await listObjects(to.store, to.key, { signal })).filter(({ key }) =>
    isData(key.slice(to.key.length + 1)),
  );
  if (there.length !== copied.objects) {
    const problem = `${output} holds ${there.length} files, but ${copied.objects} were copied to it.`;
    throw new QuarrykitError('COPY_MISMATCH', problem, { retryable: true });
  }
  const manifest = await copyPrefix(from, to, { filter: (key) => key === manifestName, signal });
  const files = copied.objects + manifest.objects;
  onProgress?.({ step: 'upload', count: files, done: true });
  return { output, files, bytes: copied.bytes + manifest.bytes };
}

/** Deletes what an upload that did not finish left upstream. */
export async function discardUpload(context: StepContext, args: WorkflowArgs): Promise<void> {
  const hasManifest = async (store: ObjectStore): Promise<boolean> =>
    (await store.head(joinKey(args.outputPath, manifestName))) !== undefined;
  const upstream = upstreamOf(context, args);
  // An upload begins only when the run has its manifest.
  if ((await hasManifest(context.store)) && !(await hasManifest(upstream)))
    await deletePrefix(upstream, args.outputPath);
}
