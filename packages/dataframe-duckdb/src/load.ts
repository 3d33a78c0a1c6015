/** Brings a scan into DuckDB: as its own Parquet files where DuckDB reads them as we do, and otherwise as a table. */
import { batchesOf, castBatch, type LocalFiles, sameSchema, type Scan } from '@quarrykit/io-core';
import { isQuarrykitError, QuarrykitError } from '@quarrykit/objectstore';
import { DataType, type Field, type RecordBatch, type Schema, TimeUnit } from 'apache-arrow';
import { schemaOf } from './results.js';
import { literal, type Session } from './session.js';
import { fieldsOf, heldSchema, sqlColumns } from './types.js';
import { writeVector } from './write-vector.js';

const CHUNK_ROWS = 2048;

/** DuckDB takes every path for a pattern. */
const listOf = (paths: readonly string[]): string =>
  `[${paths.map((path) => literal(path.replace(/[*?[]/g, '[$&]'))).join(', ')}]`;

export function parquetQuery(paths: readonly string[]): string {
  return `SELECT * FROM read_parquet(${listOf(paths)}, hive_partitioning = false, can_have_nan = true)`;
}

/** DuckDB wraps far INT96 timestamps, lacks the old LZ4, and believes a footer that miscounts its rows. */
async function hasOldLayout({ connection }: Session, { paths, rowCount }: LocalFiles): Promise<boolean> {
  const result = await connection.runAndReadAll(`
    SELECT (SELECT sum(num_rows) FROM parquet_file_metadata(${listOf(paths)})) <> ${rowCount}
      OR EXISTS (FROM parquet_metadata(${listOf(paths)}) WHERE type = 'INT96' OR compression = 'LZ4')`);
  return result.getRows()[0]![0] === true;
}

/** DuckDB's Parquet reader would cut these to a type that looks right. */
function isCutShort(type: DataType): boolean {
  if (DataType.isTimestamp(type)) return Boolean(type.timezone) && type.unit === TimeUnit.NANOSECOND;
  if (DataType.isDictionary(type)) return isCutShort(type.dictionary as DataType);
  return (
    DataType.isInterval(type) ||
    ((type.children as unknown) ? fieldsOf(type) : []).some((it) => isCutShort(it.type))
  );
}

export async function nativeFiles(session: Session, scan: Scan): Promise<LocalFiles | undefined> {
  const files = await scan.localFiles?.();
  if (files?.format !== 'parquet' || files.paths.length === 0) return undefined;
  const ours = await scan.schema();
  const fields = ours.fields as Field<DataType>[];
  if (fields.some(({ type }) => isCutShort(type))) return undefined;
  // Some files that our reader repairs, DuckDB refuses.
  const theirs = await schemaOf(session, parquetQuery(files.paths)).catch(() => undefined);
  const typed = fields.filter(({ type }) => !DataType.isNull(type)).map(({ name }) => name);
  const isSame =
    theirs?.fields.length === fields.length &&
    sameSchema(heldSchema(ours).select(typed), theirs.select(typed));
  return isSame && !(await hasOldLayout(session, files)) ? files : undefined;
}

function held(batch: RecordBatch, schema: Schema, firstRow: number): RecordBatch {
  try {
    return castBatch(batch, schema, { firstRow });
  } catch (cause) {
    if (!isQuarrykitError(cause)) throw cause;
    throw new QuarrykitError(cause.code, `DuckDB cannot hold these rows. ${cause.message}`, { cause });
  }
}

/** Gives false, having stopped, at a batch that is wider than a schema that was not `known`. */
async function fill(
  session: Session,
  database: string,
  name: string,
  scan: Scan,
  known?: Schema,
): Promise<boolean> {
  const { connection, native, signal } = session;
  let table;
  let firstRow = 0;
  try {
    for await (const batch of batchesOf(scan)) {
      signal?.throwIfAborted();
      if (!table) {
        const schema = heldSchema(known ?? batch.schema);
        if (schema.fields.length === 0)
          throw new QuarrykitError(
            'UNSUPPORTED_TYPE',
            'DuckDB cannot hold a table with no columns. Declare them.',
          );
        await connection.run(
          `CREATE OR REPLACE TABLE ${database}.main.${name} (${sqlColumns(schema.fields)})`,
        );
        const appender = await connection.createAppender(name, 'main', database);
        table = { schema, appender, types: schema.fields.map((_, c) => appender.columnType(c)) };
      } else if (!known && !sameSchema(heldSchema(batch.schema), table.schema)) return false;
      const { data } = held(batch, table.schema, firstRow);
      for (let start = 0; start < data.length; start += CHUNK_ROWS) {
        const chunk = native.api.DuckDBDataChunk.create(
          table.types,
          Math.min(CHUNK_ROWS, data.length - start),
        );
        for (const [c, column] of data.children.entries()) {
          const vector = native.bindings.data_chunk_get_vector(chunk.chunk, c);
          writeVector(native.bindings, vector, column.slice(start, chunk.rowCount));
        }
        table.appender.appendDataChunk(chunk);
        // The collector does not see a chunk's memory, and would leave it for long.
        chunk.reset();
      }
      firstRow += data.length;
    }
    table?.appender.flushSync();
    return true;
  } finally {
    table?.appender.closeSync();
  }
}

/** Copies a scan into a table. One whose types widen on the way is read again, so that no value is cast by DuckDB. */
export async function loadTable(session: Session, database: string, name: string, scan: Scan): Promise<void> {
  if (!(await fill(session, database, name, scan)))
    await fill(session, database, name, scan, await scan.schema());
}
