import { hasCode, joinKey, messageOf, QuarrykitError } from '@quarrykit/objectstore';
import type { Manifest, WriterStatistics } from '../folder/manifest.js';
import { attemptId, settle, sweep } from '../folder/promotion.js';
import { attemptsPath, slotOf } from '../folder/slot.js';
import { locateFile, type Target } from '../folder/target.js';
import type { Format } from '../format.js';
import { jobSignal, locationOf } from '../job.js';
import { Chunker } from './chunker.js';
import { Encoder } from './encoder.js';
import { Intake, type WriterInput } from './intake.js';
import { checkWriterOptions, DEFAULT_FILE_ROWS, extensionOf, type WriterOptions } from './options.js';
import { Publication } from './publication.js';
import { retainCopies } from './retain.js';
import { Staging } from './staging.js';
import { saveStatistics, statisticsOf } from './statistics.js';

type WriterClass<Writer, Options> = new (options: Options) => Writer;

/**
 * Writes rows to a folder, as files of at most `chunkSize` rows. Nothing is visible until `close`, and then all of it
 * is. After any failure the writer discards what it staged, and every later call fails with the same error.
 */
export class FileWriter {
  readonly #options: WriterOptions;
  readonly #target: Target;
  readonly #stop = new AbortController();
  readonly #signal: AbortSignal;
  readonly #staging: Staging;
  readonly #encoder: Encoder;
  readonly #chunker: Chunker;
  readonly #intake: Intake;
  readonly #publication: Publication;
  /** The last call, which the next one waits for. */
  #queue?: Promise<unknown>;
  #closing?: Promise<WriterStatistics>;
  #discarding?: Promise<void>;

  constructor(format: Format, options: WriterOptions) {
    checkWriterOptions(format, options);
    const { compression, logger, mode = 'create', chunkSize = DEFAULT_FILE_ROWS } = options;
    const { store, key: folder } = locationOf(options, options.typename);
    const target = { store, folder, format, slot: slotOf(options), logger };
    const id = attemptId(mode);
    const signal = jobSignal(this.#stop, options.signal);
    const prefix = joinKey(folder, attemptsPath(format, target.slot.name), id, '_');

    this.#options = options;
    this.#target = target;
    this.#signal = signal;
    this.#staging = new Staging({ store, prefix, signal, logger, keepCopies: options.retainLocalCopy });
    const encoder = new Encoder(format, this.#staging, { compression, signal });
    this.#encoder = encoder;
    this.#chunker = new Chunker(encoder, { ...options, chunkSize });
    this.#intake = new Intake(format, this.#chunker, { ...options, signal });
    const extension = extensionOf(format, compression);
    this.#publication = new Publication({ target, id, mode, extension, encoder, signal });
  }

  /** Runs `fill`, then publishes what it wrote. If it throws, nothing is published. */
  static async use<Writer extends FileWriter, Options extends WriterOptions>(
    this: WriterClass<Writer, Options>,
    options: NoInfer<Options>,
    fill: (writer: Writer) => unknown,
  ): Promise<WriterStatistics> {
    return (await new this(options).#fill(fill, false)).statistics;
  }

  /**
   * Like `use`, for a step that may be retried or run twice at once. The first attempt to finish wins, and every
   * other gets its statistics and the `result` of its `fill`, which must be a small JSON value.
   */
  static async once<
    Result,
    Writer extends FileWriter = FileWriter,
    Options extends WriterOptions = WriterOptions,
  >(
    this: WriterClass<Writer, Options>,
    options: NoInfer<Options> & { readonly mode?: 'create' },
    fill: (writer: Writer) => Promise<Result>,
  ): Promise<{ statistics: WriterStatistics; result: Result }> {
    const writer = new this({ ...options, mode: 'create' });
    const adopt = async (): Promise<{ statistics: WriterStatistics; result: Result } | undefined> => {
      const winner = (await settle(writer.#target))?.value;
      if (winner) await writer.#tidy(winner);
      return winner && { statistics: winner.statistics, result: winner.result as Result };
    };
    writer.#signal.throwIfAborted();
    // `adopt` has just looked at the slot, so the first write need not.
    writer.#queue = Promise.resolve();
    try {
      return (await adopt()) ?? (await writer.#fill(fill, true));
    } catch (error) {
      const adopted = hasCode(error, 'SLOT_FINISHED') && (await adopt());
      if (!adopted) throw error;
      return adopted;
    }
  }

  /** What has been written so far, counting files that are not yet full. */
  get statistics(): WriterStatistics {
    const { chunkSize = DEFAULT_FILE_ROWS, typename } = this.#options;
    const rows = this.#intake.rowCount;
    const files = Math.max(this.#chunker.fileCount, Math.ceil(rows / chunkSize));
    return statisticsOf(this.#target.slot, rows, files, typename);
  }

  /**
   * Resolves once the rows are taken in, after which the caller may change or reuse them; that takes longer while the
   * store is behind. Arrow data is not copied, so leave its buffers as they are.
   */
  write(data: WriterInput): Promise<void> {
    return this.#enqueue(() => this.#intake.add(data));
  }

  /** Writes each item in turn. If the source throws, the writer fails with it. */
  async writeBatches(batches: Iterable<WriterInput> | AsyncIterable<WriterInput>): Promise<void> {
    try {
      for await (const batch of batches) await this.write(batch);
    } catch (error) {
      if (!this.#closing) await this.#discard(error);
      throw error;
    }
  }

  /** Publishes everything written. Calling it again gives the same answer. */
  close(): Promise<WriterStatistics> {
    return this.#close(undefined);
  }

  /** Discards everything written. Never throws, and does nothing once `close` has published. */
  async abort(): Promise<void> {
    const reason = new QuarrykitError(
      'WRITER_CLOSED',
      `The writer to ${locateFile(this.#target)} was aborted. Open a new one.`,
    );
    this.#stop.abort(reason);
    await this.#closing?.catch(() => undefined);
    await this.#discard(reason);
  }

  /** Writes whole lines that are already in the format's encoding. `bytes` is not copied: reuse it only after `onWritten`. */
  protected writeEncoded(
    bytes: Uint8Array,
    rowCount: number,
    offsetOfRow: (row: number) => number,
    onWritten?: () => void,
  ): Promise<void> {
    // A view of its own tells this call from another with the same bytes.
    const view = bytes.subarray();
    if (onWritten) this.#encoder.watch(view, onWritten);
    return this.#enqueue(() => this.#intake.addEncoded(view, rowCount, offsetOfRow));
  }

  async #fill<Result>(
    fill: (writer: this) => Result,
    remember: boolean,
  ): Promise<{ statistics: WriterStatistics; result: Awaited<Result> }> {
    try {
      const result = await fill(this);
      return { statistics: await this.#close(remember ? result : undefined), result };
    } catch (error) {
      await this.abort();
      throw error;
    }
  }

  #enqueue<T>(work: () => Promise<T>): Promise<T> {
    if (this.#closing && !this.#stop.signal.aborted) {
      const message = `The writer to ${locateFile(this.#target)} is closed. Open a new one, with mode 'append' to add rows.`;
      return Promise.reject(new QuarrykitError('WRITER_CLOSED', message));
    }
    const run = async (turn: Promise<unknown>): Promise<T> => {
      try {
        await turn;
        this.#signal.throwIfAborted();
        return await work();
      } catch (error) {
        await this.#discard(error);
        // What became of a claim matters more than a cancellation that came too late to stop it.
        throw this.#publication.mayBeClaimed ? error : this.#signal.reason;
      }
    };
    const call = run(this.#queue ?? this.#publication.checkSlot());
    this.#queue = call;
    return call;
  }

  #close(result: unknown): Promise<WriterStatistics> {
    return (this.#closing ??= this.#enqueue(async () => {
      const output = await this.#intake.finish();
      const { statistics } = this;
      const manifest = await this.#publication.publish(output, { statistics, result });
      this.#discarding = Promise.resolve();
      await this.#tidy(manifest);
      const { totalRecordCount: rows } = statistics;
      this.#options.logger?.info('Published', {
        folder: locateFile(this.#target),
        rows,
        files: output.files.length,
      });
      return statistics;
    }));
  }

  /** The rows are safe by now, so trouble here is no reason to fail the write. */
  async #tidy(manifest: Manifest): Promise<void> {
    const { retainLocalCopy, cache } = this.#options;
    const warn = (error: unknown): void => this.#warn(error);
    if (retainLocalCopy) await retainCopies(this.#target, manifest, this.#staging, cache).catch(warn);
    const chores = [
      sweep(this.#target, manifest),
      saveStatistics(this.#target, manifest),
      this.#staging.release(),
    ];
    await Promise.all(chores.map((chore) => chore.catch(warn)));
  }

  #discard(reason: unknown): Promise<void> {
    this.#stop.abort(reason);
    this.#chunker.destroy();
    const discard = (): Promise<void> =>
      this.#publication.mayBeClaimed ? this.#staging.release() : this.#staging.discard();
    return (this.#discarding ??= discard().catch((error: unknown) => this.#warn(error)));
  }

  #warn(error: unknown): void {
    this.#options.logger?.warn('Could not tidy up after a write', {
      folder: locateFile(this.#target),
      error: messageOf(error),
    });
  }
}
