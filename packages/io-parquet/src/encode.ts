import {
  releasedOnceWritten,
  mapAhead,
  workerCount,
  type EncodedBytes,
  type EncodeOptions,
} from '@quarrykit/io-core';
import { messageOf, QuarrykitError } from '@quarrykit/objectstore';
import type { RecordBatch } from 'apache-arrow';
import { withLogicalTypes } from './annotations.js';
import type { EncodeTask } from './codec.js';
import {
  MAGIC,
  movedTo,
  parseFooter,
  rangeOf,
  rowCountOf,
  serializeFooter,
  type Footer,
  type RowGroup,
} from './footer.js';
import { withProseAsBytes, withTextBounds } from './prose.js';
import { rowGroupsOf } from './row-groups.js';
import { runCodec } from './run-codec.js';
import { unrepeatedColumns } from './unrepeated.js';
import { toIpc, writableBatch, writableSchema } from './writable.js';

export interface ParquetOptions {
  /** Whether a column whose values repeat gets a dictionary, which makes the file smaller. Default: true. */
  readonly useDictionary?: boolean;
  /** Whether each column records its least and greatest value, by which filters skip row groups. Default: true. */
  readonly writeStatistics?: boolean;
  /** Whether to encode on worker threads, once there is enough work to repay starting them. Default: true. */
  readonly useThreads?: boolean;
}

export function encode(
  batches: AsyncIterable<RecordBatch>,
  options: EncodeOptions,
  parquetOptions: ParquetOptions = {},
): EncodedBytes {
  return releasedOnceWritten(encodeGroups(batches, options, parquetOptions));
}

/** Encodes each row group as a file of its own, several at once, and streams their pages under one footer. */
async function* encodeGroups(
  batches: AsyncIterable<RecordBatch>,
  options: EncodeOptions,
  { useDictionary = true, writeStatistics = true, useThreads = true }: ParquetOptions,
): AsyncGenerator<Uint8Array> {
  const schema = writableSchema(options.schema);
  const compression = options.compression as EncodeTask['compression'];
  let hasProse = false as boolean;
  let plain: EncodeTask['plain'] | undefined = useDictionary ? undefined : 'all';
  const encodeGroup = async (group: readonly RecordBatch[]): Promise<Uint8Array> => {
    const writable = group.map((batch) => writableBatch(batch, schema));
    const asBytes = withProseAsBytes(writable);
    hasProse ||= asBytes !== undefined;
    const bytes = asBytes ? toIpc(asBytes[0]!.schema, asBytes) : toIpc(schema, writable);
    plain ??= group[0] ? unrepeatedColumns(group[0]) : [];
    return runCodec(
      'encodeFile',
      { bytes, compression, plain, writeStatistics },
      useThreads ? bytes.length : 0,
    ).catch((cause: unknown) => {
      throw new QuarrykitError('ENCODING_FAILED', `Cannot write these rows as Parquet: ${messageOf(cause)}`, {
        cause,
      });
    });
  };

  const rowGroups: RowGroup[] = [];
  let footer: Footer | undefined;
  let position = MAGIC.length;
  for await (const file of mapAhead(rowGroupsOf(batches), workerCount + 1, encodeGroup)) {
    if (!footer) yield Uint8Array.from(MAGIC);
    footer = parseFooter(file);
    const { start } = rangeOf(footer.rowGroups[0]!.columns[0]!);
    const { end } = rangeOf(footer.rowGroups.at(-1)!.columns.at(-1)!);
    for (const group of footer.rowGroups) {
      const columns = group.columns.map((chunk) => movedTo(chunk, position + rangeOf(chunk).start - start));
      rowGroups.push({ ...group, columns });
    }
    position += end - start;
    yield file.subarray(start, end);
  }
  if (!footer) {
    yield await encodeGroup([]);
    return;
  }
  // The footer of a file without rows has the true types.
  const whole = hasProse
    ? withTextBounds({ ...parseFooter(await encodeGroup([])), rowGroups })
    : { ...footer, rowGroups };
  yield serializeFooter({
    ...whole,
    schema: withLogicalTypes(whole.schema, schema),
    rowCount: BigInt(rowCountOf(rowGroups)),
  });
}
