import { isUtf8 } from 'node:buffer';
import type { RawRow } from '@quarrykit/sql-extraction';
import type { MysqlSession } from './session.js';
import * as sql from './sql.js';

interface Column {
  readonly owner: string;
  readonly name: string;
  readonly position: number;
  readonly type: string;
  readonly isNullable: number;
  readonly initial: string | null;
  readonly length: number | null;
  readonly digits: number | null;
  readonly scale: number | null;
  readonly extra: string | null;
  readonly expression: string | null;
  readonly comment: string;
}

const escapes: Record<string, string> = { 0: '\0', n: '\n', r: '\r', Z: '\x1a' };

function unescaped(text: string): string {
  return text.replace(/\\(.)|''/gs, (_, character?: string) =>
    character ? (escapes[character] ?? character) : "'",
  );
}

/** MariaDB gives a default as SQL: text is quoted, and the word NULL means that there is none. */
function mariadbDefault({ initial }: Column): string | null {
  if (initial === null || initial === 'NULL') return null;
  return /^'(?:[^'\\]|''|\\.)*'$/s.test(initial) ? unescaped(initial.slice(1, -1)) : initial;
}

/** MySQL escapes an expression's quotes and backslashes once more, and takes each of its bytes for a character. */
function mysqlExpression(text: string): string {
  const bytes = Buffer.from(text, 'latin1');
  return unescaped(bytes.toString('latin1') === text && isUtf8(bytes) ? bytes.toString() : text);
}

function mysqlDefault({ initial, extra }: Column): string | null {
  return initial && extra?.includes('DEFAULT_GENERATED') ? mysqlExpression(initial) : initial;
}

const byPosition = (a: Column, b: Column): number => a.position - b.position;

/** Puts each table's columns in order. A group's last table waits for the next group, which may have more of it. */
async function* inOrder(groups: AsyncIterable<Column[]>): AsyncGenerator<Column[]> {
  const table: Column[] = [];
  for await (const group of groups) {
    const ready: Column[] = [];
    for (const column of group) {
      if (column.owner !== table[0]?.owner) ready.push(...table.splice(0).sort(byPosition));
      table.push(column);
    }
    yield ready;
  }
  yield table.sort(byPosition);
}

export async function* columns(session: MysqlSession, schema: string): AsyncGenerator<RawRow<'column'>[]> {
  const { isMariadb } = session;
  const defaultOf = isMariadb ? mariadbDefault : mysqlDefault;
  for await (const group of inOrder(session.query<Column>(sql.columns, [schema]))) {
    yield group.map((column) => {
      const { expression } = column;
      const extra = column.extra ?? '';
      const isGenerated = Boolean(expression);
      return {
        table_catalog: 'def',
        table_schema: schema,
        table_name: column.owner,
        column_name: column.name,
        ordinal_position: column.position,
        data_type: column.type,
        is_nullable: column.isNullable === 1,
        column_default: defaultOf(column),
        max_length: column.length,
        numeric_precision: column.digits,
        numeric_scale: column.scale,
        is_auto_increment: extra.includes('auto_increment'),
        is_generated: isGenerated,
        generation_expression: expression && !isMariadb ? mysqlExpression(expression) : expression || null,
        extra_info: extra || null,
        remarks: column.comment || null,
      };
    });
  }
}
