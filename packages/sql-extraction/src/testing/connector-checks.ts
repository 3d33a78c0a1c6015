import assert from 'node:assert/strict';
import type { Connector } from '../connector/connector.js';
import type { Entity } from '../entities/entity.js';
import type { ForeignKey } from '../raw/columns.js';
import { preflight, type SourceOptions } from '../run/extract.js';
import { extractCatalog, type ExtractedCatalog } from './extract-catalog.js';

export interface Subject extends Pick<SourceOptions, 'url'> {
  readonly connector: Connector;
  /** A run with no filters. */
  readonly catalog: ExtractedCatalog;
  /** The raw columns that its table and column queries gave. */
  readonly given: ReadonlySet<string>;
}

export type Check = (subject: Subject) => void | Promise<void>;

export function tablesIn({ entities }: ExtractedCatalog): Entity[] {
  return entities.filter(({ typeName }) => /^(Table|TablePartition|View|MaterialisedView)$/.test(typeName));
}

export function columnsOf({ entities }: ExtractedCatalog, table: Entity): Entity[] {
  return entities.filter(
    ({ typeName, attributes }) =>
      typeName === 'Column' &&
      (attributes.tableQualifiedName ?? attributes.viewQualifiedName) === table.attributes.qualifiedName,
  );
}

const namesOf = (entities: readonly Entity[]): string[] =>
  entities.map(({ attributes }) => attributes.qualifiedName).sort();

/** A pattern that matches this name alone. */
const exactly = (name: unknown): string => String(name).replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');

function firstTable(catalog: ExtractedCatalog): Entity {
  return (
    tablesIn(catalog)[0] ?? assert.fail('The run found no table. Give the database one, or pass `execute`.')
  );
}

/** Each entity as JSON, without the run's stamps and the server's estimates. */
function contentOf({ entities }: ExtractedCatalog): Record<string, unknown> {
  const lasting = (key: string, value: unknown): unknown =>
    /^(lastSync|rowCount$|sizeBytes$)/.test(key) ? undefined : value;
  return Object.fromEntries(
    entities.map((entity) => [entity.attributes.qualifiedName, JSON.parse(JSON.stringify(entity, lasting))]),
  );
}

/** The connector, with a count of the times that each of its sessions has been closed. */
function watched(connector: Connector, onQuery?: () => void): { connector: Connector; closings: number[] } {
  const closings: number[] = [];
  const connect: Connector['connect'] = async (options) => {
    const session = await connector.connect(options);
    const index = closings.push(0) - 1;
    const [query, close] = [session.query.bind(session), session.close.bind(session)];
    session.query = (...args) => {
      onQuery?.();
      return query(...args);
    };
    session.close = async () => {
      await close();
      closings[index]!++;
    };
    return session;
  };
  return { connector: { ...connector, connect }, closings };
}

/** What holds of any connector on any database. */
export const connectorChecks: Record<string, Check> = {
  'the queries agree on what exists'({ catalog }) {
    firstTable(catalog);
    assert.deepEqual(catalog.manifest.failures, []);
    const { setAside } = catalog.manifest;
    assert(setAside.length === 0, `Some queries give these, and others do not: ${setAside.join(', ')}`);
  },

  async 'preflight counts the tables that the run finds'({ connector, url, catalog }) {
    const { schemas } = await preflight({ connector, url });
    assert.equal(
      schemas.reduce((sum, { tables }) => sum + tables, 0),
      tablesIn(catalog).length,
    );
  },

  'each column has a position of its own, from 1'({ catalog, given }) {
    for (const table of given.has('ordinal_position') ? tablesIn(catalog) : []) {
      const orders = columnsOf(catalog, table).map(({ attributes }) => attributes.order as number);
      const isSound = new Set(orders).size === orders.length && orders.every((order) => order >= 1);
      assert(isSound, `${table.attributes.name} has columns at ${orders.join(', ')}`);
    }
  },

  'keys name columns of their table, and foreign keys pair them'({ catalog, connector }) {
    for (const table of connector.queries.column ? tablesIn(catalog) : []) {
      const { name } = table.attributes;
      const keys = (table.customAttributes ?? {}) as {
        primary_key?: string[];
        unique_keys?: string[][];
        foreign_keys?: ForeignKey[];
      };
      const own = columnsOf(catalog, table).map(({ attributes }) => attributes.name);
      const named = [
        keys.primary_key ?? [],
        keys.unique_keys ?? [],
        keys.foreign_keys?.map(({ columns }) => columns) ?? [],
      ];
      for (const column of named.flat(2))
        assert(own.includes(column), `A key of ${name} names ${column}, which it does not have`);
      for (const { columns, target_columns: targets } of keys.foreign_keys ?? []) {
        assert(
          [0, columns.length].includes(targets.length),
          `${name} pairs (${columns.join()}) with (${targets.join()})`,
        );
      }
    }
  },

  async 'a second run gives the same entities, and closes its sessions'({ url, catalog, ...subject }) {
    const { connector, closings } = watched(subject.connector);
    assert.deepEqual(contentOf(await extractCatalog({ connector, url })), contentOf(catalog));
    assert(
      closings.every((count) => count === 1),
      'The close() of a session threw',
    );
  },

  async 'an include filter keeps all of its schema, and nothing else'({ connector, url, catalog }) {
    const { databaseName, schemaName, schemaQualifiedName } = firstTable(catalog).attributes;
    const metadata = { 'include-filter': { [exactly(databaseName)]: [exactly(schemaName)] } };
    const { entities } = await extractCatalog({ connector, url, metadata });
    assert.deepEqual(
      namesOf(entities.filter(({ attributes }) => attributes.schemaQualifiedName)),
      namesOf(
        catalog.entities.filter(({ attributes }) => attributes.schemaQualifiedName === schemaQualifiedName),
      ),
    );
  },

  async 'filters drop what they name, and their text stays text'({ connector, url, catalog }) {
    const { name } = firstTable(catalog).attributes;
    const metadata = { 'exclude-filter': { '.*': [`it's "odd"; --`] }, 'temp-table-regex': exactly(name) };
    const filtered = await extractCatalog({ connector, url, metadata });
    assert.deepEqual(
      namesOf(tablesIn(filtered)),
      namesOf(tablesIn(catalog).filter(({ attributes }) => attributes.name !== name)),
    );
    assert.deepEqual(filtered.manifest.setAside, []);
  },

  async 'a session can be closed while it is being asked'({ url, ...subject }) {
    const controller = new AbortController();
    const { connector, closings } = watched(subject.connector, () => setImmediate(() => controller.abort()));
    const outcome = await extractCatalog({ connector, url, signal: controller.signal }).catch(
      (error: unknown) => error,
    );
    // A connector whose queries are all functions may never call `query`, and then its run simply ends.
    if (outcome instanceof Error && outcome !== controller.signal.reason) throw outcome;
    assert(
      closings.every((count) => count === 1),
      'The close() of a session threw',
    );
  },
};
