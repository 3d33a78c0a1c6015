import { QuarrykitError } from '@quarrykit/objectstore';
import {
  defineConnector,
  rowsOf,
  streamOf,
  type QueryScope,
  type RowGroup,
  type Session,
} from '@quarrykit/sql-extraction';
import { parsePostgresUrl } from './client-config.js';
import { hasPlpgsql, type Definitions } from './definitions.js';
import { unpackColumns } from './packed-columns.js';
import * as sql from './sql.js';

/** A pooler can lead one database's name to another. The one that was asked for would then seem to be empty. */
function requireDatabase(database: string, reached: string): void {
  if (reached === database) return;
  throw new QuarrykitError(
    'WRONG_DATABASE',
    `The connection to "${database}" leads to "${reached}"; use that name, or connect without the pooler.`,
  );
}

/** Has the server skip the schemas that the filters leave out. Their ids are bound, never pasted into SQL. */
function inScope(
  text: string,
  definitions?: Definitions,
): (session: Session, scope: QueryScope) => AsyncGenerator<RowGroup> {
  return async function* (session, { database, hasSchema }) {
    const schemas = await rowsOf<Record<'catalog_name' | 'id' | 'name', string>>(
      session.query(sql.schemaIds),
    );
    if (database !== undefined) requireDatabase(database, schemas[0]!.catalog_name);
    const skipped = schemas.filter(({ name }) => !hasSchema(name)).map(({ id }) => id);
    await rowsOf(
      session.query('select set_config($1, $2, true)', [sql.skippedSchemas, `{${skipped.join()}}`]),
    );
    if (definitions && (await rowsOf(session.query(hasPlpgsql, []))).length > 0)
      await rowsOf(session.query(definitions.printAhead, []));
    yield* streamOf(session.query(text));
  };
}

/** PostgreSQL 12 and later. It only reads, and a role needs no more than CONNECT on each database. */
export const postgres = defineConnector({
  name: 'postgres',
  schemes: ['postgres', 'postgresql'],
  minimumVersion: '12',
  address(url) {
    const { host, port, database } = parsePostgresUrl(url);
    return { server: `${host}:${port}`, database };
  },
  connect: async (options) => (await import('./session.js')).openSession(options),
  queries: {
    version: sql.version,
    database: sql.databases,
    schema: sql.schemas,
    tableNames: inScope(sql.tableNames),
    table: inScope(sql.tables, sql.viewDefinitions),
    async *column(session, scope) {
      for await (const group of inScope(sql.packedColumns)(session, scope)) yield unpackColumns(group);
    },
    procedure: inScope(sql.routines, sql.routineDefinitions),
  },
});
