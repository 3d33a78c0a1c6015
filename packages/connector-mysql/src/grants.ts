// The catalog leaves out, without a word, what an account has no privilege on. Only its grants tell whether it has.

import { grouped } from './grouped.js';

interface Grant {
  readonly isRevoke: boolean;
  /** Without those that are on single columns. */
  readonly privileges: readonly string[];
  /** Undefined for every schema. In a grant on a whole schema, it is a LIKE pattern. */
  readonly schema: string | undefined;
  readonly table: string | undefined;
  readonly grantee: string;
}

const quotedName = '`(?:[^`]|``)*`';
const privilegeList = `(?:[A-Z_, ]|\\((?:${quotedName}|[^\`)])*\\))+?`;
const statement = new RegExp(
  `^(GRANT|REVOKE) (${privilegeList}) ON (\\*|${quotedName})\\.(\\*|${quotedName}) (?:TO|FROM) (${quotedName}|\\S+)`,
);

const unquoted = (name: string): string | undefined =>
  name === '*' ? undefined : name.slice(1, -1).replaceAll('``', '`');

/** Grants of roles, proxies and single routines give nothing. */
function parse(line: string): Grant[] {
  const [, verb, list, schema, table, grantee] = statement.exec(line) ?? [];
  if (!verb) return [];
  return [
    {
      isRevoke: verb === 'REVOKE',
      privileges: list!.replace(new RegExp(quotedName, 'g'), '').split(', '),
      schema: unquoted(schema!),
      table: unquoted(table!),
      grantee: grantee!,
    },
  ];
}

function isLike(name: string, pattern: string): boolean {
  const source = pattern.replace(/\\?(.)/gsu, (part, character: string) => {
    if (part === '%' || part === '_') return part === '%' ? '.*' : '.';
    return `\\u{${character.codePointAt(0)!.toString(16)}}`;
  });
  return new RegExp(`^${source}$`, 'su').test(name);
}

const showColumns = ['SELECT', 'INSERT', 'UPDATE', 'REFERENCES'];
const showTables = [...showColumns, 'SHOW VIEW', 'TRIGGER'];
const showRoutines = ['EXECUTE', 'CREATE ROUTINE', 'ALTER ROUTINE'];

const gives = ({ privileges }: Grant, privilege: string): boolean =>
  privileges.includes(privilege) || privileges.includes('ALL PRIVILEGES');

/** What an account is certain to be shown in full, from its SHOW GRANTS, which includes its active roles. */
export class Grants {
  readonly #global: readonly Grant[];
  readonly #revokes: readonly Grant[];
  readonly #onSchemas: readonly Grant[];
  readonly #onTables: ReadonlyMap<string, readonly Grant[]>;
  readonly #isMariadb: boolean;

  constructor(lines: readonly string[], isMariadb: boolean) {
    const all = lines.flatMap(parse);
    const levels = grouped(all, ({ isRevoke, schema, table }) => {
      if (isRevoke) return 'revoke';
      return schema === undefined ? 'global' : table === undefined ? 'schema' : 'table';
    });
    this.#global = levels.get('global') ?? [];
    this.#revokes = levels.get('revoke') ?? [];
    this.#onSchemas = levels.get('schema') ?? [];
    this.#onTables = grouped(levels.get('table') ?? [], ({ schema, table }) => `${schema!}\0${table!}`);
    this.#isMariadb = isMariadb;
  }

  /** Whether every schema is listed, but for the `ignored`, which hosted servers keep from their administrators. */
  showSchemas(ignored: readonly string[]): boolean {
    if (this.#global.some((grant) => gives(grant, 'SHOW DATABASES')) && this.#revokes.length === 0)
      return true;
    return (
      showTables.some((privilege) => this.#global.some((grant) => gives(grant, privilege))) &&
      this.#revokes.every(({ schema }) => ignored.includes(schema!) || this.showTables(schema!))
    );
  }

  showTables(schema: string): boolean {
    return this.#hasAny(showTables, schema);
  }

  /** Gives a test of whether all the columns of one of the schema's tables are listed. */
  showColumns(schema: string): (table: string) => boolean {
    if (this.#hasAny(showColumns, schema)) return () => true;
    return (table) => this.#hasAnyOnTable(showColumns, schema, table);
  }

  showRoutines(schema: string): boolean {
    if (this.#hasAny(showRoutines, schema)) return true;
    if (this.#isMariadb)
      return this.#hasAny(['SELECT'], 'mysql') || this.#hasAnyOnTable(['SELECT'], 'mysql', 'proc');
    return this.#hasGlobally('SHOW_ROUTINE', schema) || this.#hasGlobally('SELECT', schema);
  }

  #hasGlobally(privilege: string, schema: string): boolean {
    return (
      this.#global.some((grant) => gives(grant, privilege)) &&
      !this.#revokes.some((revoke) => revoke.schema === schema && gives(revoke, privilege))
    );
  }

  #hasAny(privileges: readonly string[], schema: string): boolean {
    if (privileges.some((privilege) => this.#hasGlobally(privilege, schema))) return true;
    // Of one grantee's patterns that match, the server heeds just one.
    const matching = this.#onSchemas.filter((grant) => isLike(schema, grant.schema!));
    return [...grouped(matching, ({ grantee }) => grantee).values()].some((grants) =>
      grants.every((grant) => privileges.some((privilege) => gives(grant, privilege))),
    );
  }

  #hasAnyOnTable(privileges: readonly string[], schema: string, table: string): boolean {
    const grants = this.#onTables.get(`${schema}\0${table}`) ?? [];
    return grants.some((grant) => privileges.some((privilege) => gives(grant, privilege)));
  }
}
