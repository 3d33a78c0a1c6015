import type { DuckDBDataChunk, DuckDBResult } from '@duckdb/node-api';
import { batchOf, concatBatches } from '@quarrykit/io-core';
import { QuarrykitError } from '@quarrykit/objectstore';
import { Field, type RecordBatch, Schema } from 'apache-arrow';
import { readVector } from './read-vector.js';
import type { Parameters, Session } from './session.js';

/** DuckDB's chunks of 2,048 rows are gathered up to this many rows, or bytes. */
const BATCH_ROWS = 32_768;
const BATCH_BYTES = 32 * 2 ** 20;

function batchFromChunk({ native }: Session, result: DuckDBResult, given?: DuckDBDataChunk): RecordBatch {
  const types = result.columnTypes();
  const { chunk, rowCount } = given ?? native.api.DuckDBDataChunk.create(types);
  const columns = types.map((type, c) =>
    readVector(native, native.bindings.data_chunk_get_vector(chunk, c), type, rowCount),
  );
  const fields = result.deduplicatedColumnNames().map((name, c) => new Field(name, columns[c]!.type, true));
  return batchOf(new Schema(fields), rowCount, columns);
}

/** The schema of a query's result. */
export async function schemaOf(session: Session, query: string): Promise<Schema> {
  return batchFromChunk(session, await session.connection.run(`${query} LIMIT 0`)).schema;
}

/** Streams a query's result: at least one batch, so that a result with no rows has its columns. */
export async function* resultOf(
  session: Session,
  query: string,
  parameters?: Parameters,
): AsyncGenerator<RecordBatch> {
  const result = await session.start(query, parameters);
  const held: RecordBatch[] = [];
  let [rows, bytes, total] = [0, 0, 0];
  for await (const chunk of result) {
    session.signal?.throwIfAborted();
    const batch = batchFromChunk(session, result, chunk);
    held.push(batch);
    total += batch.numRows;
    rows += batch.numRows;
    bytes += batch.data.byteLength;
    if (rows < BATCH_ROWS && bytes < BATCH_BYTES) continue;
    yield concatBatches(held.splice(0));
    rows = bytes = 0;
  }
  // The driver ends a stream that failed as if it were whole, and hides the reason. Only running it again tells.
  if (result.returnType === session.native.api.ResultReturnType.INVALID) {
    await session.start(`CREATE TABLE ${session.newName()} AS ${query}`, parameters);
    throw new QuarrykitError('QUERY_FAILED', `The query failed after ${total} rows.`, { retryable: true });
  }
  if (held.length > 0) yield concatBatches(held);
  else if (total === 0) yield batchFromChunk(session, result);
}
