import { escaped, LineBuffer } from '../entities/line-buffer.js';
import type { Family } from './families.js';

// Families are stored as JSON Lines, so that they can be written as bytes, and files of them joined unparsed.

const ending = Buffer.from('"]\n');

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
  #isOpen = false;
  #typeName?: string;
  #parent?: string;

  constructor(output: string) {
    this.#output = output;
  }

  add(typeName: string, parent: string, segment: string, print: string): void {
    if (parent !== this.#parent || typeName !== this.#typeName)
      this.open(Buffer.from(this.headingOf(typeName, parent)));
    this.#typeName = typeName;
    this.#parent = parent;
    this.#out.add(`${escaped(segment)}/${print}/`);
  }

  /** A family's line, up to its members. */
  headingOf(typeName: string, parent: string): string {
    return `${JSON.stringify([this.#output, typeName, parent]).slice(0, -1)},"`;
  }

  /** Starts a family's line. The caller then writes each member as `segment/print/`, escaped for JSON. */
  open(heading: Uint8Array): LineBuffer {
    this.#close();
    this.#isOpen = true;
    this.#out.reserve(heading.length);
    this.#out.bytes(heading);
    return this.#out;
  }

  finish(): Buffer[] {
    this.#close();
    return this.#out.takeAll();
  }

  #close(): void {
    if (!this.#isOpen) return;
    this.#out.trim('/');
    this.#out.reserve(ending.length);
    this.#out.bytes(ending);
  }
}
