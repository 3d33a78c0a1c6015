import { mkdtempSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Readable } from 'node:stream';
import { QuarrykitError } from '@quarrykit/objectstore';

/** What must not outlive a task: its temporary files, its open streams and its writes. */
export class Scope {
  readonly signal: AbortSignal;
  readonly #end = new AbortController();
  readonly #streams = new Set<Readable>();
  readonly #writes = new Set<Promise<unknown>>();
  #tmpDir?: string;

  constructor(signal?: AbortSignal) {
    this.signal = signal ? AbortSignal.any([signal, this.#end.signal]) : this.#end.signal;
  }

  get tmpDir(): string {
    this.signal.throwIfAborted();
    return (this.#tmpDir ??= mkdtempSync(join(tmpdir(), 'quarrykit-task-')));
  }

  own(stream: Readable): Readable {
    this.#streams.add(stream);
    return stream.once('close', () => this.#streams.delete(stream));
  }

  async track<T>(write: () => Promise<T>): Promise<T> {
    this.signal.throwIfAborted();
    const writing = write();
    this.#writes.add(writing);
    try {
      return await writing;
    } finally {
      this.#writes.delete(writing);
    }
  }

  /** Waits for the writes that the task began and did not wait for, and fails if one does. */
  async finishWrites(): Promise<void> {
    while (this.#writes.size > 0) await Promise.all(this.#writes);
  }

  async close(): Promise<void> {
    this.#end.abort(
      new QuarrykitError('TASK_ENDED', 'The task has ended, and its context with it. Await each call.'),
    );
    for (const stream of this.#streams) stream.destroy();
    await Promise.allSettled(this.#writes);
    if (this.#tmpDir) await rm(this.#tmpDir, { recursive: true, force: true, maxRetries: 3 });
  }
}
