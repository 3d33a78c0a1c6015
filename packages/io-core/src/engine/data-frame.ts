import { QuarrykitError } from '@quarrykit/objectstore';
import type { RecordBatch } from 'apache-arrow';
import { DataframeType } from '../dataframe-type.js';
import { checkReaderOptions } from '../reader/options.js';
import type { Column } from './columns.js';
import type { FrameType, OpenOptions } from './handlers.js';
import { type DataFrameLiteral, literalOf, type Reference } from './literal.js';
import { type Preview, previewOf, type PreviewOptions } from './preview.js';
import { scanOf } from './scans.js';

/** A table that is still in memory. `uri` and `format` say where and how it is to be written. */
export interface Wrapped extends Partial<Reference> {
  readonly value: unknown;
  readonly type: FrameType;
}

export type Content = Reference | Wrapped;

/** A frame opened as one type. */
export interface Reading<Frame> extends AsyncDisposable {
  read(): Promise<Frame>;
  readBatches(): AsyncIterable<Frame>;
}

type Open = <Frame>(
  content: Content,
  type: FrameType<Frame>,
  options: OpenOptions,
) => Promise<Reading<Frame>>;

// Registered by name, so that it holds across copies of this package.
export const CONTENT = Symbol.for('quarrykit.dataframe');

export function isDataFrame(value: unknown): value is DataFrame {
  return CONTENT in Object(value);
}

/** A lazy reference to a table, or a table that is yet to be stored. An engine makes them; none ever changes. */
export class DataFrame<Frame = unknown> {
  readonly [CONTENT]: Content;
  readonly [Symbol.toStringTag] = 'Quarrykit DataFrame';
  readonly #open: Open;
  readonly #opened?: { readonly type: FrameType<Frame>; readonly options: OpenOptions };

  constructor(content: Content, open: Open, opened?: { type: FrameType<Frame>; options: OpenOptions }) {
    this[CONTENT] = content;
    this.#open = open;
    this.#opened = opened;
  }

  get uri(): string | undefined {
    return this[CONTENT].uri;
  }

  get format(): string | undefined {
    return this[CONTENT].format;
  }

  /** As declared, or as the literal has them. */
  get columns(): readonly Column[] | undefined {
    return this[CONTENT].columns;
  }

  get columnNames(): string[] | undefined {
    return this.columns?.map(({ name }) => name);
  }

  /** As the literal has it. */
  get rowCount(): number | undefined {
    return this[CONTENT].rowCount;
  }

  get hash(): string | undefined {
    return this[CONTENT].hash;
  }

  /** The same frame, to be read as `type`. Nothing is read until `all` or `iter`. */
  open<Opened>(type: FrameType<Opened>, options: OpenOptions = {}): DataFrame<Opened> {
    if (typeof type !== 'function' && !('from' in Object(type))) {
      const message = 'open takes a backend, such as DataframeType.arrow, or a class that has a decoder.';
      throw new QuarrykitError('INVALID_ARGUMENT', message);
    }
    checkReaderOptions({ ...options, path: '' });
    return new DataFrame(this[CONTENT], this.#open, { type, options });
  }

  /** Everything, as one frame of the opened type. */
  async all(): Promise<Frame> {
    await using reading = await this.#start();
    return await reading.read();
  }

  /** Streams frames of at most `chunkSize` rows. None is empty. */
  async *iter(): AsyncGenerator<Frame> {
    await using reading = await this.#start();
    yield* reading.readBatches();
  }

  /** The first rows, to show in a terminal or a page. It reads no further than it must. */
  preview(options: PreviewOptions = {}): Promise<Preview> {
    const opened = this.#opened?.options;
    const { filter } = opened ?? {};
    const chunks = this.open(DataframeType.arrow, { ...opened, chunkSize: 1000 });
    async function* batches(): AsyncGenerator<RecordBatch> {
      let isEmpty = true;
      for await (const table of chunks.iter()) {
        isEmpty = false;
        yield* table.batches;
      }
      if (isEmpty) yield* DataframeType.arrow.toBatches(await chunks.all());
    }
    return previewOf(scanOf(batches), { rowCount: filter ? undefined : this.rowCount, ...options });
  }

  /** The selection that `open` was given, which a stored copy must keep. */
  get selection(): Pick<OpenOptions, 'columns' | 'filter'> | undefined {
    const { columns, filter } = this.#opened?.options ?? {};
    return (columns ?? filter?.length) ? { columns, filter } : undefined;
  }

  toJSON(): DataFrameLiteral {
    const content = this[CONTENT];
    if (!('value' in content) && !this.selection) return literalOf(content);
    const message = "This frame's rows are not stored yet. Pass on the result of engine.toLiteral(frame).";
    throw new QuarrykitError('INVALID_ARGUMENT', message);
  }

  #start(): Promise<Reading<Frame>> {
    if (this.#opened) return this.#open(this[CONTENT], this.#opened.type, this.#opened.options);
    const message =
      'No dataframe type is set. Read through open, as in frame.open(DataframeType.arrow).all().';
    throw new QuarrykitError('NO_DATAFRAME_TYPE', message);
  }
}
