// Table-valued functions are named through `temp`, so that no table of the user's can stand in for one.

export const version = `select sqlite_version() as version`;

const isRelation = `type in ('table', 'view') and name not like 'sqlite\\_%' escape '\\'`;

export const relations = `
  select rowid as id,
         name,
         case when type = 'view' then 'VIEW' when rootpage > 0 then 'TABLE' else 'VIRTUAL TABLE' end as type
  from sqlite_master
  where ${isRelation}
  order by rowid`;

export const hasStatistics = `select 1 from sqlite_master where name = 'sqlite_stat1'`;

export const rowCounts = `select tbl as name, max(cast(stat as integer)) as count from sqlite_stat1 group by tbl`;

// The queries below take the first and the last id of a range of relations.
const inRange = `(select rowid as id, * from sqlite_master where rowid between ? and ? and ${isRelation}) m`;

// Null for a relation that SQLite passed over.
const primaryKey = `
  select json_group_array(name order by pk) filter (where pk > 0) from temp.pragma_table_info(m.name)
  having count(*) > 0`;

// An index that is partial, or has an expression in it, makes no set of columns unique.
const uniqueKeys = `
  select json_group_array(json(names) order by name)
  from (
    select i.name, json_group_array(c.name order by c.seqno) as names
    from temp.pragma_index_list(m.name) i, temp.pragma_index_info(i.name) c
    where i."unique" and not i.partial and i.origin <> 'pk'
    group by i.name
    having min(c.cid) >= 0)`;

// A key may spell its target in any case, and one that names no columns means the primary key.
const targetColumn = `
  select name from temp.pragma_table_info(k."table")
  where iif(k."to" is null, pk = k.seq + 1, name = k."to" collate nocase)`;

// SQLite numbers a table's keys from the last declared.
const foreignKeys = `
  select json_group_array(json(key) order by id desc)
  from (
    select id, json_object(
             'columns', json_group_array("from" order by seq),
             'target_table', "table",
             'target_columns', json_group_array(target order by seq) filter (where target is not null)) as key
    from (select k.*, coalesce((${targetColumn}), k."to") as target from temp.pragma_foreign_key_list(m.name) k)
    group by id)`;

export const keys = `
  select m.id,
         (${primaryKey}) as primary_key,
         (${uniqueKeys}) as unique_keys,
         iif(m.sql like '%references%', (${foreignKeys}), '[]') as foreign_keys
  from ${inRange}`;

/** The statements that say more than the pragmas do. A table's can only add the names of its keys. */
export const statements = `
  select m.id, m.sql
  from ${inRange}
  where m.type = 'view' or not m.rootpage or m.sql like '%constraint%references%'`;

// `hidden` is 1 for the arguments of a virtual table, and 2 or 3 for a generated column.
// An INTEGER PRIMARY KEY with no index of its own is the row id, which SQLite assigns.
export const columns = `
  select m.id,
         c.cid + 1 as position,
         c.name,
         c.type,
         c."notnull" as isRequired,
         c.dflt_value as "default",
         iif(c.hidden > 1, m.sql, null) as generatedBy,
         case when c.pk = 1 and c.type = 'INTEGER'
           then not exists (select 1 from temp.pragma_index_list(m.name) where origin = 'pk')
         end as isRowId
  from ${inRange}, temp.pragma_table_xinfo(m.name) c
  where c.hidden <> 1`;
