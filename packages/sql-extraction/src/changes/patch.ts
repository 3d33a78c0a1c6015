import { countMembers, joinMembers, keyOf, membersOf, type Family, type FamilyKey } from './families.js';
import { lessShownTest, partsOf } from './prints.js';

export const changeKinds = ['added', 'changed', 'removed'] as const;
export type ChangeKind = (typeof changeKinds)[number];

/** How many entities differ from what was last known. */
export type ChangeCounts = Readonly<Record<ChangeKind, number>>;

/** The members that were added, changed and removed, each as the part of its family that they make. */
export interface Patch extends Readonly<Record<ChangeKind, readonly Family[]>> {
  /** Members that are as they were, but of whose parts something else was known. */
  readonly detailed?: readonly Family[];
}

const patchKinds = [...changeKinds, 'detailed'] as const;

export const isEmpty = (patch: Patch): boolean => patchKinds.every((kind) => !patch[kind]?.length);

export function sizeOf(families: Iterable<Family>): number {
  let size = 0;
  for (const family of families) size += countMembers(family[3]);
  return size;
}

/**
 * Compares a run with what is known. What the run lacks is removed only if it would have seen it, and what it was
 * only shown less of stays known as it was.
 */
export function findPatch(
  known: ReadonlyMap<string, Family>,
  seen: ReadonlyMap<string, Family>,
  wouldHaveSeen: (family: FamilyKey, segment: string) => boolean,
  unreadable: readonly string[] = [],
): Patch {
  const patch: Record<keyof Patch, Family[]> = { added: [], changed: [], removed: [], detailed: [] };
  const isLessShown = lessShownTest(known, seen, unreadable);
  for (const key of new Set([...known.keys(), ...seen.keys()])) {
    const [before, now] = [known.get(key), seen.get(key)];
    if (before?.[3] === now?.[3]) continue;
    if (!before) {
      patch.added.push(now!);
      continue;
    }
    const family = [before[0], before[1], before[2]] as const;
    const [old, current] = [membersOf(before[3]), membersOf(now?.[3] ?? '')];
    const differing = [...current].filter(([segment, print]) => (old.get(segment) ?? print) !== print);
    const isSame = ([segment, print]: [string, string]): boolean =>
      partsOf(old.get(segment)!).whole === partsOf(print).whole;
    const isHidden = ([segment, print]: [string, string]): boolean =>
      isLessShown(family, segment, old.get(segment)!, print);
    const members = {
      added: [...current].filter(([segment]) => !old.has(segment)),
      changed: differing.filter((member) => !isSame(member) && !isHidden(member)),
      detailed: differing.filter(isSame),
      removed: [...old].filter(([segment]) => !current.has(segment) && wouldHaveSeen(family, segment)),
    };
    for (const kind of patchKinds) {
      if (members[kind].length > 0) patch[kind].push([...family, joinMembers(members[kind])]);
    }
  }
  return patch;
}

/** Applying a patch twice, or after another run's, is safe: it sets and deletes members, and touches no others. */
export function applyPatch(known: Map<string, Family>, patch: Patch): void {
  for (const kind of patchKinds) {
    for (const family of patch[kind] ?? []) {
      const key = keyOf(family);
      const before = known.get(key);
      if (!before) {
        if (kind !== 'removed') known.set(key, family);
        continue;
      }
      const members = membersOf(before[3]);
      for (const [segment, print] of membersOf(family[3])) {
        if (kind === 'removed') members.delete(segment);
        else members.set(segment, print);
      }
      if (members.size === 0) known.delete(key);
      else known.set(key, [family[0], family[1], family[2], joinMembers(members)]);
    }
  }
}
