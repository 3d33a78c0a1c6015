// The catalog leaves out, without a word, what an account has no privilege on. These find out what is missing.

import { rowsOf, type CheckResult } from '@quarrykit/sql-extraction';
import type { MysqlSession } from './session.js';
import * as sql from './sql.js';

const namesAtOnce = 1000;

async function grantsOf(session: MysqlSession): Promise<string[]> {
  return (await rowsOf(session.query(sql.grants))).map((row) => String(Object.values(row)[0]));
}

/** True only when it is certain. A grant by pattern, or any partial revoke, counts as no. */
export async function maySelectAll(session: MysqlSession, schema: string): Promise<boolean> {
  const grants = await grantsOf(session);
  const objects = grants.map(
    (grant) => /^GRANT (?:ALL PRIVILEGES|SELECT)[A-Z_, ]* ON (.*?\.\*) TO /.exec(grant)?.[1],
  );
  return (
    objects.some(
      (object) => object === '*.*' || object?.replace(/\\([_%])/g, '$1') === `${sql.quoted(schema)}.*`,
    ) && !grants.some((grant) => grant.startsWith('REVOKE'))
  );
}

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

const showsRoutines =
  /^GRANT [^`]*(ALL PRIVILEGES|EXECUTE|ROUTINE)|^GRANT [^`]*SELECT[^`]* ON (\*\.\*|`mysql`\.(\*|`proc`))/;

export async function checkRoutineAccess(session: MysqlSession): Promise<CheckResult> {
  if ((await grantsOf(session)).some((grant) => showsRoutines.test(grant)))
    return { success: true, message: 'The account can see routines.' };
  const warning = `Procedures and functions are hidden from this account; grant it ${grantForRoutines(session)}.`;
  return { success: true, message: 'The account cannot see routines.', warning };
}
