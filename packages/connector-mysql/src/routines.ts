import { rowsOf, type RawRow } from '@quarrykit/sql-extraction';
import { grantForRoutines } from './access.js';
import { numberOf } from './errors.js';
import { grouped } from './grouped.js';
import type { MysqlSession } from './session.js';
import * as sql from './sql.js';

interface Routine {
  readonly owner: string;
  readonly name: string;
  readonly type: string;
  readonly result: string | null;
  readonly language: string;
  /** Null when the account may not read it. */
  readonly body: string | null;
  readonly comment: string;
  readonly definer: string;
}

interface Parameter {
  readonly owner: string;
  readonly routine: string;
  readonly routineType: string;
  readonly mode: string | null;
  readonly name: string;
  readonly type: string;
}

/** The routine has been dropped since it was listed, or SHOW is not granted. */
const notShown = [1044, 1142, 1305, 1370];

/** The body in the catalog has lost its escapes (`'it's'`), and the head. SHOW gives the statement as written. */
async function definitionOf(
  session: MysqlSession,
  { type, owner, name, body }: Routine,
): Promise<string | null> {
  if (body === null) return null;
  try {
    const [row = {}] = await rowsOf(session.query(sql.showRoutine(type, owner, name)));
    return (Object.values(row)[2] as string | null | undefined) ?? body;
  } catch (error) {
    if (notShown.includes(numberOf((error as Error).cause) ?? 0)) return body;
    throw error;
  }
}

function declarationOf({ mode, name, type }: Parameter): string {
  return `${mode && mode !== 'IN' ? `${mode} ` : ''}${/^\w+$/.test(name) ? name : sql.quoted(name)} ${type}`;
}

export async function* routines(
  session: MysqlSession,
  schema: string,
): AsyncGenerator<RawRow<'procedure'>[]> {
  // MariaDB compares these schema names without regard to case.
  const inSchema = async <T extends { owner: string }>(query: string): Promise<T[]> =>
    (await rowsOf<T>(session.query(query, [schema]))).filter(({ owner }) => owner === schema);
  const all = await inSchema<Routine>(sql.routines);
  if (all.length === 0) return;
  const parameters = grouped(
    await inSchema<Parameter>(sql.parameters),
    (each) => `${each.routineType} ${each.routine}`,
  );

  const rows: RawRow<'procedure'>[] = [];
  for (const routine of all) {
    const { name, type, body } = routine;
    rows.push({
      procedure_catalog: 'def',
      procedure_schema: schema,
      procedure_name: name,
      procedure_type: type,
      // Nothing is overloaded, but the body of a MariaDB package has the name of the package.
      argument_types: type === 'PACKAGE BODY' ? 'body' : null,
      arguments: (parameters.get(`${type} ${name}`) ?? []).map(declarationOf),
      data_type: routine.result,
      function_language: routine.language,
      procedure_definition: await definitionOf(session, routine),
      remarks: routine.comment || null,
      source_owner: routine.definer,
      warning:
        body === null
          ? `Its definition is hidden from this account; grant it ${grantForRoutines(session)}.`
          : null,
    });
    if (rows.length === 500) yield rows.splice(0);
  }
  yield rows;
}
