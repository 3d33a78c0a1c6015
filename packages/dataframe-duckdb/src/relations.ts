/** The things that a query can read, each as a way to get a SELECT for it in a session. */
import { randomUUID } from 'node:crypto';
import { copyFile, link } from 'node:fs/promises';
import { join } from 'node:path';
import { type DataFrame, DataframeType, type Scan, scanOf } from '@quarrykit/io-core';
import { QuarrykitError } from '@quarrykit/objectstore';
import type { Table } from 'apache-arrow';
import type { DuckDBFrame } from './frame.js';
import { loadTable, nativeFiles, parquetQuery } from './load.js';
import { Scratch } from './scratch.js';
import { literal, Session } from './session.js';

/** A frame, a reader or its scan, an Arrow table, or rows. */
export type SqlTable = DuckDBFrame | DataFrame | { scan(): Scan } | Scan | Table | readonly object[];

/** Makes data available in a session, and gives a SELECT of all of it. */
export type Relation = (session: Session) => Promise<string>;

/** Reads a scan where it is, for as long as the session lasts. */
export async function selectFrom(
  session: Session,
  table: Exclude<SqlTable, DuckDBFrame | DataFrame>,
): Promise<string> {
  const scan = scanFor(table);
  const files = await nativeFiles(session, scan);
  if (files) return parquetQuery(files.paths);
  const name = session.newName();
  await loadTable(session, 'memory', name, scan);
  return `SELECT * FROM memory.main.${name}`;
}

function scanFor(table: unknown): Scan {
  for (const type of Object.values<DataframeType>(DataframeType))
    if (type.is(table)) return scanOf(() => type.toBatches(table));
  const { scan, batches } = Object(table) as { scan?: () => Scan; batches?: unknown };
  if (typeof scan === 'function') return scan.call(table);
  if (typeof batches === 'function') return table as Scan;
  const message = 'A table of a query must be a DuckDB frame, a DataFrame, a reader, an Arrow table or rows.';
  throw new QuarrykitError('INVALID_ARGUMENT', message);
}

/** Keeps a scan's data past the life of its reader: in place if it is local Parquet, and otherwise in `scratch`. */
export async function keep(scan: Scan): Promise<{ relation: Relation; scratch?: Scratch }> {
  await using session = await Session.open({ memoryLimit: '512MB' });
  const files = await nativeFiles(session, scan);
  if (files && !files.areCopies) return { relation: () => Promise.resolve(parquetQuery(files.paths)) };
  const scratch = new Scratch();
  const pathOf = (name: string): string => join(scratch.path, name);
  try {
    if (files) {
      const kept = (): string[] => files.paths.map((_, i) => pathOf(`${i}.parquet`));
      for (const [i, path] of kept().entries())
        await link(files.paths[i]!, path).catch(() => copyFile(files.paths[i]!, path));
      return { scratch, relation: () => Promise.resolve(parquetQuery(kept())) };
    }
    await session.connection.run(`ATTACH ${literal(pathOf('frame.duckdb'))} AS kept`);
    await loadTable(session, 'kept', 'frame', scan);
    await session.connection.run('DETACH kept');
  } catch (error) {
    scratch.remove();
    throw session.explain(error);
  }
  const name = `quarrykit_${randomUUID().replaceAll('-', '')}`;
  const relation: Relation = async ({ connection }) => {
    await connection.run(`ATTACH IF NOT EXISTS ${literal(pathOf('frame.duckdb'))} AS ${name} (READ_ONLY)`);
    return `SELECT * FROM ${name}.frame`;
  };
  return { scratch, relation };
}
