import type { ByteSource, DecodeOptions, FileDescription } from '@quarrykit/io-core';
import { isQuarrykitError, messageOf, QuarrykitError } from '@quarrykit/objectstore';
import { makeData, RecordBatch, RecordBatchReader, Schema, Struct } from 'apache-arrow';
import { setImmediate } from 'node:timers/promises';
import { decodeFile } from './codec.js';
import { readExcerpt } from './excerpt.js';
import { columnsOf, footerFor, readSchema } from './file-schema.js';
import { readFooter } from './footer.js';

function unreadable(source: ByteSource, cause: unknown): unknown {
  if (isQuarrykitError(cause)) return cause;
  const message = `Cannot read ${source.name} as Parquet: ${messageOf(cause)}. Write or copy the file again.`;
  return new QuarrykitError('INVALID_FILE', message, { cause });
}

export async function describe(source: ByteSource): Promise<FileDescription> {
  try {
    const footer = await readFooter(source);
    const rowCount = footer.rowGroups.reduce((sum, group) => sum + Number(group.rowCount), 0);
    return { schema: readSchema(footer), rowCount };
  } catch (error) {
    throw unreadable(source, error);
  }
}

export async function* decode(source: ByteSource, options: DecodeOptions): AsyncGenerator<RecordBatch> {
  const { batchSize, signal } = options;
  try {
    const footer = await readFooter(source);
    const columns = columnsOf(footer, readSchema(footer)).filter(
      ({ field }) => options.columns?.includes(field.name) ?? true,
    );
    const template = footerFor(footer, columns);
    const leaves = columns.flatMap((column) => column.leaves);
    for (const group of footer.rowGroups) {
      signal?.throwIfAborted();
      const length = Number(group.rowCount);
      if (length === 0) continue;
      if (columns.length === 0) {
        yield new RecordBatch(new Schema([]), makeData({ type: new Struct([]), length, children: [] }));
        continue;
      }
      const bytes = await readExcerpt(source, template, { ...group, columns: leaves.map((i) => group.columns[i]!) });
      await setImmediate();
      yield* RecordBatchReader.from(decodeFile({ bytes, batchSize }));
    }
  } catch (error) {
    signal?.throwIfAborted();
    throw unreadable(source, error);
  }
}
