import { rowsOf, type RawRow } from '@quarrykit/sql-extraction';
import { grouped } from './grouped.js';
import type { MysqlSession } from './session.js';
import * as sql from './sql.js';

interface KeyColumn {
  readonly owner: string;
  readonly name: string;
  readonly position: number;
  /** Null where an index has an expression. */
  readonly columnName: string | null;
}

interface ForeignKeyColumn extends KeyColumn {
  readonly targetSchema: string;
  readonly targetTable: string;
  readonly targetColumn: string;
}

export type Keys = Pick<RawRow<'table'>, 'primary_key' | 'unique_keys' | 'foreign_keys'>;

/** A table's keys in the order of their names, each with its columns in order. */
function keysIn<T extends KeyColumn>(columns: readonly T[] = []): [name: string, columns: T[]][] {
  const inOrder = columns.toSorted((a, b) => a.position - b.position);
  return [...grouped(inOrder, ({ name }) => name)].sort(([a], [b]) => (a < b ? -1 : 1));
}

const namesOf = (columns: readonly KeyColumn[]): string[] => columns.map(({ columnName }) => columnName!);

/** Reads the keys of a schema, and gives a function from a table's name to its own. */
export async function readKeys(session: MysqlSession, schema: string): Promise<(table: string) => Keys> {
  const byTable = async <T extends KeyColumn>(query: string): Promise<Map<string, T[]>> =>
    grouped(await rowsOf<T>(session.query(query, [schema])), ({ owner }) => owner);
  const unique = await byTable(sql.uniqueIndexes);
  const foreign = await byTable<ForeignKeyColumn>(sql.foreignKeys);

  // A key that was made before its target keeps the case in which it spelt the target's columns.
  const targetOf = ({ targetSchema, targetTable, targetColumn }: ForeignKeyColumn): string =>
    (targetSchema === schema ? unique.get(targetTable) : undefined)?.find(
      ({ columnName }) => columnName?.toLowerCase() === targetColumn.toLowerCase(),
    )?.columnName ?? targetColumn;

  return (table) => {
    const indexes = keysIn(unique.get(table)).filter(([, columns]) =>
      columns.every(({ columnName }) => columnName),
    );
    const primary = indexes.find(([name]) => name === 'PRIMARY');
    const uniqueKeys = indexes.filter((index) => index !== primary).map(([, columns]) => namesOf(columns));
    const foreignKeys = keysIn(foreign.get(table)).map(([name, columns]) => ({
      name,
      columns: namesOf(columns),
      target_schema: columns[0]!.targetSchema,
      target_table: columns[0]!.targetTable,
      target_columns: columns.map(targetOf),
    }));
    return {
      primary_key: primary ? namesOf(primary[1]) : null,
      unique_keys: uniqueKeys.length > 0 ? uniqueKeys : null,
      foreign_keys: foreignKeys.length > 0 ? foreignKeys : null,
    };
  };
}
