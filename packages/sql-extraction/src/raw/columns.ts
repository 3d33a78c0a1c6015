/** A table's key into another. A missing catalog or schema is the table's own. */
export interface ForeignKey {
  readonly name?: string | null;
  readonly columns: readonly string[];
  readonly target_catalog?: string | null;
  readonly target_schema?: string | null;
  readonly target_table: string;
  readonly target_columns: readonly string[];
}

/** A table or view that a view reads. A missing catalog or schema is the view's own. */
export interface ViewInput {
  readonly catalog?: string | null;
  readonly schema?: string | null;
  readonly name: string;
}

/** What a raw column of each type holds. The last four are stored as JSON text. */
interface RawValues {
  text: string;
  number: number;
  flag: boolean;
  names: readonly string[];
  nameLists: readonly (readonly string[])[];
  foreignKeys: readonly ForeignKey[];
  inputs: readonly ViewInput[];
}

export type RawType = keyof RawValues;

interface KindColumns {
  /** Names the kind's folders under `raw/` and `transformed/`. */
  readonly typename: string;
  /** The columns that give an object's database, schema and table, as far as it has them. */
  readonly place: readonly string[];
  /** Text columns that every row must fill. */
  readonly required: readonly string[];
  readonly optional: Readonly<Record<string, RawType>>;
}

/** The columns of each kind's query, as the connector guide describes them. Any others are kept as they come. */
export const rawColumns = {
  database: {
    typename: 'database',
    place: ['database_name'],
    required: ['database_name'],
    optional: { remarks: 'text', source_owner: 'text', may_hide_schemas: 'flag' },
  },
  schema: {
    typename: 'schema',
    place: ['catalog_name', 'schema_name'],
    required: ['catalog_name', 'schema_name'],
    optional: {
      remarks: 'text',
      source_owner: 'text',
      is_managed_access: 'flag',
      may_hide_tables: 'flag',
      may_hide_routines: 'flag',
    },
  },
  table: {
    typename: 'table',
    place: ['table_catalog', 'table_schema', 'table_name'],
    required: ['table_catalog', 'table_schema', 'table_name', 'table_type'],
    optional: {
      remarks: 'text',
      source_owner: 'text',
      row_count: 'number',
      size_bytes: 'number',
      engine: 'text',
      has_columns: 'flag',
      may_hide_columns: 'flag',
      view_definition: 'text',
      view_inputs: 'inputs',
      primary_key: 'names',
      unique_keys: 'nameLists',
      foreign_keys: 'foreignKeys',
      partition_key: 'names',
      partition_strategy: 'text',
      partition_count: 'number',
      is_partition: 'flag',
      partition_constraint: 'text',
      parent_table_schema: 'text',
      parent_table_name: 'text',
      warning: 'text',
    },
  },
  column: {
    typename: 'column',
    place: ['table_catalog', 'table_schema', 'table_name'],
    required: ['table_catalog', 'table_schema', 'table_name', 'column_name'],
    optional: {
      remarks: 'text',
      ordinal_position: 'number',
      data_type: 'text',
      is_nullable: 'flag',
      column_default: 'text',
      max_length: 'number',
      numeric_precision: 'number',
      numeric_scale: 'number',
      is_identity: 'flag',
      is_auto_increment: 'flag',
      is_generated: 'flag',
      generation_expression: 'text',
      extra_info: 'text',
    },
  },
  procedure: {
    typename: 'extras-procedure',
    place: ['procedure_catalog', 'procedure_schema'],
    required: ['procedure_catalog', 'procedure_schema', 'procedure_name'],
    optional: {
      remarks: 'text',
      source_owner: 'text',
      procedure_type: 'text',
      procedure_definition: 'text',
      argument_types: 'text',
      arguments: 'names',
      data_type: 'text',
      function_language: 'text',
      is_dropped: 'flag',
      warning: 'text',
    },
  },
} as const satisfies Record<string, KindColumns>;

export type Kind = keyof typeof rawColumns;

type Optional<K extends Kind> = (typeof rawColumns)[K]['optional'];

/** A raw row as mappings see it. A column is undefined when the query lacks it, and null when it is empty. */
export type RawRow<K extends Kind> = Readonly<Record<(typeof rawColumns)[K]['required'][number], string>> & {
  readonly [C in keyof Optional<K>]?: RawValues[Optional<K>[C] & RawType] | null;
} & Readonly<Record<string, unknown>>;

export function typeOfColumn(kind: Kind, column: string): RawType | undefined {
  const { required, optional }: KindColumns = rawColumns[kind];
  if (required.includes(column)) return 'text';
  return Object.hasOwn(optional, column) ? optional[column] : undefined;
}

export function isJson(type: RawType | undefined): boolean {
  return type !== undefined && type !== 'text' && type !== 'number' && type !== 'flag';
}
