import type { ForeignKey, RawRow, ViewInput } from '../raw/columns.js';
import type { InSchema } from './containers.js';
import { copied, sameNames, type Copy } from './copied.js';
import { reference, type Entity } from './entity.js';
import { isView, type TableLinks, type TableType } from './links.js';
import { dottedName, processFolder, segment } from './names.js';

type TableRow = RawRow<'table'>;
type Place = [database: string, schema: string, table: string];

export function tableTypeOf(row: TableRow): TableType {
  if (row.is_partition) return 'TablePartition';
  const type = row.table_type.toUpperCase();
  if (type.endsWith('TABLE')) return 'Table';
  return type === 'MATERIALIZED VIEW' ? 'MaterialisedView' : 'View';
}

export function parentOf(row: TableRow): Place | undefined {
  if (!row.is_partition || !row.parent_table_name) return undefined;
  return [row.table_catalog, row.parent_table_schema ?? row.table_schema, row.parent_table_name];
}

export function targetOf(row: TableRow, key: ForeignKey): Place {
  return [key.target_catalog ?? row.table_catalog, key.target_schema ?? row.table_schema, key.target_table];
}

export function inputOf(row: TableRow, input: ViewInput): Place {
  return [input.catalog ?? row.table_catalog, input.schema ?? row.table_schema, input.name];
}

const copies: readonly Copy[] = [
  ['description', 'remarks'],
  ['sourceCreatedBy', 'source_owner'],
  ['rowCount', 'row_count'],
  ['sizeBytes', 'size_bytes'],
  ['partitionStrategy', 'partition_strategy'],
  ['partitionCount', 'partition_count'],
  ['constraint', 'partition_constraint'],
  ['refreshMode', 'refresh_mode', ''],
  ['staleness', 'staleness', ''],
  ['staleSinceDate', 'stale_since_date', ''],
  ['refreshMethod', 'refresh_method', ''],
];

const storageCopies: readonly Copy[] = [
  ['externalLocation', 'location', ''],
  ['externalLocationFormat', 'file_format_type', ''],
  ['externalLocationRegion', 'stage_region', ''],
];

const customCopies: readonly Copy[] = [
  ...sameNames(['table_type', 'primary_key', 'unique_keys', 'partition_key']),
  ...sameNames(['is_insertable_into', 'is_typed', 'engine'], null),
  ...sameNames(['number_columns_in_part_key', 'columns_participating_in_part_key'], null),
  ...sameNames(
    ['ref_generation', 'is_transient', 'last_ddl', 'last_ddl_by', 'is_secure', 'retention_time'],
    '',
  ),
  ...sameNames(['stage_url', 'auto_clustering_on', 'auto_increment'], ''),
  ['self_referencing_col_name', 'self_referencing_column_name', ''],
  ['catalog_id', 'table_catalog_id', ''],
  ['schema_id', 'table_schema_id', ''],
];

/** A whole statement, also where the catalog keeps only the query. */
function definitionOf(row: TableRow, type: TableType): string | undefined {
  const { table_name: name, view_definition: text } = row;
  if (!text || !isView(type) || /^\s*create\s/i.test(text)) return text ?? undefined;
  const identifier = /^[a-z_][a-z\d_]*$/.test(name) ? name : `"${name.replaceAll('"', '""')}"`;
  return `CREATE ${type === 'View' ? 'OR REPLACE' : 'MATERIALIZED'} VIEW ${identifier} AS ${text}`;
}

function wholeKey(row: TableRow, key: ForeignKey): ForeignKey {
  const [target_catalog, target_schema, target_table] = targetOf(row, key);
  const { name, columns, target_columns } = key;
  return { name: name ?? undefined, columns, target_catalog, target_schema, target_table, target_columns };
}

export function tableEntity(row: TableRow, links: TableLinks, schema: InSchema): Entity {
  const typeName = tableTypeOf(row);
  const attributes: Entity['attributes'] = {
    name: row.table_name,
    qualifiedName: `${schema.schemaQualifiedName}/${segment(row.table_name)}`,
    columnCount: links.columnCount,
    definition: definitionOf(row, typeName),
  };
  copied(row, copies, attributes);
  if (!isView(typeName)) {
    attributes.isPartitioned = row.table_type.toUpperCase() === 'PARTITIONED TABLE';
    copied(row, storageCopies, attributes);
  }
  if (links.parent) {
    const qualifiedName = `${schema.connectionQualifiedName}/${links.parent[1]}`;
    attributes.tableName = row.parent_table_name;
    attributes.tableQualifiedName = qualifiedName;
    attributes.parentTable = { typeName: links.parent[0], uniqueAttributes: { qualifiedName } };
  } else if (links.inSchema) {
    attributes.atlanSchema = reference('Schema', schema.schemaQualifiedName);
  }

  const customAttributes = copied(row, customCopies);
  customAttributes.foreign_keys = row.foreign_keys?.map((key) => wholeKey(row, key));
  const parent = parentOf(row);
  customAttributes.parent_table = parent && dottedName(parent);
  return { typeName, status: 'ACTIVE', attributes, customAttributes };
}

/** The optional raw columns that `processEntity` reads. */
export const processColumns = ['is_partition', 'view_inputs'];

/** A view's lineage. Other tables have none. */
export function processEntity(row: TableRow, links: TableLinks, schema: InSchema): Entity | undefined {
  const type = tableTypeOf(row);
  if (!isView(type)) return undefined;
  const view = segment(row.table_name);
  return {
    typeName: 'Process',
    status: 'ACTIVE',
    attributes: {
      name: row.table_name,
      qualifiedName: `${schema.schemaQualifiedName}/${processFolder}/${view}`,
      inputs: (links.inputs ?? []).map(([typeName, path]) =>
        reference(typeName, `${schema.connectionQualifiedName}/${path}`),
      ),
      outputs: [reference(type, `${schema.schemaQualifiedName}/${view}`)],
    },
    customAttributes: {
      input_names: (row.view_inputs ?? []).map((input) => dottedName(inputOf(row, input))),
    },
  };
}
