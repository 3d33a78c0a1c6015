import { createContext } from 'preact';
import { useContext } from 'preact/hooks';
import type {
  Change,
  ChangeKind,
  Details,
  DetailsBlock,
  Index,
  Item,
  KeyLink,
  Kind,
  Target,
} from '../report/format.js';
import { unpack } from './unpack.js';

export type Lookup<K, V> = (key: K) => readonly V[];

/** Groups values when they are first asked for, so that opening the page does not wait for it. */
function lookup<K, V>(pairs: () => (readonly [K, V])[]): Lookup<K, V> {
  let groups: Map<K, V[]> | undefined;
  return (wanted) => {
    if (!groups) {
      groups = new Map();
      for (const [key, value] of pairs()) (groups.get(key) ?? groups.set(key, []).get(key)!).push(value);
    }
    return groups.get(wanted) ?? [];
  };
}

export const families = ['Databases', 'Schemas', 'Tables', 'Views', 'Routines'] as const;

export const familyOf: Record<Kind, (typeof families)[number]> = {
  Database: 'Databases',
  Schema: 'Schemas',
  Table: 'Tables',
  TablePartition: 'Tables',
  View: 'Views',
  MaterialisedView: 'Views',
  Function: 'Routines',
  Procedure: 'Routines',
};

const collator = new Intl.Collator('en', { numeric: true });

/** The index, with what the pages ask of it. Items go by their ids. */
export class Model {
  readonly keysFrom = lookup(() => this.index.foreignKeys.map((key) => [key.from, key]));
  readonly keysTo = lookup<Target, KeyLink>(() =>
    this.index.foreignKeys.filter((key) => !this.#isInherited(key)).map((key) => [key.to, key]),
  );
  readonly inputsOf = lookup<Target, Target>(() => this.index.lineage.map(([input, view]) => [view, input]));
  readonly readersOf = lookup<Target, Target>(() => [...this.index.lineage]);
  readonly changesAt = lookup<string, Change>(
    () => this.index.changes?.listed.map((each) => [each.owner, each]) ?? [],
  );
  readonly #partitioned = lookup(() => this.index.partitions.map(([table, partition]) => [partition, table]));
  readonly #inside = lookup(() => this.index.items.map((_, id) => [this.holderOf(id), id]));
  readonly #sorted = new Map<number | undefined, readonly number[]>();
  readonly #blocks = new Map<number, Promise<DetailsBlock>>();
  readonly #atPath = lookup(() => this.index.items.map(({ path }, id) => [path, id]));

  constructor(readonly index: Index) {}

  item(id: number): Item {
    return this.index.items[id]!;
  }

  find(path: string): number | undefined {
    return this.#atPath(path)[0];
  }

  /** What an item is listed under: a partition's table, or else its schema or database. */
  holderOf(id: number): number | undefined {
    return this.#partitioned(id)[0] ?? this.item(id).parent;
  }

  /** From the top down. */
  holdersOf(id: number): number[] {
    const holder = this.holderOf(id);
    return holder === undefined ? [] : [...this.holdersOf(holder), holder];
  }

  /** The dotted names of an item's database and schema. */
  placeOf(id: number): string {
    const { parent } = this.item(id);
    return parent === undefined
      ? ''
      : [this.placeOf(parent), this.item(parent).name].filter(Boolean).join('.');
  }

  /** In no order. With no id, the databases. */
  contentsOf(id?: number): readonly number[] {
    return this.#inside(id);
  }

  /** Tables, then views, then routines, each by name. */
  childrenOf(id?: number): readonly number[] {
    const rank = ({ kind }: Item): number => families.indexOf(familyOf[kind]);
    const compare = (a: Item, b: Item): number => rank(a) - rank(b) || collator.compare(a.name, b.name);
    if (!this.#sorted.has(id))
      this.#sorted.set(
        id,
        this.#inside(id).toSorted((a, b) => compare(this.item(a), this.item(b))),
      );
    return this.#sorted.get(id)!;
  }

  /** Whether an item is new, or it or a part of it changed. */
  changeOf(id: number): ChangeKind | undefined {
    const { path, kind } = this.item(id);
    const changes = this.changesAt(path);
    if (changes.length === 0) return undefined;
    return changes.some(({ change, typeName }) => change === 'added' && typeName === kind)
      ? 'added'
      : 'changed';
  }

  async detailsOf(id: number): Promise<Details> {
    const { block } = this.item(id);
    if (!this.#blocks.has(block)) this.#blocks.set(block, unpack(`details-${block}`));
    return (await this.#blocks.get(block)!)[id]!;
  }

  /** A partition repeats its table's keys. */
  #isInherited({ from, to }: KeyLink): boolean {
    return this.#partitioned(from).some((table) => this.keysFrom(table).some((key) => key.to === to));
  }
}

export const ModelContext = createContext<Model | undefined>(undefined);

export const useModel = (): Model => useContext(ModelContext)!;
