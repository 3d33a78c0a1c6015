import { mapAhead, workerCount, type EncodeOptions } from '@quarrykit/io-core';
import { messageOf, QuarrykitError } from '@quarrykit/objectstore';
import { RecordBatch, RecordBatchStreamWriter, type Schema } from 'apache-arrow';
import type { EncodeTask } from './codec.js';
import { MAGIC, movedTo, parseFooter, rangeOf, serializeFooter, type Footer, type RowGroup } from './footer.js';
import { rowGroupsOf } from './row-groups.js';
import { runCodec } from './run-codec.js';

function toIpc(schema: Schema, batches: readonly RecordBatch[]): Uint8Array {
  const writer = new RecordBatchStreamWriter();
  writer.reset(undefined, schema);
  for (const batch of batches) writer.write(new RecordBatch(schema, batch.data));
  return writer.finish().toUint8Array(true);
}

async function encodeGroup(batches: readonly RecordBatch[], options: EncodeOptions): Promise<Uint8Array> {
  const compression = options.compression as EncodeTask['compression'];
  try {
    const bytes = toIpc(options.schema, batches);
    return await runCodec('encodeFile', { bytes, compression }, bytes.length);
  } catch (cause) {
    throw new QuarrykitError('INVALID_VALUE', `Cannot write these rows as Parquet: ${messageOf(cause)}`, { cause });
  }
}

/** Encodes each row group as a file of its own, and streams their pages under one footer. */
export async function* encode(batches: AsyncIterable<RecordBatch>, options: EncodeOptions): AsyncGenerator<Uint8Array> {
  const rowGroups: RowGroup[] = [];
  let footer: Footer | undefined;
  let position = MAGIC.length;
  for await (const file of mapAhead(rowGroupsOf(batches), workerCount + 1, (group) => encodeGroup(group, options))) {
    if (!footer) yield Uint8Array.from(MAGIC);
    footer = parseFooter(file);
    for (const rowGroup of footer.rowGroups) {
      const { start } = rangeOf(rowGroup.columns[0]!);
      const { end } = rangeOf(rowGroup.columns.at(-1)!);
      const columns = rowGroup.columns.map((chunk) => movedTo(chunk, position + rangeOf(chunk).start - start));
      rowGroups.push({ ...rowGroup, columns });
      position += end - start;
      yield file.subarray(start, end);
    }
  }
  const rowCount = rowGroups.reduce((sum, group) => sum + group.rowCount, 0n);
  yield footer ? serializeFooter({ ...footer, rowCount, rowGroups }) : await encodeGroup([], options);
}
