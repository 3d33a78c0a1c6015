import { setImmediate as nextTurn } from 'node:timers/promises';

const longestStretchMs = 100;

/** Lets a long computation give way now and then: heartbeats and cancellations wait for the event loop's next turn. */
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
