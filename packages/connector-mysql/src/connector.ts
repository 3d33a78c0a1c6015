import { defineConnector, type Query } from '@quarrykit/sql-extraction';
import { columns } from './columns.js';
import { routines } from './routines.js';
import { checkAccess, database, schemas } from './schemas.js';
import type { MysqlSession } from './session.js';
import * as sql from './sql.js';
import { tables } from './tables.js';
import { parseMysqlUrl, serverOf } from './url.js';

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
    database,
    schema: schemas,
    tableNames: inEachSchema((session, schema) => session.query(sql.tableNames, [schema])),
    table: inEachSchema(tables),
    column: inEachSchema(columns),
    procedure: inEachSchema(routines),
  },
  checks: { accessCheck: checkAccess },
  entities: {
    table(entity, { partitions }) {
      if (partitions) entity.customAttributes!.partitions = JSON.parse(partitions as string);
      return entity;
    },
  },
});
