import { availableParallelism } from 'node:os';
import type { Tinypool } from 'tinypool';

/** Each thread holds its own buffers, so more of them would cost more memory than they save time. */
export const workerCount = Math.min(availableParallelism(), 4);

/** An idle thread is stopped after this long, which returns its memory. It never keeps the process alive. */
const IDLE_MILLISECONDS = 5000;

export interface WorkerTask {
  /** The URL of a built module. Each thread loads it once, so the less it imports, the sooner work starts. */
  readonly module: URL;
  /** The function, among its exports, that takes `input`. It must not keep the buffers there. */
  readonly name: string;
  readonly input: unknown;
  /** Bytes within `input` to move rather than copy. They may be unusable here afterwards. */
  readonly give?: Uint8Array;
}

let pool: Promise<Tinypool> | undefined;

/** About what it costs threads to load a format and Arrow, and to get up to speed. */
const START_MILLISECONDS = 150;
const recent = { milliseconds: 0, until: 0 };

/** Notes work that takes about this long, and gives how much there has been since threads would last have stopped. */
function recentWork(milliseconds: number): number {
  const now = performance.now();
  recent.milliseconds = (now < recent.until ? recent.milliseconds : 0) + milliseconds;
  recent.until = now + milliseconds + IDLE_MILLISECONDS;
  return recent.milliseconds;
}

/**
 * Whether work that would take about this long here repays starting threads, with the work that came just before it
 * and any that is known to follow.
 */
export function repaysWorkers(milliseconds: number, laterMilliseconds = 0): boolean {
  return recentWork(milliseconds) + laterMilliseconds > START_MILLISECONDS && workerCount > 1;
}

async function startPool(): Promise<Tinypool> {
  const { Tinypool } = await import('tinypool');
  return new Tinypool({
    filename: new URL('worker-entry.js', import.meta.url).href,
    minThreads: 0,
    maxThreads: workerCount,
    idleTimeout: IDLE_MILLISECONDS,
    // With a second task already waiting in its port, a thread does not idle while this one is busy.
    concurrentTasksPerWorker: 2,
    // The program's own flags, such as `--input-type` or a loader, may not suit a worker.
    execArgv: [],
    // Half of the default, which costs each thread 40 MB more and saves no time.
    resourceLimits: { maxYoungGenerationSizeMb: 24 },
  });
}

/**
 * Runs a function on the threads that all formats share, which start on first use. The buffers in its result
 * are moved back, not copied. An error that it throws keeps only its message and stack.
 */
export async function runInWorker<Result>({ module, name, input, give }: WorkerTask): Promise<Result> {
  pool ??= startPool();
  // Threads that are running cost nothing to start.
  recentWork(START_MILLISECONDS);
  // Part of a buffer, such as Node's shared slab, cannot be moved.
  const transferList = give && give.length === give.buffer.byteLength ? [give.buffer as ArrayBuffer] : [];
  return (await (await pool).run({ module: module.href, name, input }, { transferList })) as Result;
}

/** Maps in order, with up to `limit` calls under way at once. Leaving early waits for those to settle. */
export async function* mapAhead<Item, Result>(
  items: AsyncIterable<Item> | Iterable<Item>,
  limit: number,
  map: (item: Item) => Promise<Result>,
): AsyncGenerator<Result> {
  const pending: Promise<Result>[] = [];
  try {
    for await (const item of items) {
      const result = map(item);
      // It is awaited in its turn. Until then, its failure must not count as unhandled.
      result.catch(() => undefined);
      if (pending.push(result) >= limit) yield await pending.shift()!;
    }
    while (pending.length > 0) yield await pending.shift()!;
  } finally {
    await Promise.allSettled(pending);
  }
}
