import type { RawRow } from '@quarrykit/sql-extraction';
import { listRelations, pagesOf, statementsOf } from './relations.js';
import type { SqliteSession } from './session.js';
import * as sql from './sql.js';

interface Column {
  readonly id: number;
  readonly position: number;
  readonly name: string;
  readonly type?: string;
  readonly isRequired?: number;
  readonly default?: string | null;
  /** The table's statement, if the column is generated. */
  readonly generatedBy?: string | null;
  readonly isRowId?: number | null;
}

/**
 * A view that calls a function of its own application, or has "text" in double quotes, works there but not here.
 * Its statement still names its columns. One that has lost a table works nowhere, and has none.
 */
export async function columnsInStatement(statement: string | undefined, fault: string): Promise<string[]> {
  if (!statement || fault.startsWith('no such table')) return [];
  return (await import('./statements.js')).viewColumns(statement) ?? [];
}

export async function* columns(session: SqliteSession): AsyncGenerator<RawRow<'column'>[]> {
  for await (const { relations, rows, faults } of pagesOf<Column>(
    session,
    sql.columns,
    await listRelations(session),
  )) {
    const found = [...rows];
    for (const [id, fault] of faults) {
      const names = await columnsInStatement((await statementsOf(session, id, id)).get(id), fault);
      found.push(...names.map((name, index) => ({ id, name, position: index + 1 })));
    }
    const expressions = new Map<number, ReadonlyMap<string, string> | undefined>();
    for (const { id, generatedBy } of rows) {
      if (!generatedBy || expressions.has(id)) continue;
      expressions.set(id, (await import('./statements.js')).tableDetails(generatedBy)?.expressions);
    }

    yield found.map((column) => {
      const { id, name, type = '' } = column;
      return {
        table_catalog: session.fileName,
        table_schema: 'main',
        table_name: relations.get(id)!.name,
        column_name: name,
        ordinal_position: column.position,
        data_type: type || null,
        is_nullable: !column.isRequired && !column.isRowId,
        column_default: column.default ?? null,
        is_auto_increment: Boolean(column.isRowId),
        is_generated: Boolean(column.generatedBy),
        generation_expression: expressions.get(id)?.get(name) ?? null,
      };
    });
  }
}
