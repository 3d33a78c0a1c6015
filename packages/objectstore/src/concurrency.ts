/** Aborts when any of these does. Listening to it spares theirs, on which Node warns from the eleventh listener. */
export function ownSignal(...signals: (AbortSignal | undefined)[]): AbortSignal {
  return AbortSignal.any(signals.filter((signal) => signal !== undefined));
}

/** Waits for a call that cannot be aborted itself, but only until the signal is. */
export function unlessAborted<T>(signal: AbortSignal, call: () => Promise<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    const onAbort = (): void => reject(signal.reason as Error);
    signal.addEventListener('abort', onAbort);
    void Promise.resolve(call())
      .then(resolve, reject)
      .finally(() => signal.removeEventListener('abort', onAbort));
  });
}

export function* groupsOf<T>(items: readonly T[], size: number): Generator<T[]> {
  for (let start = 0; start < items.length; start += size) yield items.slice(start, start + size);
}

/**
 * Runs `work` on each item, a few at once, and takes an item only when there is room for it.
 * The first failure aborts the others, and is thrown once they have stopped: no write outlives the call.
 */
export async function forEachConcurrently<T>(
  items: Iterable<T> | AsyncIterable<T>,
  { concurrency, signal: outer }: { readonly concurrency: number; readonly signal?: AbortSignal },
  work: (item: T, signal: AbortSignal) => Promise<void>,
): Promise<void> {
  const failure = new AbortController();
  const signal = ownSignal(outer, failure.signal);
  const running = new Set<Promise<unknown>>();
  try {
    for await (const item of items) {
      signal.throwIfAborted();
      const task = work(item, signal)
        .catch((error: unknown) => failure.abort(error))
        .finally(() => running.delete(task));
      running.add(task);
      if (running.size >= concurrency) await Promise.race(running);
    }
  } catch (error) {
    failure.abort(error);
  }
  await Promise.all(running);
  failure.signal.throwIfAborted();
}
