import { randomUUID } from 'node:crypto';
import {
  type DownloadCache,
  type Logger,
  type ObjectLocation,
  QuarrykitError,
  resolveLocation,
  type StoreOptions,
} from '@quarrykit/objectstore';
import type { RecordBatch, Schema } from 'apache-arrow';
import type { DataframeType, Scan } from '../dataframe-type.js';
import { hasExtensionOf } from '../folder/slot.js';
import type { Format } from '../format.js';
import { invalidOption } from '../job.js';
import { columnsOf, type DeclaredColumns } from './columns.js';
import { CONTENT, type Content, DataFrame, isDataFrame, type Reading, type Wrapped } from './data-frame.js';
import { copyInto, describeFiles, type Files, formatsAt, openFiles, writeFiles } from './files.js';
import { type FrameType, isBackend, type OpenOptions } from './handlers.js';
import {
  checkLiteral,
  type DataFrameLiteral,
  isStoreProtocol,
  literalOf,
  protocolOf,
  redeclared,
  type Reference,
} from './literal.js';
import { readDecoded, readValue } from './readings.js';
import { isFormat, type RegisterOptions, type Registrable, Registry } from './registry.js';
import { batchesOf, conform, scanOf } from './scans.js';

export interface EngineOptions {
  /** The folder or URI under which `toLiteral` stores tables. Every worker must be able to reach it. */
  readonly rawDataPrefix?: string;
  /** The endpoint and keys for `s3://` and `gs://`. Default: the AWS SDK's own settings. */
  readonly storeOptions?: StoreOptions;
  readonly cache?: DownloadCache;
  readonly logger?: Logger;
}

export interface FrameOptions {
  /** Where the table is, or is to be written. */
  readonly uri?: string;
  /** Default: the extension's, or else that of a folder's files, or else the type's default. */
  readonly format?: string;
  /** The frame then has just these, with these types. Data that lacks one, or does not fit, is an error. */
  readonly columns?: DeclaredColumns;
  readonly hash?: string;
}

export interface LiteralOptions extends FrameOptions {
  readonly signal?: AbortSignal;
}

/** A backend whose frame is a scan, to pass a stream of batches where a value is expected. */
const streamed: DataframeType<Scan> = {
  name: 'stream',
  is: (value): value is Scan => 'batches' in Object(value),
  from: (scan) => Promise.resolve(scan),
  toBatches: batchesOf,
};

function stated({ uri, format, columns, hash }: FrameOptions): Partial<Reference> {
  const all = Object.entries({
    uri,
    format: format || undefined,
    columns: columns && columnsOf(columns),
    hash,
  });
  return Object.fromEntries(all.filter(([, value]) => value !== undefined));
}

/** Turns tables into literals and back, by type, protocol and format. */
export class DataFrameTransformerEngine {
  readonly #options: EngineOptions;
  readonly #registry = new Registry();

  constructor(options: EngineOptions = {}) {
    this.#options = options;
  }

  /** Adds formats, backends, encoders and decoders. Options, if any, come last. */
  register(...items: Registrable[] | [...Registrable[], RegisterOptions]): this {
    const last = Object(items.at(-1)) as object;
    const hasOptions = items.length > 1 && last.constructor === Object && !('name' in last || 'type' in last);
    for (const item of hasOptions ? items.slice(0, -1) : items)
      this.#registry.add(item as Registrable, hasOptions ? last : {});
    return this;
  }

  /** A reference to a table that exists. There is no I/O until it is read. */
  dataFrame(options: FrameOptions & { readonly uri: string }): DataFrame {
    const { uri } = options;
    if (typeof uri !== 'string' || uri === '') throw invalidOption('uri', uri, 'a path or a URI');
    return this.#frame({ ...stated(options), uri });
  }

  /** A frame around a table in memory. There is no I/O until `toLiteral`. */
  wrap(value: unknown, options: FrameOptions = {}): DataFrame {
    const type = this.#registry.typeOf(value);
    if (type) return this.#frame({ ...stated(options), value, type });
    const name = value == null ? String(value) : (Object(value) as object).constructor.name;
    const message = `A value of type ${name} is not a table that this engine knows. Register its backend, or an encoder for it.`;
    throw new QuarrykitError('NO_HANDLER', message);
  }

  /** Whether a value is rows, or a frame of a registered backend or class. */
  isTable(value: unknown): boolean {
    return this.#registry.typeOf(value) !== undefined;
  }

  /** `columns` declares what the consumer needs, in place of the literal's own. There is no I/O. */
  fromLiteral(literal: DataFrameLiteral, { columns }: Pick<FrameOptions, 'columns'> = {}): DataFrame {
    checkLiteral(literal);
    return this.#frame(columns ? redeclared(literal, columnsOf(columns)) : literal);
  }

  /**
   * Stores a table, and gives its literal. A reference is checked and not copied, unless other workers could not
   * reach it, another format or URI is asked for, or it was opened with `columns` or `filter`.
   */
  async toLiteral(table: unknown, options: LiteralOptions = {}): Promise<DataFrameLiteral> {
    const { signal } = options;
    const frame = isDataFrame(table) ? table : this.wrap(table);
    const [content, asked, { selection }] = [frame[CONTENT], stated(options), frame];
    if ('value' in content && !selection)
      return literalOf(await this.#store({ ...content, ...asked }, signal));

    let { format } = content;
    if (!('value' in content)) {
      format = await this.#formatOf(content, signal);
      const isSame = (asked.format ?? format) === format && (asked.uri ?? content.uri) === content.uri;
      const { rowCount } = asked.columns ? redeclared(content, asked.columns) : content;
      if (isSame && !selection)
        return literalOf(await this.#share({ ...content, ...asked, format, rowCount }, signal));
    }
    await using reading = await this.#read(content, streamed, { ...selection, signal });
    const kept = 'value' in content ? { uri: content.uri, format } : {};
    const value = await reading.read();
    return literalOf(await this.#store({ ...kept, ...asked, value, type: streamed }, signal));
  }

  #frame(content: Content): DataFrame {
    return new DataFrame(content, (...args) => this.#read(...args));
  }

  #locate(uri: string): ObjectLocation {
    return resolveLocation(uri, this.#options.storeOptions);
  }

  #files(uri: string, format: Format, signal?: AbortSignal): Files {
    return { ...this.#locate(uri), format, signal, cache: this.#options.cache, logger: this.#options.logger };
  }

  #newUri(): string {
    const { rawDataPrefix } = this.#options;
    if (!rawDataPrefix)
      throw invalidOption('rawDataPrefix', rawDataPrefix, 'a folder or URI to store tables in');
    return `${rawDataPrefix.replace(/\/+$/, '')}/${randomUUID().replaceAll('-', '')}`;
  }

  async #formatOf({ uri, format }: Reference, signal?: AbortSignal): Promise<string | undefined> {
    if (format !== undefined || !isStoreProtocol(protocolOf(uri))) return format;
    const [found, other] = await formatsAt(this.#registry.formats, this.#locate(uri), signal);
    if (!found || !other) return found?.name;
    const message = `${uri} holds both ${found.name} and ${other.name} files. Say which to read with format.`;
    throw new QuarrykitError('UNKNOWN_FORMAT', message);
  }

  async #read<Frame>(
    content: Content,
    type: FrameType<Frame>,
    options: OpenOptions,
  ): Promise<Reading<Frame>> {
    if ('value' in content) return readValue(content, type, options);
    const { uri, columns: declared } = content;
    const format = await this.#formatOf(content, options.signal);
    const decoder = this.#registry.find('decoder', type, protocolOf(uri), format);
    if (!isFormat(decoder))
      return readDecoded(decoder, type, {
        ...options,
        uri,
        format,
        declared,
        location: () => this.#locate(uri),
      });
    const files = this.#files(uri, decoder, options.signal);
    const dataframeType = type as DataframeType<Frame>;
    return (await openFiles(files, content, { ...options, dataframeType })) as Reading<Frame>;
  }

  async #store(content: Wrapped, signal?: AbortSignal): Promise<Reference> {
    const { value, type, columns: declared, hash } = content;
    const given = content.uri ?? this.#newUri();
    const uri = protocolOf(given) === 'file' ? this.#absolute(given) : given;
    const protocol = (content.uri ? undefined : this.#registry.defaultProtocol(type)) ?? protocolOf(uri);
    const format =
      content.format ??
      this.#registry.formats.find((it) => isStoreProtocol(protocol) && hasExtensionOf(it, uri))?.name ??
      this.#registry.defaultFormat(type, protocol);
    const encoder = this.#registry.find('encoder', type, protocol, format);

    const batches = (): AsyncIterable<RecordBatch> =>
      conform((type as DataframeType).toBatches(value), `the ${type.name} frame`, { declared, signal });
    const scan = scanOf(batches);
    const columnsIn = (schema: Schema): Reference['columns'] => declared ?? columnsOf(schema);
    if (isFormat(encoder)) {
      const rowCount = await writeFiles(this.#files(uri, encoder, signal), scan.batches());
      return { uri, format, columns: columnsIn(await scan.schema()), rowCount, hash };
    }
    const converts = isBackend(encoder.type) && (declared !== undefined || encoder.type.name !== type.name);
    const frame = converts ? await encoder.type.from(scan) : value;
    const request = { uri, format, declared, signal, location: () => this.#locate(uri) };
    const written = await encoder.encode(frame, request);
    return { uri, columns: declared, hash, ...written, format: format ?? encoder.format };
  }

  #absolute(uri: string): string {
    const { store, key } = this.#locate(uri);
    return store.locate(key);
  }

  /** Checks a reference, and uploads one that only this machine can see when the raw data is kept elsewhere. */
  async #share(reference: Reference, signal?: AbortSignal): Promise<Reference> {
    let { uri } = reference;
    const protocol = protocolOf(uri);
    const format = this.#registry.formats.find(({ name }) => name === reference.format);
    const found =
      format && isStoreProtocol(protocol)
        ? await describeFiles(this.#files(uri, format, signal), reference.columns)
        : {};
    if (format && isStoreProtocol(protocol) && reference.columns && reference.rowCount === undefined) {
      // The first batch shows a wrong type now, and not in the next task.
      await using reading = await this.#read(reference, streamed, { chunkSize: 1000, signal });
      const first = (await reading.read()).batches()[Symbol.asyncIterator]();
      await first.next();
      await first.return?.();
    }
    if (protocol === 'file') {
      const isShared = protocolOf(this.#options.rawDataPrefix ?? '') === 'file';
      uri = isShared
        ? this.#absolute(uri)
        : await copyInto(this.#locate(uri), this.#locate(this.#newUri()), signal);
    }
    return { ...reference, ...found, uri, columns: reference.columns ?? found.columns };
  }
}
