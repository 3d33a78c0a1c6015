import type { ForeignKey, RawRow, ViewInput } from '@quarrykit/sql-extraction';
import { columnsInStatement } from './columns.js';
import { foldCase } from './names.js';
import { listRelations, pagesOf, statementsOf } from './relations.js';
import type { SqliteSession } from './session.js';
import * as sql from './sql.js';

type TableRow = RawRow<'table'>;

/** Each but the id is a JSON list. */
interface Keys {
  readonly id: number;
  readonly primary_key: string | null;
  readonly unique_keys: string;
  readonly foreign_keys: string;
}

/** Gives a table's name as it was declared, or undefined when there is no such table. */
type Resolve = (spelling: string) => string | undefined;

function listIn<T>(json: string | null | undefined): T[] | null {
  return !json || json === '[]' ? null : (JSON.parse(json) as T[]);
}

/** Gives keys their own names, which only the statement has, and those of their targets as declared. */
async function named(
  keys: readonly ForeignKey[],
  statement: string | undefined,
  resolve: Resolve,
): Promise<ForeignKey[]> {
  const details = statement ? (await import('./statements.js')).tableDetails(statement) : undefined;
  return keys.map(({ columns, target_table, target_columns }, index) => ({
    name: details?.keyNames[index],
    columns,
    target_table: resolve(target_table) ?? target_table,
    target_columns,
  }));
}

async function inputsOf(statement: string, resolve: Resolve): Promise<ViewInput[] | undefined> {
  const inputs = (await import('./statements.js')).viewInputs(statement);
  const names = inputs?.flatMap(({ name, isCall }) => resolve(name) ?? (isCall ? [] : name));
  return names && [...new Set(names)].sort().map((name) => ({ name }));
}

async function warningFor(fault: string, statement: string | undefined): Promise<string> {
  const names = await columnsInStatement(statement, fault);
  const loss = names.length > 0 ? 'its columns have no types' : 'its columns are left out';
  return `SQLite cannot describe it (${fault}), so ${loss}.`;
}

/** Estimates, which are there once ANALYZE has run. */
async function rowCounts(session: SqliteSession): Promise<Map<string, number>> {
  if ((await session.query(sql.hasStatistics)).length === 0) return new Map();
  const rows = await session.query<{ name: string; count: number }>(sql.rowCounts);
  return new Map(rows.map(({ name, count }) => [name, count]));
}

export async function tableNames(session: SqliteSession): Promise<Partial<TableRow>[]> {
  const relations = await listRelations(session);
  return relations.map(({ name }) => ({
    table_catalog: session.fileName,
    table_schema: 'main',
    table_name: name,
  }));
}

export async function* tables(session: SqliteSession): AsyncGenerator<TableRow[]> {
  const all = await listRelations(session);
  const declared = new Map(all.map(({ name }) => [foldCase(name), name]));
  const resolve: Resolve = (spelling) => declared.get(foldCase(spelling));
  const counts = await rowCounts(session);

  for await (const { relations, rows, faults } of pagesOf<Keys>(session, sql.keys, all)) {
    const ids = [...relations.keys()];
    const statements = await statementsOf(session, ids[0]!, ids.at(-1)!);
    const keysById = new Map(rows.map((keys) => [keys.id, keys]));
    const page: TableRow[] = [];
    for (const { id, name, type } of relations.values()) {
      const [keys, statement, fault] = [keysById.get(id), statements.get(id), faults.get(id)];
      const inputs = type === 'VIEW' ? await inputsOf(statement!, resolve) : null;
      const foreignKeys = listIn<ForeignKey>(keys?.foreign_keys);
      const isUnparsed = keys?.primary_key === null;
      const warnings = [
        isUnparsed && 'Its statement is damaged or needs a later SQLite, so its columns are left out.',
        fault &&
          (type === 'TABLE' ? `Its keys cannot be read (${fault}).` : await warningFor(fault, statement)),
        inputs === undefined && 'Its definition could not be parsed, so its lineage has no inputs.',
      ];
      page.push({
        table_catalog: session.fileName,
        table_schema: 'main',
        table_name: name,
        table_type: type,
        row_count: counts.get(name),
        has_columns: !fault && !isUnparsed,
        view_definition: type === 'TABLE' ? null : statement,
        view_inputs: inputs,
        primary_key: listIn<string>(keys?.primary_key),
        unique_keys: listIn<string[]>(keys?.unique_keys),
        foreign_keys: foreignKeys && (await named(foreignKeys, statement, resolve)),
        warning: warnings.filter(Boolean).join(' ') || null,
      });
    }
    yield page;
  }
}
