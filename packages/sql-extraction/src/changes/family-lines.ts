import { escaped, LineBuffer } from '../entities/line-buffer.js';
import type { Family } from './families.js';

// Families are stored as JSON Lines, so that they can be written as bytes, and files of them joined unparsed.

/** The values of some whole lines. */
export function parseLines<T = Family>(bytes: Buffer): T[] {
  const values: T[] = [];
  for (let start = 0, end; start < bytes.length; start = end) {
    end = bytes.indexOf(0x0a, start) + 1 || bytes.length;
    values.push(JSON.parse(bytes.toString('utf8', start, end)) as T);
  }
  return values;
}

export function toLines(families: Iterable<Family>): Buffer[] {
  const out = new LineBuffer();
  for (const family of families) out.add(`${JSON.stringify(family)}\n`);
  return out.takeAll();
}

/** Notes a chunk's entities in the order that they are written. */
export class FamilyRecorder {
  readonly #output: string;
  readonly #out = new LineBuffer();
  #typeName?: string;
  #parent?: string;

  constructor(output: string) {
    this.#output = output;
  }

  add(typeName: string, parent: string, segment: string, print: string): void {
    this.begin(typeName, parent, 0).add(`${escaped(segment)}/${print}`);
  }

  /** Starts a member. The caller then writes its `segment/print`, escaped for JSON, in at most `size` bytes. */
  begin(typeName: string, parent: string, size: number): LineBuffer {
    const out = this.#out;
    const isNew = parent !== this.#parent || typeName !== this.#typeName;
    if (isNew) out.add(`${this.#ending()}${JSON.stringify([this.#output, typeName, parent]).slice(0, -1)},"`);
    this.#typeName = typeName;
    this.#parent = parent;
    out.reserve(size + 1);
    if (!isNew) out.ascii('/');
    return out;
  }

  finish(): Buffer[] {
    this.#out.add(this.#ending());
    return this.#out.takeAll();
  }

  #ending(): string {
    return this.#parent === undefined ? '' : '"]\n';
  }
}
