/** The built-in handler: every backend in every format, through the readers and writers. */
import {
  copyObject,
  copyPrefix,
  type DownloadCache,
  joinKey,
  type Logger,
  type ObjectLocation,
  QuarrykitError,
} from '@quarrykit/objectstore';
import { posix } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import type { DataType, RecordBatch, Schema, TypeMap } from 'apache-arrow';
import { storeSource } from '../byte-source.js';
import type { DataframeType } from '../dataframe-type.js';
import { partitionOf } from '../folder/partitions.js';
import { hasExtensionOf, isDataFile, relativeKey } from '../folder/slot.js';
import type { Format } from '../format.js';
import { FileReader } from '../reader/file-reader.js';
import { Selection } from '../reader/selection.js';
import { takeSnapshot } from '../reader/snapshot.js';
import { FileWriter } from '../writer/file-writer.js';
import { writeFile } from '../writer/write-file.js';
import { type Column, columnsOf, requireColumns, schemaOf } from './columns.js';
import type { OpenOptions } from './handlers.js';
import type { Reference } from './literal.js';

/** A file or a folder, in one format. */
export interface Files extends ObjectLocation {
  readonly format: Format;
  readonly cache?: DownloadCache;
  readonly logger?: Logger;
  readonly signal?: AbortSignal;
}

/** More than a writer's default, since nobody takes a frame's files one by one. */
const FILE_ROWS = 1_000_000;

/** The formats of a file, by its name, or of the files in a folder. Fails with `NOT_FOUND` where there is nothing. */
export async function formatsAt(
  formats: readonly Format[],
  { store, key }: ObjectLocation,
  signal?: AbortSignal,
): Promise<Format[]> {
  const named = formats.find((format) => hasExtensionOf(format, key));
  if (named) return [named];
  const found = new Set<Format>();
  let exists = key !== '' && (await store.head(key, { signal })) !== undefined;
  for await (const file of store.list(key, { signal })) {
    exists = true;
    for (const format of formats) if (isDataFile(format, relativeKey(key, file.key))) found.add(format);
  }
  if (exists) return [...found];
  throw new QuarrykitError('NOT_FOUND', `There are no files at ${store.locate(key)}. Check the path.`);
}

function typesOf(columns: readonly Column[]): Record<string, DataType> {
  const { fields } = schemaOf(columns) as Schema<TypeMap>;
  return Object.fromEntries(fields.map(({ name, type }) => [name, type]));
}

/** For files that state no schema: reads only until it has met every declared column. */
async function findColumns(files: Files, declared: readonly Column[]): Promise<void> {
  const { format, store, key, signal } = files;
  const columns = declared.map(({ name }) => name);
  const schema = typesOf(columns.map((name) => ({ name, type: 'string' })));
  const asText = { batchSize: 1000, signal, columns, schema };
  const found = new Set<string>();
  for (const { name, info } of (await takeSnapshot(files)).files) {
    const source = storeSource(store, info, { signal });
    for (const column of partitionOf(name).keys()) found.add(column);
    const decoder = (await format.survey?.([source], asText)) ?? format;
    const pieces = format.decodeRows?.(source, { batchSize: 1000, signal }) ?? decoder.decode(source, asText);
    for await (const piece of pieces) {
      const names = Array.isArray(piece) ? piece.flatMap(Object.keys) : piece.schema.names.map(String);
      for (const column of names) found.add(column);
      if (columns.every((column) => found.has(column))) return;
    }
  }
  if (found.size > 0) requireColumns(declared, [...found], store.locate(key));
}

/** Checks that the files exist and have the declared columns. Gives what their footers say, if they have any. */
export async function describeFiles(
  files: Files,
  declared: readonly Column[] | undefined,
): Promise<Pick<Reference, 'columns' | 'rowCount'>> {
  await using reader = new FileReader(files.format, { ...files, path: files.key });
  if (!files.format.describe) {
    await (declared ? findColumns(files, declared) : reader.files());
    return {};
  }
  const columns = columnsOf(await reader.schema());
  const names = columns.map(({ name }) => name);
  if (declared && names.length > 0) requireColumns(declared, names, files.store.locate(files.key));
  return { columns, rowCount: await reader.countRows() };
}

function readingOwn(format: Format): Format {
  const decode: Format['decode'] = (source, options) => format.decode(source, { ...options, isOwn: true });
  return { ...format, survey: undefined, decode };
}

export async function openFiles<Frame>(
  files: Files,
  { columns: declared, rowCount }: Reference,
  options: OpenOptions & { readonly dataframeType: DataframeType<Frame> },
): Promise<FileReader<unknown, Frame>> {
  const reading = { ...files, ...options, path: files.key };
  if (!declared?.length) return new FileReader(files.format, reading);
  const names = declared.map(({ name }) => name);
  new Selection(options).check(names, `the declared columns of ${files.store.locate(files.key)}`);
  // Only an engine that wrote these files knows their row count, and it took the columns from the rows.
  const isOwn = !files.format.describe && rowCount !== undefined;
  const format = isOwn ? readingOwn(files.format) : files.format;
  const stated = (await describeFiles({ ...files, format }, declared)).columns;
  // Files that need no conversion stay open to a backend's own reader.
  if (isDeepStrictEqual(stated, declared)) return new FileReader(files.format, reading);
  return new FileReader(format, {
    ...reading,
    schema: typesOf(declared),
    columns: options.columns ?? names,
  });
}

/** Writes one file if the key has the format's extension, and otherwise a folder. Gives the row count. */
export async function writeFiles(files: Files, batches: AsyncIterable<RecordBatch>): Promise<number> {
  const { format, key: path } = files;
  if (hasExtensionOf(format, path)) return (await writeFile(format, { ...files, path }, batches)).rowCount;
  const writer = new FileWriter(format, { ...files, path, chunkSize: FILE_ROWS });
  await writer.writeBatches(batches);
  return (await writer.close()).totalRecordCount;
}

/** Copies a file or a folder, as it is, into a folder. Gives the copy's URI. */
export async function copyInto(
  from: ObjectLocation,
  folder: ObjectLocation,
  signal?: AbortSignal,
): Promise<string> {
  const to = { store: folder.store, key: joinKey(folder.key, posix.basename(from.key)) };
  const isFile = await from.store.head(from.key, { signal });
  await (isFile ? copyObject : copyPrefix)(from, to, { signal });
  return to.store.locate(to.key);
}
