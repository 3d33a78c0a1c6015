import { deletePrefix, getBytes, hasCode, joinKey, QuarrykitError } from '@quarrykit/objectstore';
import type { Patch } from '../changes/patch.js';
import type { Links } from '../entities/links.js';
import { rawColumns, type Kind } from '../raw/columns.js';
import type { Run } from '../run/contract.js';
import type { Findings } from '../run/manifest.js';
import type { StepContext } from './context.js';

// What one step leaves for a later one, when it is too large to pass between them. Notes go when the run ends.

const notesFolder = '_notes-v1';

/**
 * A run has both from before its manifest until it has advanced known state. They are of different steps, as an
 * attempt that outlives the run can put its own step's notes back.
 */
export const notesOfLiveRun = ['findings', 'comparison'].map((name) => joinKey(notesFolder, name));

interface Note<T> {
  /** The first attempt to write a note wins. Gives what the note holds. */
  readonly write: (value: T) => Promise<T>;
  readonly read: () => Promise<T>;
  readonly exists: () => Promise<boolean>;
}

function bytesNote({ store, signal }: StepContext, run: Run, name: string): Note<Buffer> {
  const key = joinKey(run.outputPath, notesFolder, name);
  const read = (): Promise<Buffer> =>
    getBytes(store, key, { signal }).catch((cause: unknown) => {
      if (!hasCode(cause, 'NOT_FOUND')) throw cause;
      const message = `${store.locate(key)} is missing: the steps must run in order, on one store.`;
      throw new QuarrykitError('NOT_FOUND', message, { cause });
    });
  return {
    read,
    exists: async () => (await store.head(key, { signal })) !== undefined,
    write: (bytes) =>
      store.put(key, bytes, { ifAbsent: true, signal }).then(
        () => bytes,
        (error: unknown) => (hasCode(error, 'PRECONDITION_FAILED') ? read() : Promise.reject(error as Error)),
      ),
  };
}

function note<T>(context: StepContext, run: Run, name: string): Note<T> {
  const { read, write, exists } = bytesNote(context, run, name);
  const parse = (bytes: Buffer): T => JSON.parse(bytes.toString()) as T;
  return {
    exists,
    read: async () => parse(await read()),
    async write(value) {
      const bytes = Buffer.from(JSON.stringify(value));
      const held = await write(bytes);
      return held === bytes ? value : parse(held);
    },
  };
}

/** For each stretch of a raw chunk, in order: its number of rows, and their links, or null if they are set aside. */
export type Verdicts<K extends Kind> = (readonly [rows: number, links: Links[K] | null])[];

export function verdictsNote<K extends Kind>(
  context: StepContext,
  run: Run,
  kind: K,
  chunk: number,
): Note<Verdicts<K>> {
  return note(context, run, `verdicts-${rawColumns[kind].typename}-${chunk}`);
}

export function findingsNote(context: StepContext, run: Run): Note<Findings> {
  return note(context, run, 'findings');
}

/** The lines of the families that a chunk's transform wrote. */
export function familiesNote(context: StepContext, run: Run, typename: string, chunk: number): Note<Buffer> {
  return bytesNote(context, run, `families-${typename}-${chunk}`);
}

/** The patch is null on a connection's first run. */
export function comparisonNote(
  context: StepContext,
  run: Run,
): Note<{ patch: Patch | null; warnings: readonly string[] }> {
  return note(context, run, 'comparison');
}

export async function deleteNotes(context: StepContext, run: Pick<Run, 'outputPath'>): Promise<void> {
  // This one first: while it is there, a retried step counts on the rest.
  await context.store.delete([joinKey(run.outputPath, notesFolder, 'comparison')]);
  await deletePrefix(context.store, joinKey(run.outputPath, notesFolder));
}
