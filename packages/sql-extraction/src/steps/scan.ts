import { isQuarrykitError, type QuarrykitError } from '@quarrykit/objectstore';
import type { RecordBatch } from 'apache-arrow';
import type { Query } from '../connector/connector.js';
import { openSource, type OpenSource, type Source } from '../connector/source.js';
import { rawColumns, type Kind } from '../raw/columns.js';
import { conform } from '../raw/conform.js';
import { runsOf, type RowRun } from '../raw/runs.js';
import type { Scope } from '../scope.js';

export interface ScanOptions {
  readonly kind: Kind;
  readonly query: Query;
  readonly database: string | undefined;
  readonly scope: Scope;
  /** The columns that must be there. Default: all that the kind requires. */
  readonly required?: readonly string[];
}

/** Runs a query, and gives each batch with its rows grouped by their place, as far down as the filters look. */
export async function* scan(
  open: OpenSource,
  { kind, query, database, scope, required = rawColumns[kind].required }: ScanOptions,
): AsyncGenerator<{ batch: RecordBatch; runs: RowRun[] }> {
  const hasSchema = (schema: string): boolean => database === undefined || scope.has(database, schema);
  const place = rawColumns[kind].place.slice(0, scope.hasTableFilter ? 3 : 2);
  for await (const result of open.run(kind, query, { database, hasSchema })) {
    const batch = conform(kind, result, required);
    if (!batch) continue;
    // A query may see every database of the server. Each is read in its own turn, so that none is read twice.
    const runs = runsOf(batch, place);
    yield { batch, runs: runs.filter(({ values }) => (database ?? values[0]) === values[0]) };
  }
}

/** Connects to one of several databases. One that refuses for good is reported, so that the others are still read. */
export async function openOrRefusal(
  source: Source,
  database: string | undefined,
  signal: AbortSignal,
): Promise<OpenSource | QuarrykitError> {
  try {
    return await openSource(source, database, signal);
  } catch (error) {
    if (database !== undefined && isQuarrykitError(error, 'DATABASE_REFUSED')) return error;
    throw error;
  }
}
