import { DuckDBInstance } from '@duckdb/node-api';
import { defineConnector } from '@quarrykit/sql-extraction';

const own = 'database_name = current_database()';
const place = 'database_name as table_catalog, schema_name as table_schema';

export const duckdb = defineConnector({
  name: 'duckdb',
  async connect({ url }) {
    const instance = await DuckDBInstance.create(url.replace(/^duckdb:/i, ''), { access_mode: 'READ_ONLY' });
    const connection = await instance.connect();
    let running: Promise<Record<string, unknown>[]> | undefined;
    return {
      query: (sql) => (running = connection.runAndReadAll(sql).then((rows) => rows.getRowObjectsJson())),
      async close() {
        connection.interrupt();
        await running?.catch(() => undefined); // DuckDB must not be closed under a running query.
        connection.closeSync();
        instance.closeSync();
      },
    };
  },
  queries: {
    version: 'select version() as version',
    database: 'select current_database() as database_name',
    schema: `select database_name as catalog_name, schema_name from duckdb_schemas() where ${own}`,
    table: `
      with keys as (
        select table_oid,
               any_value(constraint_column_names) filter (constraint_type = 'PRIMARY KEY') as primary_key,
               list({columns: constraint_column_names, target_table: referenced_table,
                     target_columns: referenced_column_names} order by constraint_index)
                 filter (constraint_type = 'FOREIGN KEY') as foreign_keys
        from duckdb_constraints() where ${own} group by table_oid)
      select ${place}, table_name, 'TABLE' as table_type, comment as remarks,
             estimated_size as row_count, primary_key, foreign_keys
      from duckdb_tables() left join keys using (table_oid) where ${own}
      union all by name
      select ${place}, view_name as table_name, 'VIEW' as table_type, comment as remarks,
             sql as view_definition
      from duckdb_views() where ${own} and not internal`,
    column: `
      select ${place}, table_name, column_name, column_index as ordinal_position,
             data_type, is_nullable, column_default, numeric_precision, numeric_scale, comment as remarks
      from duckdb_columns() where ${own} and not internal`,
  },
});
