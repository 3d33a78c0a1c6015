import { rowsOf } from '@quarrykit/sql-extraction';
import type { MysqlSession } from './session.js';
import * as sql from './sql.js';

const namesAtOnce = 1000;

/** Those of these tables and views for which the server lists no column. */
export async function withoutColumns(
  session: MysqlSession,
  schema: string,
  names: readonly string[],
): Promise<Set<string>> {
  const rest = new Set(names);
  for (let start = 0; start < names.length; start += namesAtOnce) {
    const some = names.slice(start, start + namesAtOnce);
    const rows = await rowsOf<{ name: string }>(
      session.query(sql.withColumns(some.length), [schema, ...some]),
    );
    for (const { name } of rows) rest.delete(name);
  }
  return rest;
}

export function grantForRoutines({ isMariadb }: MysqlSession): string {
  return isMariadb ? 'SELECT on mysql.proc' : 'SHOW_ROUTINE';
}
