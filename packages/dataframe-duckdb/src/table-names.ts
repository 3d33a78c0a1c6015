import { Session } from './session.js';

interface Node {
  readonly type?: unknown;
  readonly table_name?: string;
  readonly schema_name?: string;
  readonly cte_map?: { readonly map: readonly { readonly key: string }[] };
}

const AFTER_KEYWORD =
  /\b(?:from|join|pivot|unpivot)\s+(?:'((?:[^']|'')+)'|"((?:[^"]|"")+)"|(\w+)\b(?!\s*\())/gi;

/** The names and quoted paths that a query reads as tables, without those that its WITH defines. */
export async function tablesIn(query: string): Promise<string[]> {
  await using session = await Session.open({ threads: 1 });
  const parsed = await session.connection.runAndReadAll('SELECT json_serialize_sql($1::VARCHAR)', [query]);
  const [tables, defined] = [new Set<string>(), new Set<string>()];
  const { error } = JSON.parse(parsed.getRows()[0]![0] as string, (_, node: Node | null) => {
    if (node?.type === 'BASE_TABLE' && !node.schema_name) tables.add(node.table_name!);
    for (const { key } of node?.cte_map?.map ?? []) defined.add(key.toLowerCase());
    return node;
  }) as { error: boolean };
  // DuckDB gives no syntax tree for PIVOT.
  for (const [, path, quoted, bare] of error ? query.matchAll(AFTER_KEYWORD) : [])
    tables.add(path?.replaceAll("''", "'") ?? quoted?.replaceAll('""', '"') ?? bare!);
  return [...tables].filter((name) => !defined.has(name.toLowerCase()));
}
