import { defineConnector } from '../dist/index.js';

export const table = (table_name, more = {}) => ({
  table_catalog: 'd',
  table_schema: 's',
  table_name,
  table_type: 'TABLE',
  ...more,
});
export const column = (table_name, column_name, more = {}) => ({
  table_catalog: 'd',
  table_schema: 's',
  table_name,
  column_name,
  ...more,
});

/** A connector over fixed rows, for the faults and odd results that a real server will not give on demand. */
export function fixedSource(results, more = {}) {
  const all = {
    database: [{ database_name: 'd' }],
    schema: [{ catalog_name: 'd', schema_name: 's' }],
    ...results,
  };
  const entries = Object.entries(all).filter(([, rows]) => rows);
  const connector = defineConnector({
    name: 'fixed',
    connect: () => ({ query: () => [], close() {} }),
    queries: Object.fromEntries(
      entries.map(([kind, rows]) => [kind, typeof rows === 'function' ? rows : () => rows]),
    ),
    ...more,
  });
  return { connector, url: 'fixed://user:canary@host/d' };
}
