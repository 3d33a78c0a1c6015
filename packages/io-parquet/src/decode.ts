import type { ByteSource, DecodeOptions, FileDescription } from '@quarrykit/io-core';
import { messageOf, QuarrykitError, type ByteRange } from '@quarrykit/objectstore';
import { Schema, type RecordBatch } from 'apache-arrow';
import { columnsOf, readSchema, type Column } from './file-schema.js';
import { readFooter, rowCountOf, type Footer } from './footer.js';
import { withExactInt96 } from './int96.js';
import { readBatches } from './read-batches.js';
import { repaired } from './repairs.js';
import { boundsOf } from './statistics.js';
import { withDictionaries } from './text-forms.js';

/** Marks a failure to fetch bytes, which says nothing about the file and is passed on as it was. */
class SourceFailure extends Error {}

function marked(source: ByteSource): ByteSource {
  const read = (range: ByteRange, room?: Uint8Array): Promise<Uint8Array> =>
    source.read(range, room).catch((cause: unknown) => Promise.reject(new SourceFailure('', { cause })));
  return { name: source.name, size: source.size, stream: () => source.stream(), read };
}

function explained(source: ByteSource, cause: unknown): unknown {
  if (cause instanceof SourceFailure) return cause.cause;
  // These come from a parser that ran off the rails, and their own messages would tell a user nothing.
  const isCrash = cause instanceof Error && ['RuntimeError', 'TypeError', 'RangeError'].includes(cause.name);
  const reason = isCrash ? 'it is damaged, or has a page too large to decode' : messageOf(cause);
  return new QuarrykitError('INVALID_FILE', `Cannot read ${source.name} as Parquet: ${reason}.`, { cause });
}

/** The footer behind each description. A reader may describe thousands of files first, so it is not kept alive. */
const footers = new WeakMap<Schema, WeakRef<Footer>>();

async function repairedFooter(source: ByteSource): Promise<Footer> {
  const { footer, start } = await readFooter(source);
  return repaired(footer, start);
}

async function open(
  source: ByteSource,
  { columns: names, described }: Pick<DecodeOptions, 'columns' | 'described'> = {},
): Promise<{ footer: Footer; columns: Column[]; schema: Schema }> {
  const footer = (described && footers.get(described)?.deref()) ?? (await repairedFooter(source));
  const file = described
    ? { columns: columnsOf(footer, described.fields), metadata: described.metadata }
    : readSchema(footer);
  const wanted = names && new Set(names);
  const columns: Column[] = [];
  for (const column of file.columns) {
    if (wanted && !wanted.has(column.field.name)) continue;
    columns.push(described ? column : await withExactInt96(source, footer, column));
  }
  const fields = columns.map(({ field }) => field);
  const seen = new Set<string>();
  const repeated = fields.find(({ name }) => seen.size === seen.add(name).size);
  if (repeated) throw new Error(`two of its columns are named ${JSON.stringify(repeated.name)}`);
  return { footer, columns, schema: new Schema(fields, file.metadata) };
}

export async function describe(source: ByteSource): Promise<FileDescription> {
  try {
    const { footer, schema } = await open(marked(source));
    footers.set(schema, new WeakRef(footer));
    // Some writers leave the footer's own count at zero.
    return { schema, rowCount: rowCountOf(footer.rowGroups) };
  } catch (error) {
    throw explained(source, error);
  }
}

export async function* decode(source: ByteSource, options: DecodeOptions): AsyncGenerator<RecordBatch> {
  const { batchSize, mayMatch, preferDictionaries, signal } = options;
  const bytes = marked(source);
  try {
    const { footer, columns } = await open(bytes, options);
    const byName = new Map(columns.map((column) => [column.field.name, column]));
    const groups = footer.rowGroups.filter(
      (group) =>
        mayMatch?.((name) => (byName.has(name) ? boundsOf(footer, group, byName.get(name)!) : undefined)) ??
        true,
    );
    // Each batch has its own copy of a dictionary, so there the batches are as long as they can be.
    const batches = preferDictionaries
      ? readBatches(
          bytes,
          footer,
          columns.map((column) => withDictionaries(column, groups)),
          groups,
          Infinity,
        )
      : readBatches(bytes, footer, columns, groups, batchSize);
    for await (const batch of batches) {
      signal?.throwIfAborted();
      yield batch;
    }
  } catch (error) {
    signal?.throwIfAborted();
    throw explained(source, error);
  }
}
