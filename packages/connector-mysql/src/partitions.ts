import { rowsOf, type RawRow } from '@quarrykit/sql-extraction';
import { grouped } from './grouped.js';
import type { MysqlSession } from './session.js';
import * as sql from './sql.js';

export interface Partition {
  readonly owner: string;
  readonly name: string;
  readonly method: string;
  readonly expression: string | null;
  readonly bound: string | null;
  readonly comment: string | null;
  readonly subpartition: string | null;
}

/** A row for each partition or subpartition, by table. */
export async function readPartitions(
  session: MysqlSession,
  schema: string,
): Promise<Map<string, Partition[]>> {
  return grouped(await rowsOf<Partition>(session.query(sql.partitions, [schema])), ({ owner }) => owner);
}

/** The columns in an expression such as ``year(`at`)``. Tables from older servers have them unquoted. */
function columnsIn(expression: string): string[] {
  const names = [...expression.matchAll(/`((?:[^`]|``)+)`|\b([a-z_][\w$]*)\b(?!\s*\()/gi)];
  const quoted = names.flatMap(([, name]) => name?.replaceAll('``', '`') ?? []);
  return [...new Set(quoted.length > 0 ? quoted : names.map(([name]) => name))];
}

/** A partition is no table here: its name means something only inside its table, which lists them all. */
export function partitioningOf(
  rows: readonly Partition[],
  primaryKey: readonly string[] | null | undefined,
): Partial<RawRow<'table'>> {
  const { method, expression } = rows[0]!;
  const partitions = [...grouped(rows, ({ name }) => name)].map(([name, parts]) => {
    const { bound, comment, subpartition } = parts[0]!;
    return {
      name,
      bound: bound ?? undefined,
      description: comment || undefined,
      subpartitions: subpartition ? parts.map((part) => part.subpartition) : undefined,
    };
  });
  return {
    table_type: 'PARTITIONED TABLE',
    partition_strategy: method,
    partition_count: partitions.length,
    // `partition by key ()` means the primary key.
    partition_key: expression ? columnsIn(expression) : method.endsWith('KEY') ? primaryKey : null,
    partitions: JSON.stringify(partitions),
  };
}
