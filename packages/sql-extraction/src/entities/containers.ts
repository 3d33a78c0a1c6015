import type { RawRow } from '../raw/columns.js';
import { copied, type Copy } from './copied.js';
import { reference, type Entity, type Stamp } from './entity.js';
import type { Links } from './links.js';
import { segment } from './names.js';

export interface InDatabase extends Stamp {
  readonly databaseName: string;
  readonly databaseQualifiedName: string;
}

export interface InSchema extends InDatabase {
  readonly schemaName: string;
  readonly schemaQualifiedName: string;
}

export function inDatabase(stamp: Stamp, databaseName: string): InDatabase {
  return {
    databaseName,
    databaseQualifiedName: `${stamp.connectionQualifiedName}/${segment(databaseName)}`,
    ...stamp,
  };
}

const schemaPath = ({ databaseQualifiedName }: InDatabase, name: string): string =>
  `${databaseQualifiedName}/${segment(name)}`;

const lastInSchema = new WeakMap<Stamp, InSchema>();

/** The attributes that everything in one schema carries. Neighbours in a schema get the same object. */
export function inSchema(stamp: Stamp, databaseName: string, schemaName: string): InSchema {
  const last = lastInSchema.get(stamp);
  if (last?.schemaName === schemaName && last.databaseName === databaseName) return last;
  const database = inDatabase(stamp, databaseName);
  const attributes = { schemaName, schemaQualifiedName: schemaPath(database, schemaName), ...database };
  lastInSchema.set(stamp, attributes);
  return attributes;
}

const databaseCopies: readonly Copy[] = [
  ['description', 'remarks'],
  ['catalogId', 'catalog_id'],
  ['source_created_by', 'source_owner'],
  ['source_created_at', 'created'],
  ['source_updated_at', 'last_altered'],
  ['source_id', 'source_id'],
];

export function databaseEntity(row: RawRow<'database'>, links: Links['database'], stamp: Stamp): Entity {
  return {
    typeName: 'Database',
    status: 'ACTIVE',
    attributes: {
      name: row.database_name,
      qualifiedName: inDatabase(stamp, row.database_name).databaseQualifiedName,
      schemaCount: links.schemaCount,
      ...copied(row, databaseCopies),
    },
    customAttributes: {},
  };
}

const schemaCopies: readonly Copy[] = [
  ['description', 'remarks'],
  ['sourceCreatedBy', 'source_owner'],
  ['catalogId', 'catalog_id'],
  ['isManagedAccess', 'is_managed_access'],
];

export function schemaEntity(row: RawRow<'schema'>, links: Links['schema'], database: InDatabase): Entity {
  return {
    typeName: 'Schema',
    status: 'ACTIVE',
    attributes: {
      name: row.schema_name,
      qualifiedName: schemaPath(database, row.schema_name),
      tableCount: links.tableCount,
      viewsCount: links.viewsCount,
      ...copied(row, schemaCopies),
      database: links.inDatabase ? reference('Database', database.databaseQualifiedName) : undefined,
    },
    customAttributes: {},
  };
}
