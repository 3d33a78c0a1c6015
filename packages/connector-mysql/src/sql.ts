// Each query reads one table of information_schema, for the one schema that is bound to it. They are joined in
// TypeScript: MariaDB would join them in quadratic time, and would take the tables `T` and `t` for one.

// The server's own settings may cut results short, change the quotes in definitions, or wait a year for a lock.
export const setUp = `
  set session sql_select_limit = 18446744073709551615, sql_big_selects = 1, sql_mode = '', sql_quote_show_create = 1,
     lock_wait_timeout = 30, net_write_timeout = 600, autocommit = 1, character_set_results = utf8mb4`;

/** Keeps MySQL from storing the statistics that it is asked for. MariaDB would hide views that use a sequence. */
export const readOnly = `set session transaction read only`;

export const version = `select version() as version`;

export const grants = `show grants`;

/** All columns, as only MariaDB has one for the comment. */
export const schemas = `select * from information_schema.schemata order by schema_name`;

export const tableNames = `
  select 'def' as table_catalog, table_schema as table_schema, table_name as table_name
  from information_schema.tables
  where table_schema = ?`;

export const tables = `
  select table_name as name,
         table_type as type,
         table_comment as comment,
         engine as engine,
         table_rows as rowCount,
         data_length + index_length as size,
         create_options as options
  from information_schema.tables
  where table_schema = ?`;

export const comments = `
  select table_name as name, table_comment as comment from information_schema.tables where table_schema = ?`;

// Unlike table_constraints, this and key_column_usage are open to an account that may only select.
export const uniqueIndexes = `
  select table_name as owner, index_name as name, seq_in_index as position, column_name as columnName
  from information_schema.statistics
  where table_schema = ? and non_unique = 0`;

export const foreignKeys = `
  select table_name as owner,
         constraint_name as name,
         ordinal_position as position,
         column_name as columnName,
         referenced_table_schema as targetSchema,
         referenced_table_name as targetTable,
         referenced_column_name as targetColumn
  from information_schema.key_column_usage
  where table_schema = ? and referenced_table_name is not null`;

export const partitions = `
  select table_name as owner,
         partition_name as name,
         partition_ordinal_position as position,
         partition_method as method,
         partition_expression as expression,
         partition_description as bound,
         partition_comment as comment,
         subpartition_name as subpartition
  from information_schema.partitions
  where table_schema = ? and partition_name is not null
  order by partition_ordinal_position, subpartition_ordinal_position`;

export const views = `
  select table_name as name, view_definition as definition, definer as definer
  from information_schema.views
  where table_schema = ?`;

/** MySQL only, and for every schema. */
export const viewInputs = `
  select view_schema as viewSchema, view_name as viewName, table_schema as inputSchema, table_name as name
  from information_schema.view_table_usage`;

/** Which of some named tables have a column that the account can see. */
export const withColumns = (count: number): string => `
  select distinct cast(table_name as binary) as name
  from information_schema.columns
  where table_schema = ? and table_name in (${Array<string>(count).fill('?').join()})`;

/** These come table by table. Sorting them would hold back the first row until the server had found the last. */
export const columns = `
  select table_name as owner,
         column_name as name,
         ordinal_position as position,
         column_type as type,
         is_nullable = 'YES' as isNullable,
         column_default as initial,
         character_maximum_length as length,
         numeric_precision as digits,
         numeric_scale as scale,
         extra as extra,
         generation_expression as expression,
         column_comment as comment
  from information_schema.columns
  where table_schema = ?`;

export const routines = `
  select routine_schema as owner,
         routine_name as name,
         routine_type as type,
         dtd_identifier as result,
         coalesce(external_language, routine_body) as language,
         routine_definition as body,
         routine_comment as comment,
         definer as definer
  from information_schema.routines
  where routine_schema = ?`;

export const parameters = `
  select specific_schema as owner,
         specific_name as routine,
         routine_type as routineType,
         parameter_mode as mode,
         parameter_name as name,
         dtd_identifier as type
  from information_schema.parameters
  where specific_schema = ? and ordinal_position > 0
  order by ordinal_position`;

export const quoted = (name: string): string => `\`${name.replaceAll('`', '``')}\``;

/** SHOW takes no parameters, so the names, which come from the catalog, are quoted. */
export const showRoutine = (type: string, schema: string, name: string): string =>
  `show create ${type.replace(/[^A-Z ]/g, '')} ${quoted(schema)}.${quoted(name)}`;
