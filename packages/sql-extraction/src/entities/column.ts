import type { RawRow } from '../raw/columns.js';
import type { InSchema } from './containers.js';
import { copied, sameNames, type Copy } from './copied.js';
import { declaredSizes } from './declared-sizes.js';
import { reference, type Attributes, type Entity, type Stamp } from './entity.js';
import { isView, type ColumnLinks, type TableType } from './links.js';
import { segment } from './names.js';

type ColumnRow = RawRow<'column'>;

/** A column's attributes, or some of them. */
export interface ColumnPart {
  readonly attributes: Attributes;
  readonly customAttributes: Attributes;
}

const tableAttribute: Record<TableType, string> = {
  Table: 'table',
  TablePartition: 'tablePartition',
  View: 'view',
  MaterialisedView: 'materialisedView',
};

/** The attributes by which columns name their table, and that table's qualified name. */
export function inTable(schema: InSchema, name: string, { tableType }: ColumnLinks): [Attributes, string] {
  const qualifiedName = `${schema.schemaQualifiedName}/${segment(name)}`;
  const attributes: Attributes = isView(tableType)
    ? { viewName: name, viewQualifiedName: qualifiedName }
    : { tableName: name, tableQualifiedName: qualifiedName };
  if (tableType) attributes[tableAttribute[tableType]] = reference(tableType, qualifiedName);
  return [attributes, qualifiedName];
}

const copies: readonly Copy[] = [
  ['dataType', 'data_type'],
  ['isNullable', 'is_nullable', true],
  ['precision', 'numeric_precision'],
  ['precision', 'decimal_digits'],
  ['numericScale', 'numeric_scale', 0],
  ['maxLength', 'max_length'],
  ['defaultValue', 'column_default'],
];

const customCopies: readonly Copy[] = [
  ['type_name', 'data_type'],
  ...sameNames(['numeric_precision', 'character_octet_length', 'generation_expression']),
  ...sameNames(['extra_info', 'buffer_length', 'column_size']),
  ['is_self_referencing', 'is_self_referencing', 'NO'],
  ['identity_cycle', 'identity_cycle', null],
];

const customFlags = ['is_identity', 'is_auto_increment', 'is_generated'] as const;

/** The raw columns that `columnTraits` reads. */
export const traitColumns = [
  ...new Set([...copies, ...customCopies].map(([, column]) => column)),
  ...customFlags,
];

/** What a column holds, whatever it is called and wherever it is. */
export function columnTraits(given: ColumnRow): ColumnPart {
  // With spreads, V8 would make a new hidden class for every row.
  const row = given.data_type === undefined ? given : Object.assign(declaredSizes(given.data_type), given);
  const customAttributes = copied(row, customCopies);
  for (const flag of customFlags) {
    if (typeof row[flag] === 'boolean') customAttributes[flag] = row[flag] ? 'YES' : 'NO';
  }
  return { attributes: copied(row, copies), customAttributes };
}

/** The part that a column plays in its table's keys. */
export function columnRole(name: string, links: ColumnLinks, stamp: Stamp): ColumnPart {
  const targets = links.targets?.filter(({ column }) => column === name) ?? [];
  const path = targets.find((target) => target.path)?.path;
  const partitionOrder = (links.partitionKey?.indexOf(name) ?? -1) + 1;
  return {
    attributes: {
      isPrimary: links.primaryKey?.includes(name) ?? false,
      isForeign: targets.length > 0,
      foreignKeyFrom: path && reference('Column', `${stamp.connectionQualifiedName}/${path}`),
      isPartition: partitionOrder > 0,
      partitionOrder: partitionOrder || undefined,
    },
    customAttributes: {
      foreign_key_targets: targets.length > 0 ? targets.map((target) => target.name) : undefined,
    },
  };
}

export function columnEntity(row: ColumnRow, links: ColumnLinks, schema: InSchema): Entity {
  const name = row.column_name;
  const order = row.ordinal_position ?? undefined;
  const [shared, table] = inTable(schema, row.table_name, links);
  const traits = columnTraits(row);
  const role = columnRole(name, links, schema);
  return {
    typeName: 'Column',
    status: 'ACTIVE',
    attributes: {
      name,
      qualifiedName: `${table}/${segment(name)}`,
      order,
      description: row.remarks ?? undefined,
      ...traits.attributes,
      ...role.attributes,
      ...shared,
    },
    customAttributes: { ordinal_position: order, ...traits.customAttributes, ...role.customAttributes },
  };
}
