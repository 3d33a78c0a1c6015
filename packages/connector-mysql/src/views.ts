import { rowsOf, type RawRow, type ViewInput } from '@quarrykit/sql-extraction';
import { grouped } from './grouped.js';
import type { MysqlSession } from './session.js';
import * as sql from './sql.js';

interface View {
  readonly name: string;
  /** Empty without the SHOW VIEW privilege. */
  readonly definition: string | null;
  readonly definer: string | null;
}

interface ListedInput {
  readonly viewSchema: string;
  readonly viewName: string;
  readonly inputSchema: string;
  readonly name: string;
}

/** MySQL goes through the inputs of every view, whichever schema is asked for, so a session asks once. */
const listed = new WeakMap<MysqlSession, Map<string, ListedInput[]>>();

type InputsOf = (view: View) => readonly ViewInput[] | undefined;

/** MySQL's catalog lists what each view reads. MariaDB's does not, so there the definitions are parsed. */
async function readInputs(session: MysqlSession, schema: string): Promise<InputsOf> {
  if (session.isMariadb) {
    const { parseInputs } = await import('./view-inputs.js');
    return ({ definition }) => (definition ? parseInputs(definition) : undefined);
  }
  if (!listed.has(session)) {
    const rows = await rowsOf<ListedInput>(session.query(sql.viewInputs));
    listed.set(
      session,
      grouped(rows, ({ viewSchema, viewName }) => `${viewSchema}\0${viewName}`),
    );
  }
  return (view) =>
    (listed.get(session)!.get(`${schema}\0${view.name}`) ?? []).map(({ inputSchema, name }) => ({
      schema: inputSchema,
      name,
    }));
}

function distinct(inputs: readonly ViewInput[]): ViewInput[] {
  const byName = grouped(inputs, ({ schema, name }) => `${schema!}\0${name}`);
  return [...byName.keys()].sort().map((key) => byName.get(key)![0]!);
}

/** What is particular to each view of a schema, by name. */
export async function readViews(
  session: MysqlSession,
  schema: string,
): Promise<Map<string, Partial<RawRow<'table'>>>> {
  const views = await rowsOf<View>(session.query(sql.views, [schema]));
  const inputsOf = await readInputs(session, schema);

  return new Map(
    views.map((view) => {
      const { name, definition, definer } = view;
      const inputs = inputsOf(view);
      const problem = definition
        ? !inputs && 'Its definition could not be parsed, so its lineage has no inputs.'
        : 'Its definition and lineage are hidden from this account; grant it SHOW VIEW.';
      const details = {
        source_owner: definer,
        view_definition: definition ? `CREATE OR REPLACE VIEW ${sql.quoted(name)} AS ${definition}` : null,
        view_inputs: inputs && distinct(inputs),
        warning: problem || null,
      };
      return [name, details];
    }),
  );
}
