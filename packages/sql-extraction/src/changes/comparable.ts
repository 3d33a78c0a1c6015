import { hash } from 'node:crypto';
import type { Attributes } from '../entities/entity.js';

const ignored = new Set([
  // Said by the qualified name, or the same for a whole connection.
  ...['name', 'qualifiedName', 'connectionName', 'connectionQualifiedName', 'connectorName', 'tenantId'],
  ...['databaseName', 'databaseQualifiedName', 'schemaName', 'schemaQualifiedName'],
  ...['tableName', 'tableQualifiedName', 'viewName', 'viewQualifiedName'],
  // Run stamps, estimates, and the server's own ids and clocks.
  ...[
    'lastSyncWorkflowName',
    'lastSyncRun',
    'lastSyncRunAt',
    'rowCount',
    'sizeBytes',
    'staleness',
    'staleSinceDate',
  ],
  ...['catalogId', 'source_id', 'source_updated_at', 'catalog_id', 'schema_id', 'auto_increment', 'last_ddl'],
  // These follow the filter. What a reference stands for is also in a custom attribute, as a name that does not.
  ...['schemaCount', 'tableCount', 'viewsCount', 'database', 'atlanSchema', 'functionSchema', 'parentTable'],
  ...['foreignKeyFrom', 'inputs', 'outputs'],
]);

/** A column's reference to its table. Only the type of that table is news. */
const owners = new Set(['table', 'tablePartition', 'view', 'materialisedView']);

/** An entity, or some of its attributes. */
export interface Described {
  readonly attributes: Attributes;
  readonly customAttributes?: Attributes;
}

/** The attributes and custom attributes whose change is a change of the catalog, sorted by name. */
export function comparableAttributes({
  attributes,
  customAttributes = {},
}: Described): [name: string, value: unknown][] {
  const kept: [string, unknown][] = [];
  for (const source of [attributes, customAttributes]) {
    for (const name in source) {
      if (source[name] === undefined || ignored.has(name)) continue;
      kept.push(source === attributes && owners.has(name) ? ['belongsTo', name] : [name, source[name]]);
    }
  }
  return kept.sort((a, b) => (a[0] < b[0] ? -1 : a[0] > b[0] ? 1 : 0));
}

/** Eight characters that differ when the text does. Known state stores them, so they are a format. */
export function digest(text: string | Uint8Array): string {
  return hash('sha1', text, 'base64url').slice(0, 8);
}

/** The fingerprint of all or some of what `comparableAttributes` gives. */
export function digestOf(attributes: readonly unknown[]): string {
  return digest(JSON.stringify(attributes));
}

export function fingerprint(described: Described): string {
  return digestOf(comparableAttributes(described));
}
