/**
 * What a raw row cannot say of itself: counts, and which of the objects that it names are in the output.
 * The reconcile step works these out. A path is a qualified name without its connection.
 */
export interface Links {
  database: { schemaCount?: number };
  schema: { inDatabase: boolean; tableCount?: number; viewsCount?: number };
  table: TableLinks;
  column: ColumnLinks;
  /** `sharesName`: a table has the qualified name that this function would otherwise get. */
  procedure: { inSchema: boolean; sharesName?: boolean };
}

export type TableType = 'Table' | 'TablePartition' | 'View' | 'MaterialisedView';

export type TableLink = readonly [typeName: TableType, path: string];

export interface TableLinks {
  readonly inSchema: boolean;
  readonly columnCount?: number;
  readonly parent?: TableLink;
  readonly inputs?: readonly TableLink[];
}

interface ColumnTarget {
  readonly column: string;
  /** The target as `database.schema.table.column`. */
  readonly name: string;
  /** Present when the target is in the output. */
  readonly path?: string;
}

/** What all the columns of one table share. */
export interface ColumnLinks {
  /** Undefined when the connector has no table query. */
  readonly tableType?: TableType;
  readonly primaryKey?: readonly string[];
  readonly partitionKey?: readonly string[];
  readonly targets?: readonly ColumnTarget[];
}

export function isView(type: TableType | undefined): boolean {
  return type === 'View' || type === 'MaterialisedView';
}
