// What only the text of a CREATE statement tells. Each function gives undefined for text that it cannot read.

import { parseStmt, traverse, type QualifiedName, type Select, type Span, type Stmt } from 'sqlite3-parser';
import { foldCase } from './names.js';

function parse<T extends Stmt['type']>(sql: string, type: T): Extract<Stmt, { type: T }> | undefined {
  const result = parseStmt(sql, { allowTrailing: true });
  return result.status === 'ok' && result.root.type === type
    ? (result.root as Extract<Stmt, { type: T }>)
    : undefined;
}

const textOf = (sql: string, { offset, length }: Span): string => sql.slice(offset, offset + length);

export interface Input {
  /** As the view spells it. */
  readonly name: string;
  /** It is given arguments, so it is a virtual table or else a function such as `json_each`. */
  readonly isCall: boolean;
}

export function viewInputs(sql: string): Input[] | undefined {
  const view = parse(sql, 'CreateViewStmt');
  if (!view) return undefined;
  const inputs: Input[] = [];
  const enclosing: Select[] = [];
  const read = ({ dbName, objName: { text } }: QualifiedName, isCall = false): void => {
    const isCommonTable = enclosing.some((select) =>
      select.with?.ctes.some(({ tblName }) => foldCase(tblName.text) === foldCase(text)),
    );
    if (dbName || !isCommonTable) inputs.push({ name: text, isCall });
  };
  traverse(view.select, {
    enter(node) {
      if (node.type === 'Select') enclosing.push(node);
      if (node.type === 'TableSelectTable') read(node.tblName);
      if (node.type === 'TableCallSelectTable') read(node.tblName, true);
      if (node.type === 'InTableExpr') read(node.rhs, Boolean(node.args));
    },
    leave(node) {
      if (node.type === 'Select') enclosing.pop();
    },
  });
  return inputs;
}

/** The names of a view's columns, unless a `*` hides them. */
export function viewColumns(sql: string): string[] | undefined {
  const view = parse(sql, 'CreateViewStmt');
  if (view?.columns) return view.columns.map(({ colName }) => colName.text);
  const select = view?.select.select;
  if (select?.type !== 'SelectFrom') return undefined;
  const names = select.columns.map((column) => {
    if (column.type !== 'ExprResultColumn') return undefined;
    const { alias, expr } = column;
    if (alias) return alias.name.text;
    if (expr.type === 'Id') return expr.name;
    return expr.type === 'QualifiedExpr' ? expr.column.text : textOf(sql, expr.span);
  });
  if (!names.every((name) => name !== undefined)) return undefined;
  // As SQLite does, a name that comes again gets a number.
  const taken = new Set<string>();
  return names.map((name) => {
    let unique = name;
    for (let number = 1; taken.has(foldCase(unique)); number++) unique = `${name}:${number}`;
    taken.add(foldCase(unique));
    return unique;
  });
}

export interface TableDetails {
  /** The expressions of generated columns, by name. */
  readonly expressions: ReadonlyMap<string, string>;
  /** For each foreign key, in the order declared. */
  readonly keyNames: readonly (string | undefined)[];
}

export function tableDetails(sql: string): TableDetails | undefined {
  const body = parse(sql, 'CreateTableStmt')?.body;
  if (body?.type !== 'ColumnsAndConstraintsCreateTableBody') return undefined;
  const expressions = new Map<string, string>();
  const keyNames = [];
  for (const { colName, constraints } of body.columns) {
    for (const { name, constraint } of constraints) {
      if (constraint.type === 'ForeignKeyColumnConstraint') keyNames.push(name?.text);
      if (constraint.type === 'GeneratedColumnConstraint')
        expressions.set(colName.text, textOf(sql, constraint.expr.span));
    }
  }
  for (const { name, constraint } of body.constraints ?? []) {
    if (constraint.type === 'ForeignKeyTableConstraint') keyNames.push(name?.text);
  }
  return { expressions, keyNames };
}
