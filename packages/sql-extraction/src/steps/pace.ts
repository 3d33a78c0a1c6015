import { setImmediate as nextTurn } from 'node:timers/promises';

const longestStretchMs = 1;

/**
 * Lets a long computation give way often. Heartbeats and cancellations wait for the event loop's next turn, and so
 * does every write of the steps beside it, which the system could be doing on another core.
 */
export class Pace {
  #since = performance.now();

  get isDue(): boolean {
    return performance.now() - this.#since > longestStretchMs;
  }

  async giveWay(signal: AbortSignal): Promise<void> {
    await nextTurn();
    signal.throwIfAborted();
    this.#since = performance.now();
  }
}
