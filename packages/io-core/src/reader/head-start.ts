/** A stream whose first item is already on its way. */
export class HeadStart<T> implements AsyncIterable<T> {
  readonly #items: AsyncGenerator<T>;
  #first?: Promise<IteratorResult<T>>;

  constructor(items: AsyncGenerator<T>) {
    this.#items = items;
    this.#first = items.next();
    // A failure is thrown in its turn, to whoever iterates.
    this.#first.catch(() => undefined);
  }

  [Symbol.asyncIterator](): AsyncIterator<T> {
    return {
      next: () => {
        const result = this.#first ?? this.#items.next();
        this.#first = undefined;
        return result;
      },
      return: () => this.#items.return(undefined),
    };
  }

  /** Frees what the stream holds, if it will not be read after all. */
  async cancel(): Promise<void> {
    await this.#items.return(undefined).catch(() => undefined);
  }
}
