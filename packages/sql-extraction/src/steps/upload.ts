import {
  copyPrefix,
  deletePrefix,
  joinKey,
  listObjects,
  openStore,
  QuarrykitError,
  type ObjectStore,
} from '@quarrykit/objectstore';
import type { Run, Upload, WorkflowArgs } from '../run/contract.js';
import { manifestName, readManifest } from '../run/manifest.js';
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

/** Copies a finished run to the upstream store under the same keys. The manifest follows once all else is verified. */
export async function uploadToAtlan(context: StepContext, run: Run): Promise<Upload> {
  const from = { store: context.store, key: run.outputPath };
  const to = { store: upstreamOf(context, run), key: run.outputPath };
  const output = to.store.locate(to.key);
  await readManifest(from);
  if (output === from.store.locate(from.key)) return { output, files: 0, bytes: 0 };
  const { signal, onProgress } = context;
  const isData = (key: string): boolean => isOutput(key) && key !== manifestName;
  const copied = await copyPrefix(from, to, {
    filter: isData,
    signal,
    onProgress: ({ objects: count }) => onProgress?.({ step: 'upload', count, done: false }),
  });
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
