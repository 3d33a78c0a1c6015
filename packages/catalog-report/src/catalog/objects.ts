import {
  comparableAttributes,
  locate,
  type Entity,
  type ForeignKey,
  type Reference,
} from '@quarrykit/sql-extraction';
import type { Column, Kind } from '../report/format.js';

/** The attributes and custom attributes that are shown or exported. */
interface Traits {
  readonly description?: string;
  readonly definition?: string;
  readonly functionDefinition?: string;
  readonly columnCount?: number;
  readonly rowCount?: number;
  readonly sizeBytes?: number;
  readonly primary_key?: readonly string[];
  readonly unique_keys?: readonly (readonly string[])[];
  readonly foreign_keys?: readonly ForeignKey[];
  readonly [other: string]: unknown;
}

/** A database, schema, table, view or routine, without what every entity repeats. */
export interface CatalogObject {
  readonly kind: Kind;
  /** Its qualified name without the connection. */
  readonly path: string;
  /** Its database's, its schema's and its own. A routine's ends in its argument types. */
  readonly names: readonly string[];
  readonly traits: Traits;
  /** The path of the table that it is a partition of. */
  readonly partitionOf?: string;
  /** What a view reads: the paths of those in the run, and the dotted names of the rest. */
  inputs?: { readonly paths: readonly string[]; readonly leftOut: readonly string[] };
}

export const pathIn = (reference: unknown): string =>
  locate((reference as Reference).uniqueAttributes.qualifiedName).owner;

export function isRelation(typeName: string): boolean {
  return ['Table', 'TablePartition', 'View', 'MaterialisedView'].includes(typeName);
}

/** `fallback` is the kind of an entity whose type a connector has renamed. */
export function objectOf(entity: Entity, fallback: Kind): CatalogObject {
  const { qualifiedName, rowCount, sizeBytes, parentTable } = entity.attributes;
  const { owner, names } = locate(qualifiedName);
  const isKnown = isRelation(entity.typeName) || entity.typeName === 'Function';
  return {
    kind: isKnown ? (entity.typeName as Kind) : fallback,
    path: owner,
    names,
    traits: Object.fromEntries([
      ...comparableAttributes(entity),
      ['rowCount', rowCount],
      ['sizeBytes', sizeBytes],
    ]),
    partitionOf: parentTable ? pathIn(parentTable) : undefined,
  };
}

const textOf = (value: unknown): string | undefined =>
  typeof value === 'string' && value ? value : undefined;

export function columnOf({ attributes, customAttributes = {} }: Entity): Column {
  const { is_identity, is_auto_increment, generation_expression } = customAttributes;
  return {
    name: attributes.name,
    type: textOf(attributes.dataType),
    notNull: attributes.isNullable === false || undefined,
    default: textOf(attributes.defaultValue),
    generated: textOf(generation_expression),
    identity: is_identity === 'YES' || is_auto_increment === 'YES' || undefined,
    description: textOf(attributes.description),
  };
}
