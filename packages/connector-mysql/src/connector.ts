import { defineConnector, rowsOf, type Query, type RawRow } from '@quarrykit/sql-extraction';
import { checkRoutineAccess } from './access.js';
import { columns } from './columns.js';
import { routines } from './routines.js';
import type { MysqlSession } from './session.js';
import * as sql from './sql.js';
import { tables } from './tables.js';
import { parseMysqlUrl, serverOf } from './url.js';

const systemSchemas = ['information_schema', 'mysql', 'performance_schema', 'sys'];

/** The server's databases. One of the system's counts only when the URL names it. */
async function schemas(session: MysqlSession): Promise<RawRow<'schema'>[]> {
  const rows = await rowsOf<{ SCHEMA_NAME: string; SCHEMA_COMMENT?: string }>(session.query(sql.schemas));
  return rows
    .filter(({ SCHEMA_NAME: name }) => name === session.home || !systemSchemas.includes(name))
    .map((row) => ({
      catalog_name: 'def',
      schema_name: row.SCHEMA_NAME,
      remarks: row.SCHEMA_COMMENT || null,
    }));
}

/** Asks about one schema at a time: only then does the server leave the tables of the others unopened. */
function inEachSchema(
  read: (session: MysqlSession, schema: string) => AsyncIterable<readonly Record<string, unknown>[]>,
): Query<MysqlSession> {
  return async function* (session, { hasSchema }) {
    for (const { schema_name } of await schemas(session)) {
      if (hasSchema(schema_name)) yield* read(session, schema_name);
    }
  };
}

/** MySQL 8 and later, and MariaDB. The Database is `def`, and each of the server's databases is a Schema. */
export const mysql = defineConnector<MysqlSession>({
  name: 'mysql',
  schemes: ['mysql', 'mariadb'],
  minimumVersion: '8.0.13',
  address(text) {
    const url = parseMysqlUrl(text);
    return { server: serverOf(url), schema: url.database };
  },
  connect: async (options) => (await import('./session.js')).openSession(options),
  queries: {
    version: (session) => [{ version: session.version }],
    database: () => [{ database_name: 'def' }],
    schema: schemas,
    tableNames: inEachSchema((session, schema) => session.query(sql.tableNames, [schema])),
    table: inEachSchema(tables),
    column: inEachSchema(columns),
    procedure: inEachSchema(routines),
  },
  checks: { routinesCheck: checkRoutineAccess },
  entities: {
    table(entity, { partitions }) {
      if (partitions) entity.customAttributes!.partitions = JSON.parse(partitions as string);
      return entity;
    },
  },
});
