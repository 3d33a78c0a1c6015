export { duckdb, DuckDBFrame, sql, type SqlOptions } from './frame.js';
export type { SqlTable } from './relations.js';
export { tablesIn } from './table-names.js';
