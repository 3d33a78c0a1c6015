import { Session } from './session.js';

interface Node {
  readonly type?: unknown;
  readonly table_name?: string;
  readonly schema_name?: string;
  readonly cte_name?: string;
  readonly cte_map?: { readonly map: readonly { readonly key: string; readonly value: unknown }[] };
}

const AFTER_KEYWORD =
  /\b(?:from|join|pivot|unpivot)\s+(?:'((?:[^']|'')+)'|"((?:[^"]|"")+)"|(\w+)\b(?!\s*\())/gi;

/** A name that WITH defines hides a table only after its definition, or within it if that is recursive. */
function* tablesBelow(tree: unknown, outer: readonly string[]): Generator<string> {
  if (typeof tree !== 'object' || tree === null) return;
  const { cte_map: definitions, ...node } = tree as Node;
  const defined = node.type === 'RECURSIVE_CTE_NODE' ? [...outer, node.cte_name!] : [...outer];
  for (const { key, value } of definitions?.map ?? []) {
    yield* tablesBelow(value, defined);
    defined.push(key);
  }
  const isDefined = (name: string): boolean => defined.some((it) => it.toLowerCase() === name.toLowerCase());
  if (node.type === 'BASE_TABLE' && !node.schema_name && !isDefined(node.table_name!)) yield node.table_name!;
  for (const part of Object.values(node)) yield* tablesBelow(part, defined);
}

/** The names and quoted paths that a query reads as tables, without those that its WITH defines. */
export async function tablesIn(query: string): Promise<string[]> {
  await using session = await Session.open({ threads: 1 });
  const parsed = await session.connection.runAndReadAll('SELECT json_serialize_sql($1::VARCHAR)', [query]);
  const tree = JSON.parse(parsed.getRows()[0]![0] as string) as { error: boolean };
  const tables = new Set(tablesBelow(tree, []));
  // DuckDB gives no syntax tree for PIVOT.
  for (const [, path, quoted, bare] of tree.error ? query.matchAll(AFTER_KEYWORD) : [])
    tables.add(path?.replaceAll("''", "'") ?? quoted?.replaceAll('""', '"') ?? bare!);
  return [...tables];
}
