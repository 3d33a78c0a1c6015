import { RecordBatch, Schema } from 'apache-arrow';
import { castBatch, sliceBatch } from '../arrow/index.js';
import type { DataframeType, Scan } from '../dataframe-type.js';
import { DEFAULT_BATCH_ROWS } from '../reader/options.js';
import { Selection } from '../reader/selection.js';
import { locating, widen } from '../schemas.js';
import { type Column, requireColumns, schemaOf } from './columns.js';
import type { OpenOptions } from './handlers.js';

type Batches = Iterable<RecordBatch> | AsyncIterable<RecordBatch>;

/** A scan of whatever batches `open` gives, each widened to cover those before it. Every pass calls `open`. */
export function scanOf(open: () => Batches): Scan {
  let final: Schema | undefined;
  async function* batches(): AsyncGenerator<RecordBatch> {
    let schema = final;
    let firstRow = 0;
    for await (const batch of open()) {
      schema = widen(schema, batch.schema, () => `From row ${firstRow + 1} on`);
      yield castBatch(batch, schema, { firstRow });
      firstRow += batch.numRows;
    }
    final = schema ?? new Schema();
  }
  return {
    batches,
    async schema() {
      if (!final) for (const pass = batches(); !(await pass.next()).done;);
      return final!;
    },
  };
}

/** A scan's batches, or an empty one if it has none, so that a table without rows keeps its columns. */
export async function* batchesOf(scan: Scan): AsyncGenerator<RecordBatch> {
  let isEmpty = true;
  for await (const batch of scan.batches()) {
    isEmpty = false;
    yield batch;
  }
  if (isEmpty) yield new RecordBatch(await scan.schema(), undefined);
}

/** Holds batches to the declared columns, then applies `columns` and `filter`. */
export async function* conform(
  batches: Batches,
  place: string,
  { declared, ...options }: OpenOptions & { readonly declared?: readonly Column[] | undefined },
): AsyncGenerator<RecordBatch> {
  const selection = new Selection(options);
  const schema = declared && schemaOf(declared);
  if (declared) selection.check(schema!.names.map(String), place);
  const found = new Set<string>();
  let firstRow = 0;
  for await (const batch of batches) {
    options.signal?.throwIfAborted();
    for (const { name } of batch.schema.fields) found.add(name);
    const cast = (): RecordBatch => castBatch(batch, schema ?? batch.schema, { firstRow });
    const typed = locating(() => place, cast);
    yield selection.applyToBatch(typed, typed.schema);
    firstRow += batch.numRows;
  }
  // Rows need not all have the same keys, so only the end shows that a column is missing.
  if (found.size > 0) {
    requireColumns(declared ?? [], [...found], place);
    selection.check([...found], place);
  } else if (schema) yield new RecordBatch(selection.project(schema), undefined);
}

/** A frame for each batch that has rows, cut to `chunkSize`. */
export async function* chunksOf<Frame>(
  scan: Scan,
  type: DataframeType<Frame>,
  { chunkSize = DEFAULT_BATCH_ROWS }: OpenOptions,
): AsyncGenerator<Frame> {
  for await (const batch of scan.batches()) {
    for (let start = 0; start < batch.numRows; start += chunkSize) {
      const slice = sliceBatch(batch, start, start + chunkSize);
      yield await type.from(scanOf(() => [slice]));
    }
  }
}
