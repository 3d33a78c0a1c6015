import { defineConnector, rowsOf, streamOf, type Query } from '@quarrykit/sql-extraction';
import { parsePostgresUrl } from './client-config.js';
import { canPrintAhead, type Definitions } from './definitions.js';
import * as sql from './sql.js';

/** Has the server skip the schemas that the filters leave out. Their ids are bound, never pasted into SQL. */
function inScope(text: string, definitions?: Definitions): Query {
  return async function* (session, { hasSchema }) {
    const schemas = await rowsOf<{ id: string; name: string }>(session.query(sql.schemaIds, []));
    const skipped = schemas.filter(({ name }) => !hasSchema(name)).map(({ id }) => id);
    await rowsOf(
      session.query('select set_config($1, $2, true)', [sql.skippedSchemas, `{${skipped.join()}}`]),
    );
    if (definitions && (await rowsOf(session.query(canPrintAhead, []))).length > 0)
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
    column: inScope(sql.columns),
    procedure: inScope(sql.routines, sql.routineDefinitions),
  },
});
