import type { ByteRange } from '@quarrykit/objectstore';
import type { RecordBatch, Schema } from 'apache-arrow';
import type { DeclaredSchema, Row } from './arrow/index.js';
import type { ColumnBounds } from './filter.js';

/** One file's bytes. A format sees these, never where they are kept. */
export interface ByteSource {
  /** The path or URI, for messages. */
  readonly name: string;
  readonly size: number;
  /** Given `room`, of the range's size, a source may fill and return it, which saves its caller a copy. */
  read(range: ByteRange, room?: Uint8Array): Promise<Uint8Array>;
  stream(): AsyncIterable<Uint8Array>;
}

export interface DecodeOptions {
  /** The rows to aim for in a batch. The reader cuts any batch that has more. */
  readonly batchSize: number;
  /** The columns that are needed. Those that the file lacks are ignored, and the reader drops any others. */
  readonly columns?: readonly string[];
  /** False when no row within these bounds can pass the reader's filter, so that part may be skipped. */
  readonly mayMatch?: (boundsOf: (column: string) => ColumnBounds | undefined) => boolean;
  /** Types to take in place of inference, for a format whose files state none. */
  readonly schema?: DeclaredSchema;
  /** The schema that `describe` gave for this very file, which need not be worked out again. */
  readonly described?: Schema;
  /** The batches are bound for rows, so a column that `describe` gave as text may come as a dictionary of it. */
  readonly preferDictionaries?: boolean;
  /** This format's own `encode` wrote the file, so nothing in it is a title, an empty row or a total. */
  readonly isOwn?: boolean;
  readonly signal?: AbortSignal;
}

export interface EncodeOptions {
  /** The schema of every batch. */
  readonly schema: Schema;
  /** One of the format's `compressions`. */
  readonly compression: string;
}

export interface EncodedBytes extends AsyncIterable<Uint8Array> {
  /** May be called with a chunk once the store is done with it. */
  readonly onWritten?: (chunk: Uint8Array) => void;
}

export interface FileDescription {
  readonly schema: Schema;
  readonly rowCount: number;
}

/** Turns bytes into Arrow batches and back. Chunking, upload, caching and statistics are not its concern. */
export interface Format {
  readonly name: string;
  /** With their dots. Files are written with the first. */
  readonly extensions: readonly [string, ...string[]];
  /** The first is the default. */
  readonly compressions: readonly [string, ...string[]];
  /** For a format whose files state their schema: reads it, without the data. */
  describe?(source: ByteSource): Promise<FileDescription>;
  decode(source: ByteSource, options: DecodeOptions): AsyncIterable<RecordBatch>;
  /**
   * For a format whose types show only once every value has been seen: looks through all the files of a table, and
   * gives what decodes each of them with those types.
   */
  survey?(sources: readonly ByteSource[], options: DecodeOptions): Promise<Pick<Format, 'decode'>>;
  /** Streams one file. */
  encode(batches: AsyncIterable<RecordBatch>, options: EncodeOptions): EncodedBytes;
  /** A shortcut to rows that does not go through Arrow. */
  decodeRows?(source: ByteSource, options: DecodeOptions): AsyncIterable<Row[]>;
  /**
   * A shortcut from rows, for a format of independent lines. Its files need no common schema, so the writer
   * encodes each piece on its own, with the first of `compressions`, then joins the pieces and gzips them itself.
   * Messages count rows after `firstRow`.
   */
  encodeRows?(rows: readonly Row[], firstRow?: number): Uint8Array;
}
