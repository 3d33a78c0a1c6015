import { PassThrough } from 'node:stream';

/** Lets a producer push to a consumer that pulls. The producer gets only a few items ahead. */
export class Pipe<Item, Result> {
  readonly #stream = new PassThrough({ objectMode: true, highWaterMark: 2 });
  readonly result: Promise<Result>;

  constructor(consume: (items: AsyncIterable<Item>) => Promise<Result>) {
    // Failures of either side are reported through `result`, to whoever pushes or waits next.
    this.#stream.on('error', () => undefined);
    this.result = consume(this.#stream);
    this.result.catch(() => undefined);
  }

  async push(item: Item): Promise<void> {
    await Promise.race([new Promise((resolve) => this.#stream.write(item, resolve)), this.result]);
    if (this.#stream.destroyed) await this.result;
  }

  end(): void {
    this.#stream.end();
  }

  destroy(): void {
    this.#stream.destroy();
  }
}
