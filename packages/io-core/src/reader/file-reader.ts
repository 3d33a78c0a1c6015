import { Readable } from 'node:stream';
import { type ObjectLocation, QuarrykitError } from '@quarrykit/objectstore';
import type { RecordBatch, Schema } from 'apache-arrow';
import pMap from 'p-map';
import type { Row } from '../arrow/index.js';
import { collectRows, DataframeType, type Scan, toRows } from '../dataframe-type.js';
import type { Format } from '../format.js';
import { jobSignal, locationOf } from '../job.js';
import { Dataset } from './dataset.js';
import { checkReaderOptions, DEFAULT_BATCH_ROWS, type ReaderOptions } from './options.js';
import { takeSnapshot } from './snapshot.js';
import { Sources } from './sources.js';

/** What a reader gives: `T[]` for rows, and otherwise the backend's frame. */
export type FrameOf<T, Frame> = Frame extends Row[] ? T[] : Frame;

export interface FileInfo {
  /** Relative to the reader's folder, as `fileNames` takes it. */
  readonly name: string;
  /** Its path or URI. */
  readonly location: string;
  /** In bytes. */
  readonly size: number;
}

async function* flatten<T>(files: AsyncIterable<AsyncIterable<T>>): AsyncGenerator<T> {
  for await (const file of files) yield* file;
}

/** Cuts and gathers pieces into groups of `size` rows, and a last one of the rest. */
async function* regroup<Piece extends RecordBatch | Row[]>(
  pieces: AsyncIterable<Piece>,
  size: number,
): AsyncGenerator<Piece[]> {
  const group: Piece[] = [];
  let room = size;
  for await (const piece of pieces) {
    const length = Array.isArray(piece) ? piece.length : piece.numRows;
    for (let start = 0; start < length;) {
      const count = Math.min(room, length - start);
      group.push(count === length ? piece : (piece.slice(start, start + count) as Piece));
      start += count;
      room -= count;
      if (room > 0) continue;
      yield group.splice(0);
      room = size;
    }
  }
  if (group.length > 0) yield group;
}

/**
 * Reads a file, or a folder as one table. The files are chosen on first use and stay the same until `close`.
 * `T` is the type of a row, which is taken on trust.
 */
export class FileReader<T = Row, Frame = Row[]> implements AsyncDisposable {
  readonly #format: Format;
  readonly #options: ReaderOptions<Frame>;
  readonly #location: ObjectLocation;
  readonly #type: DataframeType;
  readonly #stop = new AbortController();
  readonly #signal: AbortSignal;
  readonly #sources: Sources;
  #dataset?: Promise<Dataset>;

  constructor(format: Format, options: ReaderOptions<Frame>) {
    checkReaderOptions(options);
    this.#format = format;
    this.#options = options;
    this.#location = locationOf(options);
    this.#type = options.dataframeType ?? DataframeType.rows;
    this.#signal = jobSignal(this.#stop, options.signal);
    this.#sources = new Sources(this.#location.store, { ...options, signal: this.#signal });
  }

  /** Everything, as one frame. */
  async read(): Promise<FrameOf<T, Frame>> {
    const dataset = await this.#open();
    // Without a stated schema, the types are final only once every batch has been seen.
    const streamsRows =
      this.#type === DataframeType.rows && (dataset.hasRowShortcut || 'describe' in this.#format);
    const frame = streamsRows ? collectRows(flatten(this.#rows(dataset))) : this.#type.from(this.scan());
    return (await frame) as FrameOf<T, Frame>;
  }

  /** Frames of `chunkSize` rows, and a shorter one at the end of each file. None is empty. */
  async *readBatches(): AsyncGenerator<FrameOf<T, Frame>> {
    const dataset = await this.#open();
    const { chunkSize = DEFAULT_BATCH_ROWS } = this.#options;
    if (this.#type === DataframeType.rows) {
      for await (const file of this.#rows(dataset)) {
        for await (const group of regroup(file, chunkSize)) {
          this.#signal.throwIfAborted();
          yield (await collectRows(group)) as FrameOf<T, Frame>;
        }
      }
      return;
    }
    for await (const file of dataset.batches()) {
      for await (const group of regroup(file, chunkSize)) {
        this.#signal.throwIfAborted();
        const schema = (): Promise<Schema> => Promise.resolve(group.at(-1)!.schema);
        yield (await this.#type.from({ batches: () => Readable.from(group), schema })) as FrameOf<T, Frame>;
      }
    }
  }

  /** The data as Arrow batches, whatever the `dataframeType`: what a backend or a writer takes. */
  scan(): Scan {
    const open = (): Promise<Dataset> => this.#open();
    return {
      async *batches() {
        yield* flatten((await open()).batches());
      },
      schema: () => this.schema(),
      localFiles: async () => {
        const dataset = await open();
        if (!(await dataset.isVerbatim())) return undefined;
        const paths = await pMap(dataset.files, (file) => this.#sources.pin(file), { concurrency: 4 });
        const rowCount = await dataset.countRows();
        return { format: this.#format.name, paths, rowCount, areCopies: !this.#location.store.localPath };
      },
    };
  }

  /** The files that will be read, in order. */
  async files(): Promise<FileInfo[]> {
    const { files } = await this.#open();
    return files.map(({ name, info }) => ({
      name,
      location: this.#location.store.locate(info.key),
      size: info.size,
    }));
  }

  /** The schema that covers every file. It takes a pass over the data where the files state none. */
  async schema(): Promise<Schema> {
    return (await this.#open()).schema();
  }

  /** It takes a pass over the data where there is a filter, or the files state no count. */
  async countRows(): Promise<number> {
    return (await this.#open()).countRows();
  }

  /** Stops any read in progress and, with `cleanupOnClose`, removes this reader's downloads. */
  async close(): Promise<void> {
    const { store, key } = this.#location;
    this.#stop.abort(
      new QuarrykitError('READER_CLOSED', `The reader of ${store.locate(key)} is closed. Open a new one.`),
    );
    await this.#sources.close();
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  async *#rows(dataset: Dataset): AsyncGenerator<AsyncIterable<Row[]>> {
    const preferDictionaries = !this.#options.schema;
    if (dataset.hasRowShortcut) yield* dataset.rows();
    else for await (const batches of dataset.batches({ preferDictionaries })) yield toRows(batches);
  }

  async #open(): Promise<Dataset> {
    this.#signal.throwIfAborted();
    const { store, key } = this.#location;
    const options = { ...this.#options, store, key, format: this.#format, signal: this.#signal };
    try {
      return await (this.#dataset ??= takeSnapshot(options).then(
        (snapshot) => new Dataset(snapshot, { ...options, sources: this.#sources, place: store.locate(key) }),
      ));
    } catch (error) {
      this.#dataset = undefined;
      throw error;
    }
  }
}
