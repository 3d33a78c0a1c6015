import type { Row } from '@quarrykit/io-core';
import { isFloatWord, type Parsed } from './parse.js';

/** A place in the rows: a column, a field of a struct, or the items of a list. */
class Place {
  /** Whether the first value here, other than nulls and float words, is a number. Undefined until one is seen. */
  numeric: boolean | undefined;
  #parts: Map<string | null, Place> | undefined;

  part(parent: object, key: string): Place {
    const name = Array.isArray(parent) ? null : key;
    let part = (this.#parts ??= new Map<string | null, Place>()).get(name);
    if (!part) this.#parts.set(name, (part = new Place()));
    return part;
  }

  note(value: unknown): void {
    if (value === null || (typeof value === 'string' && isFloatWord(value))) return;
    this.numeric ??= typeof value === 'number' || typeof value === 'bigint';
    if (typeof value === 'object') for (const key in value) this.part(value, key).note((value as Row)[key]);
  }
}

/**
 * Turns `"NaN"`, `"Infinity"` and `"-Infinity"` into numbers in columns of numbers, and leaves them as text in others.
 * To tell which, it reads the file a second time, only as far as it must, so batch sizes never change the answer.
 */
export class FloatWords {
  readonly #root = new Place();

  constructor(readonly lookAhead: AsyncGenerator<Parsed>) {}

  async revive(rows: readonly Row[]): Promise<void> {
    const words: { parent: Row; key: string; place: Place }[] = [];
    const collect = (parent: Row, place: Place): void => {
      for (const key in parent) {
        const value = parent[key];
        if (typeof value === 'object' && value !== null) collect(value as Row, place.part(parent, key));
        else if (typeof value === 'string' && isFloatWord(value))
          words.push({ parent, key, place: place.part(parent, key) });
      }
    };
    for (const row of rows) collect(row, this.#root);
    for (const { parent, key, place } of words) {
      while (place.numeric === undefined) {
        const next = await this.lookAhead.next();
        if (next.done) place.numeric = false;
        else for (const row of next.value.rows) this.#root.note(row);
      }
      if (place.numeric) parent[key] = Number(parent[key]);
    }
  }

  async close(): Promise<void> {
    await this.lookAhead.return(undefined);
  }
}
