import { batchFromRows, FileWriter, type Format, type Row, type WriterOptions } from '@quarrykit/io-core';
import { isQuarrykitError, QuarrykitError } from '@quarrykit/objectstore';
import type { IdsDocument } from '../lake/documents.js';
import { flatten, type Rows } from './flatten.js';
import { planTables, tablesOf, type Table, type TablePlan } from './plan.js';

export interface TablesOptions extends Pick<
  WriterOptions,
  'path' | 'store' | 'compression' | 'signal' | 'logger'
> {
  /** Such as `parquet`, from `@quarrykit/io-parquet`. */
  readonly format: Format;
  /** What to do about a table that is already there. Default: `create`, which fails. */
  readonly mode?: WriterOptions['mode'];
}

export interface WrittenTable {
  /** Also its folder's name. */
  readonly name: string;
  readonly rows: number;
}

const BATCH_ROWS = 10_000;
const FILE_ROWS = 1_000_000;

function* rowsOf(plan: TablePlan, { data, file, sourceFile }: IdsDocument): Rows {
  try {
    yield* flatten(plan, data, { _file: file, _source_file: sourceFile });
  } catch (cause) {
    throw isQuarrykitError(cause)
      ? new QuarrykitError(cause.code, `${file}: ${cause.message}`, { cause })
      : cause;
  }
}

/** Validates documents and flattens them into linked tables, a folder for each. If one is invalid, nothing is published. */
export async function writeIdsTables(
  documents: Iterable<IdsDocument> | AsyncIterable<IdsDocument>,
  { format, ...options }: TablesOptions,
): Promise<WrittenTable[]> {
  const plans = new Map<string, TablePlan>();
  // Versions with one major number share their tables, so several plans may feed one writer.
  const writers = new Map<string, FileWriter>();
  const waiting = new Map<Table, Row[]>();

  async function flush(table: Table, rows: Row[]): Promise<void> {
    const { name, schema } = table;
    if (!writers.has(name))
      writers.set(name, new FileWriter(format, { ...options, typename: name, chunkSize: FILE_ROWS }));
    waiting.set(table, []);
    await writers.get(name)!.write(batchFromRows(rows, { schema }));
  }

  try {
    for await (const document of documents) {
      const { data, schema, file } = document;
      options.signal?.throwIfAborted();
      schema.validate(data, file);
      if (!plans.has(schema.digest)) {
        const plan = planTables(schema);
        plans.set(schema.digest, plan);
        for (const table of tablesOf(plan)) waiting.set(table, []);
      }
      for (const [table, rows] of rowsOf(plans.get(schema.digest)!, document)) {
        const gathered = waiting.get(table)!;
        if (gathered.push(...rows) >= BATCH_ROWS) await flush(table, gathered);
      }
    }
    for (const [table, rows] of waiting) await flush(table, rows);
    const written = [];
    for (const [name, writer] of writers)
      written.push({ name, rows: (await writer.close()).totalRecordCount });
    return written.sort((a, b) => a.name.localeCompare(b.name, 'en'));
  } catch (error) {
    await Promise.all([...writers.values()].map((writer) => writer.abort()));
    throw error;
  }
}
