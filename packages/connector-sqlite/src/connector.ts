import { basename } from 'node:path';
import { defineConnector } from '@quarrykit/sql-extraction';
import { columns } from './columns.js';
import { openSession, pathOf } from './session.js';
import * as sql from './sql.js';
import { tableNames, tables } from './tables.js';

/** A SQLite file, as `sqlite:<path>`. The file is opened read-only, and is never created. */
export const sqlite = defineConnector({
  name: 'sqlite',
  schemes: ['sqlite', 'sqlite3'],
  address: (url) => ({ server: pathOf(url), database: basename(pathOf(url)) }),
  connect: openSession,
  queries: {
    version: sql.version,
    database: ({ fileName }) => [{ database_name: fileName }],
    schema: ({ fileName }) => [{ catalog_name: fileName, schema_name: 'main' }],
    tableNames,
    table: tables,
    column: columns,
  },
});
