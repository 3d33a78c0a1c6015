import { rowsOf, type RawRow } from '@quarrykit/sql-extraction';
import { withoutColumns } from './access.js';
import { readKeys } from './keys.js';
import { partitioningOf, readPartitions } from './partitions.js';
import type { MysqlSession } from './session.js';
import * as sql from './sql.js';
import { readViews } from './views.js';

interface Table {
  readonly name: string;
  readonly type: string;
  /** For a view, the word VIEW. For anything that the server cannot open, the reason. */
  readonly comment: string | null;
  readonly engine: string | null;
  readonly rowCount: number | null;
  readonly size: number | string | null;
  readonly options: string | null;
}

const groupSize = 5000;

const isView = ({ type }: Table): boolean => type.endsWith('VIEW');

/** MariaDB also has tables that it calls `SYSTEM VERSIONED` and `SEQUENCE`. */
function typeOf(table: Table): string {
  const { type } = table;
  if (type === 'BASE TABLE') return 'TABLE';
  return isView(table) ? type : `${type} TABLE`;
}

function storageOf({ comment, engine, rowCount, size }: Table): Partial<RawRow<'table'>> {
  if (engine === null) return { has_columns: false, warning: `The server cannot open it: ${comment ?? ''}` };
  return { remarks: comment || null, row_count: rowCount, size_bytes: size === null ? null : Number(size) };
}

/** When MySQL cannot size a table, it gives the error as a comment, and even as the next table's. */
async function listTables(session: MysqlSession, schema: string): Promise<Table[]> {
  const all = await rowsOf<Table>(session.query(sql.tables, [schema]));
  if (session.isMariadb || all.every((table) => isView(table) || Number(table.size) > 0)) return all;
  const rows = await rowsOf<Pick<Table, 'name' | 'comment'>>(session.query(sql.comments, [schema]));
  const comments = new Map(rows.map(({ name, comment }) => [name, comment]));
  return all.map((table) => ({ ...table, comment: comments.get(table.name) ?? null }));
}

export async function* tables(session: MysqlSession, schema: string): AsyncGenerator<RawRow<'table'>[]> {
  const all = await listTables(session, schema);
  if (all.length === 0) return;
  all.sort((a, b) => (a.name < b.name ? -1 : 1));
  const keysOf = await readKeys(session, schema);
  const views = all.some(isView) ? await readViews(session, schema) : undefined;
  const isPartitioned = all.some(({ options }) => options?.includes('partitioned'));
  const partitions = isPartitioned ? await readPartitions(session, schema) : undefined;

  const showsColumns = session.grants.showColumns(schema);
  const doubtful = all.filter((table) => isView(table) || !showsColumns(table.name));
  const hollow = await withoutColumns(
    session,
    schema,
    doubtful.map(({ name }) => name),
  );

  const described = (table: Table): RawRow<'table'> => {
    const { name } = table;
    const row = {
      table_catalog: 'def',
      table_schema: schema,
      table_name: name,
      table_type: typeOf(table),
      engine: table.engine,
      may_hide_columns: !showsColumns(name),
      partitions: '',
    };
    if (isView(table)) return Object.assign(row, views?.get(name));
    const keys = keysOf(name);
    const parts = partitions?.get(name);
    return Object.assign(row, storageOf(table), keys, parts && partitioningOf(parts, keys.primary_key));
  };
  const rowOf = (table: Table): RawRow<'table'> => {
    const row = described(table);
    if (!hollow.has(table.name)) {
      if (!row.may_hide_columns) return row;
      const some = 'Some of its columns may be hidden from this account; grant it SELECT on them all.';
      return { ...row, warning: `${some} ${row.warning ?? ''}`.trim() };
    }
    const cause = isView(table)
      ? 'something that it uses is gone, or is not granted'
      : 'grant the account SELECT on it';
    const warning = `The server lists no columns for it: ${cause}. ${row.warning ?? ''}`.trim();
    return { ...row, has_columns: false, warning };
  };
  for (let start = 0; start < all.length; start += groupSize)
    yield all.slice(start, start + groupSize).map(rowOf);
}
