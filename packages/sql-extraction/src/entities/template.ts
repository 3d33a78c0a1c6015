import { randomUUID } from 'node:crypto';
import { escaped } from './line-buffer.js';
import { segment } from './names.js';

/** A name as it stands in JSON text: by itself, and as part of a qualified name. */
export type Spelling = readonly [name: Uint8Array, segment: Uint8Array];

export function spellingOf(name: string): Spelling {
  return [Buffer.from(escaped(name)), Buffer.from(escaped(segment(name)))];
}

const mark = randomUUID();
const blanks = new RegExp(`${mark}(\\d)(/|%2F)`);

/** Stands in for the name at this depth of a place. Its slash shows where it has been made into a segment. */
export const blank = (depth: number): string => `${mark}${depth}/`;

/** JSON text that was made once for a place of `blank` names, and is filled in for each real one. */
export class Template {
  readonly #start: Buffer;
  readonly #blanks: { readonly depth: number; readonly form: 0 | 1; readonly following: Buffer }[] = [];
  #filled = new Uint8Array();

  constructor(text: string) {
    const parts = text.split(blanks);
    this.#start = Buffer.from(parts[0]!);
    for (let at = 1; at < parts.length; at += 3) {
      const [depth, slash, following] = parts.slice(at, at + 3);
      this.#blanks.push({ depth: +depth!, form: slash === '/' ? 0 : 1, following: Buffer.from(following!) });
    }
  }

  /** The result holds until the next call. */
  fill(place: readonly Spelling[]): Uint8Array {
    let size = this.#start.length;
    for (const { depth, form, following } of this.#blanks)
      size += place[depth]![form].length + following.length;
    if (size > this.#filled.length) (this.#filled = new Uint8Array(2 * size)).set(this.#start);

    const filled = this.#filled;
    let at = this.#start.length;
    for (const { depth, form, following } of this.#blanks) {
      const name = place[depth]![form];
      filled.set(name, at);
      filled.set(following, at + name.length);
      at += name.length + following.length;
    }
    return filled.subarray(0, size);
  }
}
