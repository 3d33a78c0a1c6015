// What a report's writer hands to its page. Both are in the same file, so this never has to match another release.
// Each block is JSON, gzipped and in base64, in an inert element whose id is `index`, `details-{n}` or `search-{n}`.

export type Kind =
  'Database' | 'Schema' | 'Table' | 'TablePartition' | 'View' | 'MaterialisedView' | 'Function' | 'Procedure';

export type ChangeKind = 'added' | 'changed' | 'removed';

/** Something with a page of its own. Its id is its place in `Index.items`. */
export interface Item {
  readonly kind: Kind;
  readonly name: string;
  /** Its qualified name without the connection. */
  readonly path: string;
  readonly parent?: number;
  readonly description?: string;
  readonly columnCount: number;
  readonly rowCount?: number;
  /** The block that has its details. */
  readonly block: number;
}

/** An item's id, or the dotted name of something that is not in the run. */
export type Target = number | string;

export interface KeyLink {
  readonly name?: string;
  readonly from: number;
  readonly columns: readonly string[];
  readonly to: Target;
  readonly targetColumns: readonly string[];
}

export interface Change {
  readonly change: ChangeKind;
  readonly typeName: string;
  /** The path and names of the item that changed, or whose `part` did. */
  readonly owner: string;
  readonly names: readonly string[];
  readonly part?: string;
  readonly dataType?: string;
  /** How many columns came or went with a whole table. */
  columnCount: number;
  readonly values?: readonly (readonly [attribute: string, old: string | null, now: string | null])[];
}

export interface Changes {
  /** When the run that this one was compared with finished. Undefined when it was compared with known state. */
  readonly since?: string;
  readonly counts: Readonly<Record<ChangeKind, number>>;
  /** The columns of a table that was added or removed whole are not listed. */
  readonly listed: readonly Change[];
  /** How many more there were than fit. */
  readonly omitted: number;
  readonly notes: readonly string[];
}

export interface RunFacts {
  readonly connectionName: string;
  readonly connector: string;
  readonly runId: string;
  readonly finishedAt: string;
  readonly counts: Readonly<Record<string, number>>;
  readonly filters: readonly (readonly [name: string, value: string])[];
  readonly warnings: readonly string[];
  readonly unreadDatabases: readonly string[];
}

/** All that the page reads before it first paints. */
export interface Index {
  readonly run: RunFacts;
  readonly items: readonly Item[];
  readonly foreignKeys: readonly KeyLink[];
  readonly lineage: readonly (readonly [input: Target, view: number])[];
  readonly partitions: readonly (readonly [table: number, partition: number])[];
  /** Null on a connection's first run. */
  readonly changes: Changes | null;
  readonly searchBlocks: number;
}

export interface Column {
  readonly name: string;
  readonly type?: string;
  readonly notNull?: true;
  readonly default?: string;
  readonly generated?: string;
  readonly identity?: true;
  readonly description?: string;
}

export interface Details {
  readonly facts: readonly (readonly [label: string, value: string])[];
  readonly sizeBytes?: number;
  readonly definition?: string;
  readonly primaryKey?: readonly string[];
  readonly uniqueKeys?: readonly (readonly string[])[];
  readonly columns: readonly Column[];
}

/** By item id. */
export type DetailsBlock = Record<number, Details>;

export interface SearchBlock {
  /** Each distinct name and comment once. The first is empty. */
  readonly texts: string[];
  /** Three numbers for each column: its table's id, and the places in `texts` of its name and its comment. */
  readonly columns: number[];
}
