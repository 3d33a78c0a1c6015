import { init, MySqlDialect, Parser } from '@guanmingchiu/sqlparser-ts';
import type { ViewInput } from '@quarrykit/sql-extraction';

await init();
// MariaDB nests each join, up to 61 of them, in parentheses of its own.
const parser = new Parser(new MySqlDialect()).withRecursionLimit(256);

const token = /`(?:[^`]|``)*`|'(?:[^'\\]|''|\\.)*'|\w+\(?|[^]/gs;
// Spellings that the parser lacks.
const operators = new Map([
  ['MOD', '%'],
  ['!', ' not '],
]);
const locking = /(`(?:[^`]|``)*`|'(?:[^'\\]|''|\\.)*')| lock in share mode/gs;
const compoundUnit = /^(year|day|hour|minute|second)_(month|hour|minute|second|microsecond)$/;

/**
 * Replaces each call with one that has only its subqueries, as nothing else in it reads a table. Most of the syntax
 * that is MariaDB's own, such as `cast(a as char charset latin1)`, is inside calls.
 */
function withoutCalls(definition: string): string {
  const output: string[] = [];
  const open: { start: number; queries: string[] }[] = [];
  for (const [text] of definition.replace(locking, '$1').matchAll(token)) {
    output.push(operators.get(text) ?? text.replace(compoundUnit, '$1'));
    if (text.endsWith('(')) open.push({ start: output.length - 1, queries: [] });
    const group = text === ')' ? open.pop() : undefined;
    if (!group) continue;
    const [opening, first] = [output[group.start], output[group.start + 1]];
    if (first === 'select' || first === 'with') {
      open.at(-1)?.queries.push(`(${output.slice(group.start + 1).join('')}`);
      continue;
    }
    open.at(-1)?.queries.push(...group.queries);
    if (opening === '(' && first !== 'match') continue;
    const call = `f(${['x', ...group.queries].join()})`;
    output.splice(group.start, Infinity, opening === 'on(' ? `on(${call})` : ` ${call}`);
  }
  return output.join('');
}

interface TableFactor {
  readonly Table?: { readonly name?: readonly { readonly Identifier: { readonly value: string } }[] };
}

function* tablesIn(node: unknown): Generator<ViewInput> {
  if (typeof node !== 'object' || node === null) return;
  // The server writes every table with its schema. A bare name is that of a common table expression.
  const [schema, name] = (node as TableFactor).Table?.name ?? [];
  if (schema && name) yield { schema: schema.Identifier.value, name: name.Identifier.value };
  for (const child of Object.values(node)) yield* tablesIn(child);
}

/** What a view reads, from its query as MariaDB writes it. Undefined when that cannot be parsed. */
export function parseInputs(definition: string): ViewInput[] | undefined {
  try {
    return [...tablesIn(parser.parse(withoutCalls(definition)))];
  } catch {
    return undefined;
  }
}
