import { formatCount } from '@quarrykit/objectstore';
import pMap from 'p-map';
import { coverageOf, inDatabasesOf } from '../changes/coverage.js';
import { byKey } from '../changes/families.js';
import { parseLines } from '../changes/family-lines.js';
import { advanceKnownState, readKnownState, type KnownState } from '../changes/known-state.js';
import { findPatch, isEmpty, sizeOf, type Patch } from '../changes/patch.js';
import { writeChanges } from '../changes/write-changes.js';
import type { Comparison, Output, Run } from '../run/contract.js';
import type { StepContext } from './context.js';
import { comparisonNote, deleteNotes, familiesNote, findingsNote } from './notes.js';

async function readFamilies(
  context: StepContext,
  run: Run,
  outputs: readonly Output[],
): Promise<{ typename: string; chunk: number; lines: Buffer }[]> {
  const { types } = await findingsNote(context, run).read();
  const chunks = outputs
    .filter(({ typename }) => types.includes(typename))
    .flatMap(({ typename, raw }) => raw.partitions.map((_, chunk) => ({ typename, chunk })));
  return pMap(
    chunks,
    async (each) => ({ ...each, lines: await familiesNote(context, run, each.typename, each.chunk).read() }),
    { concurrency: 4 },
  );
}

/** Why the removals should wait for a later run, if they should. */
function reasonToHold(run: Run, known: KnownState, patch: Patch): string | undefined {
  const removed = sizeOf(patch.removed);
  if (removed === 0) return undefined;
  const held = `Removals are held back (${formatCount(removed)})`;
  // The other run may have seen what was created after this one looked.
  if (known.advancedAt > run.startedAt)
    return `${held}: another run of this connection ended during this one. The next run will report them.`;
  // A server's databases share a connection, and the others must not make the emptying of this one look small.
  const total = sizeOf([...known.families.values()].filter(inDatabasesOf(run)));
  if (run.confirmRemovals || removed <= total / 2) return undefined;
  return `${held}: they are more than half of the ${formatCount(total)} entities known. If they are really gone, run again with --confirm-removals.`;
}

/** Compares a run with what is known of its connection, and writes the differences under `changes/`. */
export async function findChanges(
  context: StepContext,
  run: Run,
  outputs: readonly Output[],
): Promise<Comparison> {
  const known = await readKnownState(context, run.connectionQualifiedName);
  const notes = known ? await readFamilies(context, run, outputs) : [];
  const chunks = notes.map(({ lines, ...chunk }) => ({ ...chunk, pieces: parseLines(lines) }));
  let found = null;
  let reason;
  if (known) {
    const seen = byKey(chunks.flatMap(({ pieces }) => pieces));
    const findings = await findingsNote(context, run).read();
    found = findPatch(known.families, seen, coverageOf(run, findings), findings.unreadable);
    reason = reasonToHold(run, known, found);
    if (reason) found = { ...found, removed: [] };
  }
  // Known state may move between two attempts, so the first one's comparison is the run's.
  const { patch, warnings } = await comparisonNote(context, run).write({
    patch: found,
    warnings: reason ? [reason] : [],
  });
  if (!patch) return { changes: null, warnings };
  await writeChanges(context, run, patch, chunks);
  return {
    changes: { added: sizeOf(patch.added), changed: sizeOf(patch.changed), removed: sizeOf(patch.removed) },
    warnings,
  };
}

/** Comes after the manifest: if a run dies in between, its changes are reported again, not lost. */
export async function rememberChanges(
  context: StepContext,
  run: Run,
  outputs: readonly Output[],
): Promise<void> {
  const note = comparisonNote(context, run);
  if (await note.exists()) {
    const { patch } = await note.read();
    if (!patch || !isEmpty(patch)) {
      const news = patch ?? (await readFamilies(context, run, outputs)).map(({ lines }) => lines);
      await advanceKnownState(context, run.connectionQualifiedName, news);
    }
  }
  await deleteNotes(context, run);
}
