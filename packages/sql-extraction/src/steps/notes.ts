import { deletePrefix, getJson, hasCode, joinKey, putJson, QuarrykitError } from '@quarrykit/objectstore';
import type { Family } from '../changes/families.js';
import type { Patch } from '../changes/patch.js';
import type { Links } from '../entities/links.js';
import { rawColumns, type Kind } from '../raw/columns.js';
import type { Run } from '../run/contract.js';
import type { Findings } from '../run/manifest.js';
import type { StepContext } from './context.js';

// What one step leaves for a later one, when it is too large to pass between them. Notes go when the run ends.

export const notesFolder = '_notes-v1';

interface Note<T> {
  /** The first attempt to write a note wins. Gives what the note holds. */
  write(value: T): Promise<T>;
  read(): Promise<T>;
  exists(): Promise<boolean>;
}

function note<T>({ store, signal }: StepContext, run: Run, name: string): Note<T> {
  const key = joinKey(run.outputPath, notesFolder, name);
  const read = async (): Promise<T> => {
    const value = await getJson(store, key, { signal });
    if (value !== undefined) return value as T;
    throw new QuarrykitError(
      'NOT_FOUND',
      `${store.locate(key)} is missing: the steps must run in order, on one store.`,
    );
  };
  return {
    read,
    exists: async () => (await store.head(key, { signal })) !== undefined,
    write: (value) =>
      putJson(store, key, value, { ifAbsent: true, signal }).then(
        () => value,
        (error: unknown) => (hasCode(error, 'PRECONDITION_FAILED') ? read() : Promise.reject(error as Error)),
      ),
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

export function familiesNote(
  context: StepContext,
  run: Run,
  typename: string,
  chunk: number,
): Note<readonly Family[]> {
  return note(context, run, `families-${typename}-${chunk}`);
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
