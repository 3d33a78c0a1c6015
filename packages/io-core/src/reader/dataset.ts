import { setImmediate } from 'node:timers/promises';
import { type DataType, type RecordBatch, Schema } from 'apache-arrow';
import pMap from 'p-map';
import { castBatch, isWholeSchema, type Row } from '../arrow/index.js';
import type { ColumnBounds } from '../filter.js';
import type { ByteSource, DecodeOptions, FileDescription, Format } from '../format.js';
import { REQUESTS } from '../job.js';
import {
  declaredFields,
  fieldOf,
  keepingDictionaries,
  locating,
  parseSchema,
  sameColumns,
  widen,
  withDeclared,
} from '../schemas.js';
import { workerCount } from '../worker-pool.js';
import { HeadStart } from './head-start.js';
import { DEFAULT_BATCH_ROWS, type ReaderOptions } from './options.js';
import { PartitionColumns } from './partition-columns.js';
import { Selection } from './selection.js';
import { type DataFile, isOwn, type Snapshot } from './snapshot.js';
import type { Sources } from './sources.js';

/** How many files to download beyond the one being read. */
const FILES_AHEAD = 3;
/** A larger file has enough row groups of its own to decode ahead. */
const SMALL_FILE_BYTES = 16 * 1024 * 1024;

export interface DatasetOptions extends ReaderOptions<unknown> {
  readonly format: Format;
  readonly sources: Sources;
  /** The path or URI, for messages. */
  readonly place: string;
  readonly signal: AbortSignal;
}

/** What one pass over the files has met so far. */
interface Pass {
  schema?: Schema;
  readonly columns: Set<string>;
  readonly preferDictionaries?: boolean;
}

interface Description {
  /** Covers the needed columns of every file. */
  readonly schema: Schema;
  readonly files: ReadonlyMap<DataFile, FileDescription>;
}

function boundsOf(values: Row, column: string): ColumnBounds | undefined {
  if (!Object.hasOwn(values, column)) return undefined;
  const value = values[column] as ColumnBounds['min'] | null;
  return value === null ? { allNull: true } : { min: value, max: value, hasNulls: false };
}

/** The files of a snapshot as one table, with the reader's selection applied. */
export class Dataset {
  /** Those in partitions that the filter rules out are left out. */
  readonly files: readonly DataFile[];
  readonly #snapshot: Snapshot;
  readonly #options: DatasetOptions;
  readonly #partitions: PartitionColumns;
  readonly #selection: Selection;
  #description?: Description;
  #schema?: Schema;
  #surveyed?: Pick<Format, 'decode'>;

  constructor(snapshot: Snapshot, options: DatasetOptions) {
    this.#snapshot = snapshot;
    this.#options = options;
    this.#partitions = new PartitionColumns(snapshot, options.schema);
    this.#selection = new Selection(options);
    this.files = snapshot.files.filter((file) => {
      const values = this.#partitions.valuesOf(file);
      return this.#selection.mayMatch(this.#partitions.schema, (column) => boundsOf(values, column));
    });
  }

  /** Whether the files, read whole and as they are, make up the result. */
  async isVerbatim(): Promise<boolean> {
    if (this.#selection.named.length > 0 || this.#options.schema || this.#partitions.schema.fields.length > 0)
      return false;
    const description = await this.#describe();
    return (
      !!description &&
      [...description.files.values()].every((it) => sameColumns(it.schema, description.schema))
    );
  }

  /** For a format whose files state no schema, this takes a pass over them unless one was completed. */
  async schema(): Promise<Schema> {
    const described = await this.#describe();
    if (!described && !this.#schema) await this.#countBatchRows();
    return this.#selection.project(described?.schema ?? this.#schema!);
  }

  async countRows(): Promise<number> {
    const described = this.#selection.filters ? undefined : await this.#describe();
    if (described) return this.files.reduce((sum, file) => sum + described.files.get(file)!.rowCount, 0);
    if (!this.hasRowShortcut) return this.#countBatchRows();
    let count = 0;
    for await (const file of this.rows()) for await (const rows of file) count += rows.length;
    return count;
  }

  /** Each file's batches. Finish one before asking for the next. */
  async *batches({ preferDictionaries = false } = {}): AsyncGenerator<AsyncIterable<RecordBatch>> {
    this.#prefetch(0);
    const described = await this.#describe();
    const pass: Pass = { schema: described?.schema, columns: new Set(), preferDictionaries };
    yield* this.#eachFile((file, source) => this.#decodeBatches(file, source, pass));
    if (described) return;
    this.#checkColumns(pass.columns);
    this.#schema = pass.schema ?? this.#complete(this.#writtenSchema());
  }

  get hasRowShortcut(): boolean {
    return this.#options.format.decodeRows !== undefined && !this.#options.schema;
  }

  /** Like `batches`, given `hasRowShortcut`. */
  async *rows(): AsyncGenerator<AsyncIterable<Row[]>> {
    const pass: Pass = { columns: new Set() };
    yield* this.#eachFile((file, source) => this.#decodeRows(file, source, pass));
    this.#checkColumns(pass.columns);
  }

  async #countBatchRows(): Promise<number> {
    let count = 0;
    for await (const file of this.batches()) for await (const { numRows } of file) count += numRows;
    return count;
  }

  async *#eachFile<Piece extends RecordBatch | Row[]>(
    decode: (file: DataFile, source: ByteSource) => AsyncIterable<Piece>,
  ): AsyncGenerator<AsyncIterable<Piece>> {
    const { sources, signal, onProgress } = this.#options;
    const progress = { rows: 0, files: 0, bytes: 0 };
    const open = (file: DataFile): AsyncGenerator<Piece> =>
      sources.read(file, (source) => decode(file, source));
    async function* read(file: DataFile, pieces: AsyncIterable<Piece>): AsyncGenerator<Piece> {
      for await (const piece of pieces) {
        await setImmediate();
        signal.throwIfAborted();
        const count = Array.isArray(piece) ? piece.length : piece.numRows;
        progress.rows += count;
        onProgress?.({ ...progress });
        if (count > 0) yield piece;
      }
      progress.files++;
      progress.bytes += file.info.size;
      onProgress?.({ ...progress });
    }
    const started = new Map<DataFile, HeadStart<Piece>>();
    try {
      for (const [index, file] of this.files.entries()) {
        this.#prefetch(index);
        for (const next of this.#decodedTogether(index))
          if (!started.has(next)) started.set(next, new HeadStart(open(next)));
        yield read(file, started.get(file) ?? open(file));
        started.delete(file);
      }
    } finally {
      await Promise.all([...started.values()].map((pieces) => pieces.cancel()));
    }
  }

  /** Small files keep only one thread busy each. With their schema known beforehand, several can be under way. */
  #decodedTogether(index: number): DataFile[] {
    const files = this.#description ? this.files.slice(index, index + 1 + workerCount) : [];
    return files.every(({ info }) => info.size <= SMALL_FILE_BYTES) ? files : [];
  }

  /** A selective read of a format with footers fetches only the ranges that it needs. */
  #prefetch(index: number): void {
    const { format, sources } = this.#options;
    const selects = this.#selection.named.some((name) => !fieldOf(this.#partitions.schema, name));
    if (format.describe && (selects || this.#selection.needed)) return;
    sources.prefetch(this.files.slice(index, index + 1 + FILES_AHEAD));
  }

  #decodeOptions(file: DataFile): DecodeOptions {
    const { chunkSize = DEFAULT_BATCH_ROWS, signal, schema: declared } = this.#options;
    const own = this.#description?.files.get(file)?.schema;
    const inFile = (name: string): boolean =>
      own ? !!fieldOf(own, name) : !fieldOf(this.#partitions.schema, name);
    const wanted = (this.#selection.needed ?? this.#declaredNames())?.filter(inFile);
    // With no column at all there would be nothing to count the rows by.
    const columns = wanted?.length === 0 ? own?.names.slice(0, 1).map(String) : wanted;
    const fields = declared && declaredFields(declared).filter(({ name }) => inFile(name));
    const schema = fields && Object.fromEntries(fields.map(({ name, type }) => [name, type as DataType]));

    const unified = this.#description?.schema;
    const mayMatch: DecodeOptions['mayMatch'] = (bounds) =>
      this.#selection.mayMatch(unified!, (column) =>
        fields?.some(({ name }) => name === column) ? undefined : bounds(column),
      );
    return {
      batchSize: chunkSize,
      columns,
      schema,
      described: own,
      signal,
      ...(unified && this.#selection.filters && { mayMatch }),
    };
  }

  async *#decodeBatches(file: DataFile, source: ByteSource, pass: Pass): AsyncGenerator<RecordBatch> {
    const { format, sources } = this.#options;
    const { preferDictionaries } = pass;
    const options = { ...this.#decodeOptions(file), preferDictionaries };
    const openAll = (): Promise<ByteSource[]> => pMap(this.files, (each) => sources.open(each), REQUESTS);
    this.#surveyed ??= await format.survey?.(await openAll(), { ...options, isOwn: isOwn(this.#snapshot) });
    let firstRow = 0;
    for await (const decoded of (this.#surveyed ?? format).decode(source, options)) {
      const batch = this.#partitions.addTo(decoded, file);
      if (!this.#description) {
        for (const { name } of batch.schema.fields) pass.columns.add(name);
        const where = (): string => `${source.name}, from row ${firstRow + 1} on`;
        pass.schema = widen(pass.schema, this.#complete(batch.schema), where);
      }
      const schema = preferDictionaries ? keepingDictionaries(pass.schema!, batch.schema) : pass.schema!;
      const cast = (): RecordBatch => castBatch(batch, schema, { firstRow });
      yield this.#selection.applyToBatch(
        locating(() => source.name, cast),
        pass.schema!,
      );
      firstRow += batch.numRows;
    }
  }

  async *#decodeRows(file: DataFile, source: ByteSource, pass: Pass): AsyncGenerator<Row[]> {
    for await (const rows of this.#options.format.decodeRows!(source, this.#decodeOptions(file))) {
      this.#partitions.addToRows(rows, file);
      const unseen = this.#selection.named.filter((name) => !pass.columns.has(name));
      for (const name of unseen) if (rows.some((row) => Object.hasOwn(row, name))) pass.columns.add(name);
      for (const name of Object.keys(rows[0] ?? {})) if (unseen.length > 0) pass.columns.add(name);
      yield this.#selection.applyToRows(rows);
    }
  }

  #checkColumns(found: ReadonlySet<string>): void {
    const { schema, place } = this.#options;
    if (found.size === 0) return;
    const added = [...this.#partitions.schema.fields, ...declaredFields(schema)];
    const names = this.#declaredNames() ?? new Set([...found, ...added.map(({ name }) => name)]);
    this.#selection.check([...names], place);
  }

  /** A whole declared schema stands in for the files' own. */
  #declaredNames(): string[] | undefined {
    const { schema } = this.#options;
    return schema && isWholeSchema(schema) ? schema.fields.map(({ name }) => name) : undefined;
  }

  /** A file's schema with partition columns and declared types, cut down to what is needed. */
  #complete(own: Schema): Schema {
    const added = this.#partitions.schema.fields.filter(({ name }) => !fieldOf(own, name));
    const schema = added.length > 0 ? new Schema([...own.fields, ...added]) : own;
    return this.#selection.narrow(withDeclared(schema, this.#options.schema));
  }

  /** All there is to go by when a write had no rows. */
  #writtenSchema(): Schema {
    const text = this.#snapshot.manifests.find(({ schema }) => schema)?.schema;
    return text ? parseSchema(text) : new Schema();
  }

  async #describe(): Promise<Description | undefined> {
    const { format, sources, signal } = this.#options;
    signal.throwIfAborted();
    if (this.#description || !format.describe) return this.#description;
    const files = this.files.length > 0 ? this.files : this.#snapshot.files.slice(0, 1);
    const columns = new Set<string>();
    let schema: Schema | undefined;
    const describe = async (file: DataFile): Promise<FileDescription> =>
      format.describe!(await sources.open(file));
    const descriptions = await pMap(files, describe, REQUESTS);
    for (const [i, { schema: own }] of descriptions.entries()) {
      for (const { name } of own.fields) columns.add(name);
      const where = (): string =>
        `${files[i]!.name} does not fit the files before it in ${this.#options.place}`;
      schema = widen(schema, this.#complete(own), where);
    }
    this.#checkColumns(columns);
    schema ??= this.#complete(this.#writtenSchema());
    return (this.#description = { schema, files: new Map(files.map((file, i) => [file, descriptions[i]!])) });
  }
}
