import { rowsOf, type CheckResult, type RawRow } from '@quarrykit/sql-extraction';
import { grantForRoutines } from './access.js';
import type { MysqlSession } from './session.js';
import * as sql from './sql.js';

const systemSchemas = ['information_schema', 'mysql', 'performance_schema', 'sys'];

export function database({ grants }: MysqlSession): RawRow<'database'>[] {
  return [{ database_name: 'def', may_hide_schemas: !grants.showSchemas(systemSchemas) }];
}

/** The server's databases. One of the system's counts only when the URL names it. */
export async function schemas(session: MysqlSession): Promise<RawRow<'schema'>[]> {
  const { grants, home } = session;
  const rows = await rowsOf<{ SCHEMA_NAME: string; SCHEMA_COMMENT?: string }>(session.query(sql.schemas));
  return rows
    .filter(({ SCHEMA_NAME: name }) => name === home || !systemSchemas.includes(name))
    .map(({ SCHEMA_NAME: name, SCHEMA_COMMENT: comment }) => ({
      catalog_name: 'def',
      schema_name: name,
      remarks: comment || null,
      may_hide_tables: !grants.showTables(name),
      may_hide_routines: !grants.showRoutines(name),
    }));
}

/** Warns of the URL's database, or with none, of any that the account is shown only a part of. */
export async function checkAccess(session: MysqlSession): Promise<CheckResult> {
  const rows = (await schemas(session)).filter(
    ({ schema_name }) => (session.home ?? schema_name) === schema_name,
  );
  const warn = (what: string, flag: keyof RawRow<'schema'>, grant: string): string[] => {
    const [first, ...others] = rows.filter((row) => row[flag]);
    const where = `${first?.schema_name}${others.length > 0 ? ` and ${others.length} more` : ''}`;
    return first
      ? [
          `${what} in ${where} may be hidden from this account, so none is reported as removed; grant it ${grant}.`,
        ]
      : [];
  };
  const warning = [
    ...warn('Tables', 'may_hide_tables', 'SELECT on the whole database'),
    ...warn('Routines', 'may_hide_routines', grantForRoutines(session)),
  ].join(' ');
  return warning
    ? { success: true, message: 'The account may be shown only a part of the catalog.', warning }
    : { success: true, message: 'The account is shown every table and routine.' };
}
