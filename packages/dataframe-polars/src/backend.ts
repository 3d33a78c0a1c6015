import { castBatch, DataframeType, sameSchema, type Scan } from '@quarrykit/io-core';
import { isQuarrykitError, messageOf, QuarrykitError } from '@quarrykit/objectstore';
import { type DataType, RecordBatch, type Schema, Table, tableFromIPC, tableToIPC } from 'apache-arrow';
import type { DataFrame, LazyDataFrame, pl as Polars } from 'nodejs-polars';
import { checkTimes, hasTimes, heldSchema } from './types.js';

const BATCH_ROWS = 100_000;

const isLazy = (value: unknown): value is LazyDataFrame =>
  typeof (value as Partial<LazyDataFrame> | null | undefined)?.collectSync === 'function';

const toArrow = (frame: DataFrame): Table => tableFromIPC(frame.writeIPCStream());

function fromArrow(pl: typeof Polars, table: Table): DataFrame {
  const bytes = tableToIPC(table);
  return pl.readIPCStream(Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length));
}

const joined = (pl: typeof Polars, frames: DataFrame[]): DataFrame =>
  pl.concat(frames, { how: 'vertical', rechunk: false });

/** Polars's own Parquet reader, where it gives the types that ours would. */
async function readNatively(pl: typeof Polars, scan: Scan): Promise<DataFrame | undefined> {
  const files = await scan.localFiles?.();
  if (files?.format !== 'parquet' || files.paths.length === 0) return undefined;
  const schema = heldSchema(await scan.schema());
  if (schema.fields.some(({ type }) => hasTimes(type as DataType))) return undefined;
  const expected = toArrow(fromArrow(pl, new Table(schema))).schema;
  const frames = [];
  try {
    for (const path of files.paths) {
      const lazy = pl.scanParquet(path, { glob: false, hivePartitioning: false, rechunk: false });
      if (!sameSchema(toArrow(await lazy.limit(0).collect()).schema, expected)) return undefined;
      frames.push(await lazy.collect());
    }
  } catch {
    // Our reader repairs some files that Polars refuses, and names the fault in the others.
    return undefined;
  }
  // Some writers leave the footer's count at zero, and Polars believes it.
  const rowCount = frames.reduce((sum, { shape }) => sum + shape.height, 0);
  return rowCount === files.rowCount ? joined(pl, frames) : undefined;
}

function convert(pl: typeof Polars, { schema: given, batches }: Table): DataFrame {
  const schema: Schema = heldSchema(given);
  let firstRow = 0;
  const frames = batches.map((batch) => {
    const held = new RecordBatch(schema, castBatch(batch, schema, { firstRow }).data);
    checkTimes(held);
    firstRow += batch.numRows;
    return fromArrow(pl, new Table(held));
  });
  return joined(pl, frames.length > 0 ? frames : [fromArrow(pl, new Table(schema))]);
}

/** The backend: give it as `dataframeType`, or to `open`. Polars is loaded on first use. */
export const polars: DataframeType<DataFrame> = {
  name: 'polars',
  is: (value): value is DataFrame =>
    Object.prototype.toString.call(value) === '[object DataFrame]' || isLazy(value),

  async from(scan) {
    const { pl } = await import('nodejs-polars');
    const native = await readNatively(pl, scan);
    if (native) return native;
    const table = await DataframeType.arrow.from(scan);
    try {
      return convert(pl, table);
    } catch (cause) {
      if (isQuarrykitError(cause, 'UNSUPPORTED_TYPE')) throw cause;
      throw new QuarrykitError('TYPE_MISMATCH', `Polars cannot hold these rows. ${messageOf(cause)}`, {
        cause,
      });
    }
  },

  *toBatches(given) {
    const frame = isLazy(given) ? given.collectSync() : given;
    // Not `height`, which gives the column of that name if there is one.
    for (let start = 0, count = BATCH_ROWS; count === BATCH_ROWS; start += BATCH_ROWS) {
      const table = toArrow(frame.slice(start, BATCH_ROWS));
      count = table.numRows;
      if (count > 0 || start === 0) yield* DataframeType.arrow.toBatches(table) as RecordBatch[];
    }
  },
};
