import { batchFromColumns } from '@quarrykit/io-core';
import { Bool, Int32, Utf8, type DataType, type RecordBatch } from 'apache-arrow';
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

const [text, flag] = [new Utf8(), new Bool()];

function batchOf(
  found: readonly Column[],
  fields: Record<string, [type: DataType, valueOf: (column: Column) => unknown]>,
): RecordBatch {
  const entries = Object.entries(fields);
  const values = new Map(entries.map(([name, [, valueOf]]) => [name, found.map(valueOf)]));
  return batchFromColumns(
    values,
    found.length,
    Object.fromEntries(entries.map(([name, [type]]) => [name, type])),
  );
}

export async function* columns(session: SqliteSession): AsyncGenerator<RecordBatch> {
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

    yield batchOf(found, {
      table_catalog: [text, () => session.fileName],
      table_schema: [text, () => 'main'],
      table_name: [text, ({ id }) => relations.get(id)!.name],
      column_name: [text, ({ name }) => name],
      ordinal_position: [new Int32(), ({ position }) => position],
      data_type: [text, ({ type }) => (type === '' ? null : type)],
      is_nullable: [flag, ({ isRequired, isRowId }) => !isRequired && !isRowId],
      column_default: [text, (column) => column.default],
      is_auto_increment: [flag, ({ isRowId }) => Boolean(isRowId)],
      is_generated: [flag, ({ generatedBy }) => Boolean(generatedBy)],
      generation_expression: [text, ({ id, name }) => expressions.get(id)?.get(name)],
    });
  }
}
