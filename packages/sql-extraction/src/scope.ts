import { messageOf, QuarrykitError } from '@quarrykit/objectstore';
import type { Address } from './connector/connector.js';

/**
 * Database patterns, each with its schema patterns, as an object or its JSON. `[]` and `"*"` mean every schema.
 * Patterns are JavaScript regular expressions that must match the whole name.
 */
export type NameFilter = string | Readonly<Record<string, string | readonly string[] | object>>;

export interface Metadata {
  readonly 'include-filter'?: NameFilter;
  /** Wins over the include filter. */
  readonly 'exclude-filter'?: NameFilter;
  /** Tables and views to leave out. It must match the whole name, unless it has its own `^` or `$`. */
  readonly 'temp-table-regex'?: string;
}

/** What a run covers. */
export interface Scope {
  /** Takes a database, a database and schema, or those and a table. */
  has(...place: readonly string[]): boolean;
  readonly hasIncludeFilter: boolean;
  /** If not, a table is in scope whenever its schema is. */
  readonly hasTableFilter: boolean;
  /** The patterns of the include filter that match none of these schemas, listed by database. */
  unmatched(existing: ReadonlyMap<string, readonly string[] | undefined>): string[];
}

interface Pattern {
  readonly text: string;
  readonly regex: RegExp;
}

interface Rule {
  readonly database: Pattern;
  /** Empty for every schema. */
  readonly schemas: readonly Pattern[];
}

function invalid(setting: string, problem: string, cause?: unknown): QuarrykitError {
  return new QuarrykitError('INVALID_FILTER', `The ${setting} ${problem}.`, { cause });
}

function compile(setting: string, text: string, whole = true): Pattern {
  if (/\[:[a-z]+:\]/.test(text)) {
    throw invalid(setting, `has a POSIX class in "${text}"; write a range such as [0-9] in its place`);
  }
  try {
    // Compiled alone first, so that a text such as `a)|(b` cannot slip out of the anchors.
    const regex = new RegExp(text, 's');
    return { text, regex: whole ? new RegExp(`^(?:${text})$`, 's') : regex };
  } catch (error) {
    const reason = messageOf(error).split(': ').at(-1)!.toLowerCase();
    const hint = text.startsWith('*') ? '; for any text, write .* in place of *' : '';
    throw invalid(setting, `has "${text}", which is not a regular expression (${reason})${hint}`, error);
  }
}

function parseRules(setting: string, filter: NameFilter | undefined): Rule[] {
  const example = '{"shop": ["public"]}';
  let parsed: unknown = filter ?? {};
  try {
    if (typeof filter === 'string') parsed = JSON.parse(filter.trim() || '{}');
  } catch (error) {
    throw invalid(setting, `is not valid JSON; it should look like ${example}`, error);
  }
  if (typeof parsed !== 'object' || parsed === null || Array.isArray(parsed)) {
    throw invalid(setting, `must be an object of databases and their schemas, like ${example}`);
  }
  return Object.entries(parsed).map(([database, value]: [string, unknown]) => {
    const isTree = typeof value === 'object' && value !== null && !Array.isArray(value);
    const schemas: unknown[] = isTree ? Object.keys(value) : [value].flat();
    if (!schemas.every((schema) => typeof schema === 'string')) {
      throw invalid(setting, `must give "${database}" a list of schemas, like ${example}`);
    }
    if (
      isTree &&
      Object.values(value).some((tables) => Object.keys((tables as object | null) ?? {}).length > 0)
    ) {
      throw invalid(setting, `names tables under "${database}", but it selects only databases and schemas`);
    }
    return {
      database: compile(setting, database),
      schemas: schemas.includes('*') ? [] : schemas.map((schema) => compile(setting, schema)),
    };
  });
}

function covers(rule: Rule, database: string, schema: string | undefined): boolean {
  if (!rule.database.regex.test(database)) return false;
  return (
    rule.schemas.length === 0 ||
    (schema !== undefined && rule.schemas.some(({ regex }) => regex.test(schema)))
  );
}

/** Reads the filters, or fails with `INVALID_FILTER`. With no include filter, the URL's `home` is the scope. */
export function scopeOf(metadata: Metadata, home: Omit<Address, 'server'> = {}): Scope {
  const include = parseRules('include filter', metadata['include-filter']);
  const exclude = parseRules('exclude filter', metadata['exclude-filter']);
  const temp = metadata['temp-table-regex'];
  const tempTables = temp ? compile('temp table regex', temp, !/^\^|(?<!\\)\$$/.test(temp)).regex : undefined;

  const isIncluded = (database: string, schema: string | undefined): boolean => {
    if (include.length === 0) {
      return (
        (home.database ?? database) === database &&
        (schema === undefined || (home.schema ?? schema) === schema)
      );
    }
    return include.some((rule) =>
      schema === undefined ? rule.database.regex.test(database) : covers(rule, database, schema),
    );
  };

  return {
    hasIncludeFilter: include.length > 0,
    hasTableFilter: tempTables !== undefined,
    has: (database = '', schema?: string, table?: string) =>
      isIncluded(database, schema) &&
      !exclude.some((rule) => covers(rule, database, schema)) &&
      !(table !== undefined && tempTables?.test(table)),
    unmatched: (existing) =>
      include.flatMap(({ database, schemas }) => {
        const matched = [...existing].filter(([name]) => database.regex.test(name)).map(([, names]) => names);
        if (matched.length === 0) return [database.text];
        return schemas
          .filter(({ regex }) => !matched.some((names) => names?.some((name) => regex.test(name)) ?? true))
          .map(({ text }) => `${database.text}.${text}`);
      }),
  };
}
