import { hasCode, messageOf } from '@quarrykit/objectstore';
import type { Fault } from './reader-process.js';
import type { SqliteSession } from './session.js';
import * as sql from './sql.js';

/** A table or view. */
export interface Relation {
  readonly id: number;
  readonly name: string;
  readonly type: 'TABLE' | 'VIRTUAL TABLE' | 'VIEW';
}

export interface Page<T> {
  readonly relations: ReadonlyMap<number, Relation>;
  readonly rows: readonly T[];
  /** Why SQLite could not describe a relation, by its id. */
  readonly faults: ReadonlyMap<number, string>;
}

const pageSize = 500;

export function listRelations(session: SqliteSession): Promise<Relation[]> {
  return session.query<Relation>(sql.relations);
}

/** The whole `CREATE` statements in a range of relations, where they say more than the pragmas do. */
export async function statementsOf(
  session: SqliteSession,
  first: number,
  last: number,
): Promise<Map<number, string>> {
  const rows = await session.query<{ id: number; sql: string }>(sql.statements, [first, last]);
  return new Map(rows.map((row) => [row.id, row.sql]));
}

/** One broken view, or virtual table of an unknown module, fails a whole query. Halving the range finds it. */
async function describe<T>(
  session: SqliteSession,
  query: string,
  range: readonly Relation[],
  faults: Map<number, string>,
): Promise<T[]> {
  try {
    return await session.query<T>(query, [range[0]!.id, range.at(-1)!.id]);
  } catch (error) {
    const { cause } = error as { cause?: Fault };
    if (!hasCode(cause, 'SQLITE_ERROR', 'SQLITE_ERROR_MISSING_COLLSEQ', 'SQLITE_CORRUPT_VTAB')) throw error;
    if (range.length === 1) {
      faults.set(range[0]!.id, cause?.message ?? messageOf(error));
      return [];
    }
    const half = range.length >> 1;
    const first = await describe<T>(session, query, range.slice(0, half), faults);
    return first.concat(await describe<T>(session, query, range.slice(half), faults));
  }
}

/** Runs a query over the relations, a page at a time. SQLite works on the next page while this one is used. */
export async function* pagesOf<T>(
  session: SqliteSession,
  query: string,
  all: readonly Relation[],
): AsyncGenerator<Page<T>> {
  const read = async (start: number): Promise<Page<T> | undefined> => {
    const range = all.slice(start, start + pageSize);
    if (range.length === 0) return undefined;
    const faults = new Map<number, string>();
    const rows = await describe<T>(session, query, range, faults);
    return { relations: new Map(range.map((relation) => [relation.id, relation])), rows, faults };
  };
  let page = await read(0);
  for (let start = pageSize; page; start += pageSize) {
    const next = read(start);
    // Nobody awaits it if the consumer stops early.
    next.catch(() => undefined);
    yield page;
    page = await next;
  }
}
