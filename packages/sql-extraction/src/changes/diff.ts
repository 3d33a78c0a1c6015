import { isDeepStrictEqual } from 'node:util';
import { formatCount, QuarrykitError } from '@quarrykit/objectstore';
import type { Attributes } from '../entities/entity.js';
import { totalOf } from '../run/counts.js';
import { readManifest, type Manifest, type RunLocation } from '../run/manifest.js';
import { listOf } from '../wording.js';
import { counterpartOf } from './counterpart.js';
import { coverageOf } from './coverage.js';
import { hiddenTest, type Values } from './hidden.js';
import { locate, type EntityPlace } from './locate.js';
import type { ChangeCounts, ChangeKind } from './patch.js';
import { unmatched, type Entry } from './unmatched.js';

export interface Difference {
  readonly change: ChangeKind;
  readonly typeName: string;
  /** As the second run has it; for what is removed, as the first had it. */
  readonly qualifiedName: string;
  /** In the second run's names. */
  readonly place: EntityPlace;
  /** The comparable attributes of the entity: the second run's, or for what is removed, the first's. */
  readonly values: Attributes;
  /** Of a changed entity, each attribute that differs. Null stands for no value. */
  readonly attributes?: Readonly<Record<string, Values>>;
}

export interface RunDiff {
  readonly counts: ChangeCounts;
  /** Sorted by name, with a table's columns after it. Each is made as it is asked for. */
  readonly differences: Iterable<Difference>;
  /** What was not compared and why, and which databases were paired. */
  readonly notes: readonly string[];
}

export interface DiffOptions {
  readonly signal?: AbortSignal;
}

const parse = (text: string): Attributes => Object.fromEntries(JSON.parse(text) as [string, unknown][]);

function differing(before: Attributes, after: Attributes): [name: string, values: Values][] {
  const names = [...new Set([...Object.keys(before), ...Object.keys(after)])].sort();
  const pairs = names.map((name): [string, Values] => [
    name,
    { old: before[name] ?? null, new: after[name] ?? null },
  ]);
  return pairs.filter(([, values]) => !isDeepStrictEqual(values.old, values.new));
}

/** Whether a run would have written an entity of this name, had there been one. */
function readerOf(manifest: Manifest): (output: string, qualifiedName: string) => boolean {
  const types = [...manifest.types, ...Object.keys(manifest.outputs)];
  const covers = coverageOf(manifest, { ...manifest, types });
  return (output, qualifiedName) => {
    const slash = qualifiedName.lastIndexOf('/');
    return covers([output, '', qualifiedName.slice(0, slash)], qualifiedName.slice(slash + 1));
  };
}

/** Entities that are left out of a comparison, for one reason. */
class Skipped {
  count = 0;
  readonly #schemas = new Set<string>();

  add(qualifiedName: string): void {
    this.count++;
    this.#schemas.add(locate(qualifiedName).names.slice(0, 2).join('.'));
  }

  describe(reason: string): string[] {
    const what = `${formatCount(this.count)} ${this.count === 1 ? 'entity' : 'entities'}`;
    const where = listOf([...this.#schemas], 5);
    return this.count > 0 ? [`${reason}: ${what} in ${where}.`] : [];
  }
}

/** A table's columns stay in the order that they were read. */
function sorted(entries: readonly Entry[]): Entry[] {
  const byOwner = new Map<string, Entry[]>();
  for (const entry of entries) {
    const key = locate(entry.qualifiedName).owner.replaceAll('/', '\0');
    (byOwner.get(key) ?? byOwner.set(key, []).get(key)!).push(entry);
  }
  return [...byOwner.keys()].sort().flatMap((key) => byOwner.get(key)!);
}

/**
 * Compares two finished runs, of one connection or of two. An entity is added or removed only if the run that lacks
 * it would have read it. Fails with `NOTHING_TO_COMPARE` when neither run read anything that the other has.
 */
export async function diffRuns(
  before: RunLocation,
  after: RunLocation,
  { signal }: DiffOptions = {},
): Promise<RunDiff> {
  const [first, second] = [await readManifest(before), await readManifest(after)];
  const [forward, backward] = [counterpartOf(first, second), counterpartOf(second, first)];
  const [firstReads, secondReads] = [readerOf(first), readerOf(second)];
  const unread = { first: new Skipped(), second: new Skipped() };
  const partlyHidden = new Skipped();
  const isHidden = hiddenTest(
    new Set([...first.unreadable.map(forward.qualifiedName), ...second.unreadable]),
  );
  const counts = { added: 0, changed: 0, removed: 0 };
  const found: Entry[] = [];

  /** Of an entity that both runs have: the attributes that differ, and how many more may only seem to. */
  function compare({ qualifiedName, before, after }: Entry): { shown: [string, Values][]; hidden: number } {
    const all = differing(forward.attributes(parse(before!)), parse(after!));
    const shown = all.filter(([name, values]) => !isHidden(qualifiedName, name, values));
    return { shown, hidden: all.length - shown.length };
  }

  function differenceOf(entry: Entry): Difference {
    const { typeName, qualifiedName, before, after } = entry;
    const common = { typeName, qualifiedName, place: locate(qualifiedName), values: parse(after ?? before!) };
    if (before === undefined) return { change: 'added', ...common };
    if (after === undefined)
      return { change: 'removed', ...common, qualifiedName: backward.qualifiedName(qualifiedName) };
    return { change: 'changed', ...common, attributes: Object.fromEntries(compare(entry).shown) };
  }

  const runs = [
    { run: before, manifest: first, rename: forward.qualifiedName },
    { run: after, manifest: second, rename: (name: string) => name },
  ] as const;
  for (const output of new Set([...first.types, ...Object.keys({ ...first.outputs, ...second.outputs })])) {
    for (const entry of await unmatched(...runs, output, signal)) {
      const { qualifiedName: name } = entry;
      if (entry.before === undefined && !firstReads(output, backward.qualifiedName(name)))
        unread.first.add(name);
      else if (entry.after === undefined && !secondReads(output, name)) unread.second.add(name);
      else {
        const change =
          entry.before === undefined ? 'added' : entry.after === undefined ? 'removed' : 'changed';
        if (change === 'changed') {
          const { shown, hidden } = compare(entry);
          if (hidden > 0) partlyHidden.add(name);
          if (shown.length === 0) continue;
        }
        counts[change]++;
        found.push(entry);
      }
    }
  }

  const notes = [
    ...unread.first.describe('Not compared, because the first run did not read them'),
    ...unread.second.describe('Not compared, because the second run did not read them'),
    ...partlyHidden.describe(
      'Compared in part, because a run was not shown their definitions or all their columns',
    ),
  ];
  const skipped = unread.first.count + unread.second.count;
  if (skipped > 0 && skipped === totalOf(first.outputs) + totalOf(second.outputs))
    throw new QuarrykitError('NOTHING_TO_COMPARE', `The runs have no database in common. ${notes.join(' ')}`);
  if (forward.from.length > 0)
    notes.unshift(`Comparing ${forward.from.join('.')} with ${forward.to.join('.')}.`);

  const entries = sorted(found);
  const differences = {
    *[Symbol.iterator]() {
      for (const entry of entries) yield differenceOf(entry);
    },
  };
  return { counts, differences, notes };
}

/** Custom attributes that only repeat another. */
const echoes = new Map([
  ['type_name', 'dataType'],
  ['ordinal_position', 'order'],
  ['numeric_precision', 'precision'],
]);

/** The changed attributes that are worth showing to a person: each fact once. */
export function distinctChanges<T>(attributes: Readonly<Record<string, T>>): [name: string, values: T][] {
  return Object.entries(attributes).filter(
    ([name]) => !echoes.has(name) || !(echoes.get(name)! in attributes),
  );
}
