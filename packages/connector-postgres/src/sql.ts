import { definitions } from './definitions.js';
import { marks } from './packed-columns.js';

// All from pg_catalog, which any role may read whatever its grants; information_schema hides what a role
// cannot use, and is many times slower. Sizes are the planner's estimates, so no table is locked to measure it.

const userSchema = `n.nspname !~ '^pg_' and n.nspname <> 'information_schema'`;

/** Names the setting in which a session lists the schemas that the filters leave out. */
export const skippedSchemas = 'quarrykit.skipped_schemas';

const wantedSchemas = `
  select n.oid, n.nspname
  from pg_namespace n
  where ${userSchema}
    and n.oid not in (select unnest(current_setting('${skippedSchemas}')::oid[]))`;

const relationKinds = `('r', 'p', 'f', 'v', 'm')`;

/** The names of a relation's columns with these numbers, in that order, as a JSON list. */
const columnNames = (relation: string, numbers: string): string => `
  to_json(array(
    select (select attname from pg_attribute where attrelid = ${relation} and attnum = key.number)
    from unnest(${numbers}) with ordinality as key (number, position)
    where key.number > 0
    order by key.position))`;

/**
 * A database's name as its bytes. All databases share one list of names, which the server would otherwise convert
 * as if it were in this database's encoding.
 */
const unconverted = (name: string): string => String.raw`replace(${name}, '\', '\\')::bytea`;

const thisDatabase = `(select ${unconverted('current_database()')})`;

/** Types as every role sees them. The server writes `public.` for a role that may not use that schema. */
const forAnyRole = (types: string): string => String.raw`
  case when (select 'public' = any (current_schemas(false))) then ${types}
       else regexp_replace(${types}, '("[^"]*")|\mpublic\.', '\1', 'g') end`;

export const viewDefinitions = definitions(
  'quarrykit.view_definitions',
  `select c.oid from pg_class c join (${wantedSchemas}) n on n.oid = c.relnamespace where c.relkind in ('v', 'm')`,
  (id) => `pg_get_viewdef(${id}, true)`,
);

// Only a BEGIN ATOMIC body, which has no source text, is printed from the tables that it reads.
export const routineDefinitions = definitions(
  'quarrykit.routine_definitions',
  `select p.oid from pg_proc p join (${wantedSchemas}) n on n.oid = p.pronamespace where p.prosrc = ''`,
  (id) => `pg_get_functiondef(${id})`,
);

const lockWarning = `'Its definition is left out: it, or something that it reads, is locked exclusively.'`;

export const version = `select current_setting('server_version') as version`;

/** With pg_catalog, so that there is always a row. */
export const schemaIds = `
  select ${thisDatabase} as catalog_name, n.oid::text as id, n.nspname as name
  from pg_namespace n
  where ${userSchema} or n.nspname = 'pg_catalog'`;

export const databases = `
  select ${unconverted('datname')} as database_name,
         shobj_description(oid, 'pg_database') as remarks,
         pg_get_userbyid(datdba) as source_owner
  from pg_database
  -- By name, not by datistemplate: a database that left this list on becoming a template would pass for dropped.
  where datname not in ('template0', 'template1')
    and (datname = current_database()
      or datname not in ('rdsadmin', 'cloudsqladmin', 'alloydbadmin', 'azure_maintenance', 'azure_sys'))
  order by datname`;

export const schemas = `
  select ${thisDatabase} as catalog_name,
         n.nspname as schema_name,
         obj_description(n.oid, 'pg_namespace') as remarks,
         pg_get_userbyid(n.nspowner) as source_owner
  from pg_namespace n
  where ${userSchema}
  order by n.nspname`;

export const tableNames = `
  select ${thisDatabase} as table_catalog, n.nspname as table_schema, c.relname as table_name
  from pg_class c
  join (${wantedSchemas}) n on n.oid = c.relnamespace
  where c.relkind in ${relationKinds}`;

const foreignKey = `
  select json_build_object(
    'name', k.conname,
    'columns', ${columnNames('k.conrelid', 'k.conkey')},
    'target_schema', (select nspname from pg_namespace where oid = target.relnamespace),
    'target_table', target.relname,
    'target_columns', ${columnNames('k.confrelid', 'k.confkey')})
  from pg_class target
  where target.oid = k.confrelid`;

const keysOfTable = `
  select min(${columnNames('k.conrelid', 'k.conkey')}::text) filter (where k.contype = 'p') as primary_key,
         json_agg(${columnNames('k.conrelid', 'k.conkey')} order by k.conname)
           filter (where k.contype = 'u') as unique_keys,
         json_agg((${foreignKey}) order by k.conname) filter (where k.contype = 'f') as foreign_keys
  from pg_constraint k
  where k.conrelid = c.oid and k.contype in ('p', 'u', 'f')
    -- A key into a partitioned table is repeated, internally, for each partition.
    and (k.conparentid = 0 or k.conrelid <> (select conrelid from pg_constraint where oid = k.conparentid))`;

const inputsOfView = `
  select json_agg(input order by input.schema, input.name)
  from (
    select (select nspname from pg_namespace where oid = i.relnamespace) as schema, i.relname as name
    from pg_class i
    where i.oid <> c.oid and i.relkind in ${relationKinds} and i.oid = any (array(
      select refobjid
      from pg_depend
      where classid = 'pg_rewrite'::regclass and refclassid = 'pg_class'::regclass
        and objid = (select oid from pg_rewrite where ev_class = c.oid and rulename = '_RETURN')))
  ) input`;

// A view's options, such as security_invoker, are part of what it means. A materialised view's only tune its storage.
const viewStatement = `
  case c.relkind when 'v' then 'CREATE OR REPLACE VIEW ' else 'CREATE MATERIALIZED VIEW ' end
  || quote_ident(c.relname)
  || case when c.relkind = 'v' and c.reloptions is not null
       then ' WITH (' || array_to_string(array(select unnest(c.reloptions) order by 1), ', ') || ')' else '' end
  || ' AS ' || btrim(${viewDefinitions.of('c.oid')})`;

// Details come from indexed look-ups for each table, so the time stays linear when statistics are stale.
export const tables = `
  select ${thisDatabase} as table_catalog,
         n.nspname as table_schema,
         c.relname as table_name,
         case c.relkind
           when 'r' then 'TABLE'
           when 'p' then 'PARTITIONED TABLE'
           when 'f' then 'FOREIGN TABLE'
           when 'v' then 'VIEW'
           when 'm' then 'MATERIALIZED VIEW'
         end as table_type,
         (select description from pg_description
          where objoid = c.oid and classoid = 'pg_class'::regclass and objsubid = 0) as remarks,
         pg_get_userbyid(c.relowner) as source_owner,
         case when c.relkind <> 'v' and c.reltuples >= 0 then round(c.reltuples::float8) end as row_count,
         case when c.relkind in ('r', 'm') and c.reltuples >= 0
           then c.relpages * current_setting('block_size')::float8 end as size_bytes,
         keys.primary_key is not null or (
           select true from pg_attribute where attrelid = c.oid and attnum > 0 and not attisdropped limit 1
         ) is not null as has_columns,
         case when c.relkind in ('v', 'm') then ${viewStatement} end as view_definition,
         case when c.relkind in ('v', 'm') then (${inputsOfView}) end as view_inputs,
         case when ${viewDefinitions.isLocked('c.oid')} then ${lockWarning} end as warning,
         keys.primary_key,
         keys.unique_keys,
         keys.foreign_keys,
         case when p.partrelid is not null then ${columnNames('c.oid', 'p.partattrs::int2[]')} end as partition_key,
         case p.partstrat when 'l' then 'LIST' when 'r' then 'RANGE' when 'h' then 'HASH' end as partition_strategy,
         case when c.relkind = 'p'
           then (select count(*)::int from pg_inherits where inhparent = c.oid) end as partition_count,
         c.relispartition as is_partition,
         pg_get_expr(c.relpartbound, 0) as partition_constraint,
         case when c.relispartition
           then (select nspname from pg_namespace where oid = parent.relnamespace) end as parent_table_schema,
         parent.relname as parent_table_name
  from pg_class c
  join (${wantedSchemas}) n on n.oid = c.relnamespace
  cross join lateral (${keysOfTable}) keys
  left join pg_partitioned_table p on p.partrelid = c.oid
  left join pg_inherits inherits on inherits.inhrelid = c.oid and c.relispartition
  left join pg_class parent on parent.oid = inherits.inhparent
  where c.relkind in ${relationKinds}
  order by c.oid`;

const tablesInOrder = `
  select c.oid, c.relname, n.nspname, ${thisDatabase} as datname
  from pg_class c
  join (${wantedSchemas}) n on n.oid = c.relnamespace
  where c.relkind in ${relationKinds}
  order by c.oid
  offset 0`;

/**
 * Domains that refuse a null, themselves or through a domain that they are built on. As an array they seem few to the
 * planner, which then hashes them.
 */
const requiredTypes = `
  with recursive required as (
    select oid from pg_type where typnotnull
    union select t.oid from pg_type t join required on required.oid = t.typbasetype)
  select unnest(array(select oid from required))`;

const marksOfColumn = `
  case when attisdropped then ${marks.slot} else
    case when attnotnull or atttypid in (${requiredTypes})
      then ${marks.slot + marks.live} else ${marks.slot + marks.live + marks.nullable} end
    + case when attidentity <> '' then ${marks.identity}
           when attgenerated <> '' then ${marks.generated}
           when atthasdef then ${marks.defaulted} else 0 end
  end`;

/** A list with an item for each live column. */
const packed = (bytes: string): string =>
  String.raw`string_agg(coalesce(${bytes}, ''), '\x00') filter (where a.marks & ${marks.live} > 0)`;

/** A list of the `position` and `item` of these rows. One scan for a table costs far less than a look-up for each column. */
const numbered = (rows: string): string =>
  String.raw`(select string_agg(textsend(position::text || ':' || item), '\x00') from (${rows} order by 1) items)`;

const comments = `
  select objsubid as position, description as item
  from pg_description
  where objoid = c.oid and classoid = 'pg_class'::regclass and objsubid > 0`;

// Naming the table locks it, and only a generated column's expression needs it.
const expressions = `
  select adnum as position,
         pg_get_expr(adbin, case when ascii(substr(lists.marks, adnum, 1)) & ${marks.generated} > 0
                              then adrelid else 0 end) as item
  from pg_attrdef
  where adrelid = c.oid`;

/** A row for each table, which `unpackColumns` reads. */
export const packedColumns = `
  select c.datname as table_catalog, c.nspname as table_schema, c.relname as table_name,
         lists.marks, lists.packed_names, lists.packed_types,
         case when lists.has_expressions then ${numbered(expressions)} end as packed_expressions,
         ${numbered(comments)} as packed_remarks
  from (${tablesInOrder}) c
  cross join lateral (
    select string_agg(chr(a.marks), '') as marks,
           ${packed('namesend(a.attname)')} as packed_names,
           ${packed(`textsend(${forAnyRole('format_type(a.atttypid, a.atttypmod)')})`)} as packed_types,
           bool_or(a.atthasdef) as has_expressions
    from (
      select attnum, attname, atttypid, atttypmod, atthasdef, ${marksOfColumn} as marks
      from pg_attribute
      where attrelid = c.oid and attnum > 0
      order by attnum
    ) a
  ) lists`;

export const routines = `
  select ${thisDatabase} as procedure_catalog,
         n.nspname as procedure_schema,
         p.proname as procedure_name,
         case p.prokind
           when 'p' then 'PROCEDURE'
           when 'f' then 'FUNCTION'
           when 'a' then 'AGGREGATE FUNCTION'
           when 'w' then 'WINDOW FUNCTION'
         end as procedure_type,
         ${forAnyRole('oidvectortypes(p.proargtypes)')} as argument_types,
         to_json(array(
           select concat_ws(' ',
                    case mode when 'o' then 'OUT' when 'b' then 'INOUT' when 'v' then 'VARIADIC' end,
                    quote_ident(nullif(name, '')),
                    ${forAnyRole('format_type(type, null)')})
           from unnest(coalesce(p.proallargtypes, p.proargtypes::oid[]), p.proargmodes, p.proargnames)
                with ordinality as argument (type, mode, name, position)
           where mode is distinct from 't'
           order by position)) as arguments,
         ${forAnyRole('printed.result')} as data_type,
         l.lanname as function_language,
         printed.definition as procedure_definition,
         -- These are printed from the catalog as it is now, not as the query's snapshot has it.
         printed.definition is null and p.prokind <> 'a' and not printed.is_locked
           or printed.result is null and p.prokind <> 'p' as is_dropped,
         case when printed.is_locked then ${lockWarning} end as warning,
         obj_description(p.oid, 'pg_proc') as remarks,
         pg_get_userbyid(p.proowner) as source_owner
  from pg_proc p
  join (${wantedSchemas}) n on n.oid = p.pronamespace
  join pg_language l on l.oid = p.prolang
  cross join lateral (
    select case when p.prokind <> 'a' then ${routineDefinitions.of('p.oid')} end as definition,
           ${routineDefinitions.isLocked('p.oid')} as is_locked,
           pg_get_function_result(p.oid) as result
    where n.oid is not null
    offset 0
  ) printed
  order by p.oid`;
