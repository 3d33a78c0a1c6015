import { bufferOf, isRecord, type Row, show, timestampText } from '@quarrykit/io-core';
import { MAX_DEPTH } from '../limits.js';
import { JsonBuffer, type Literal, literal } from './json-buffer.js';
import { writeNumber } from './numbers.js';

const [COMMA, COLON, OPEN_ARRAY, CLOSE_ARRAY, OPEN, CLOSE] = [0x2c, 0x3a, 0x5b, 0x5d, 0x7b, 0x7d];
const NULL = literal('null');
/** By the value's bit. */
export const BOOLEANS = [literal('false'), literal('true')];
/** Keys beyond this many are taken for data, and not worth preparing. */
const MAX_PREPARED_KEYS = 10_000;

/** A value that JSON has no form for. Each object on the way up puts its key before the path. */
export class Unwritable extends Error {
  readonly path: string[] = [];
}

function hasToJson(value: unknown): value is { toJSON(): unknown } {
  return typeof (value as Row).toJSON === 'function';
}

/** An object's key, with the key that came after it last time: most objects repeat the keys of the one before. */
interface Key {
  readonly name: string;
  readonly text: Literal;
  next: Key | undefined;
  firstInside: Key | undefined;
}

/** Writes the values of rows. Unlike `JSON.stringify`, it loses none: bigints, NaN, -0, bytes, maps and nanoseconds. */
export class ValueWriter {
  readonly #keys = new Map<string, Key>();
  readonly #root: Key = { name: '', text: NULL, next: undefined, firstInside: undefined };

  constructor(readonly out: JsonBuffer) {}

  value(value: unknown, owner = this.#root, depth = 0): void {
    const { out } = this;
    if (typeof value === 'string') out.string(value);
    else if (typeof value === 'number') writeNumber(out, value);
    else if (value == null) out.literal(NULL);
    else if (typeof value === 'boolean') out.literal(BOOLEANS[+value]!);
    else if (typeof value === 'bigint') out.ascii(String(value));
    else this.#other(value, owner, depth + 1);
  }

  #other(value: unknown, owner: Key, depth: number): void {
    const { out } = this;
    if (depth > MAX_DEPTH)
      throw new Unwritable(`values are nested over ${MAX_DEPTH} deep, or contain themselves. Flatten them.`);
    if (Array.isArray(value)) this.#array(value, owner, depth);
    else if (isRecord(value) && !hasToJson(value)) this.object(value, owner, depth);
    else if (value instanceof Map) this.#map(value, owner, depth);
    else if (value instanceof Date && !Number.isNaN(value.getTime())) out.string(timestampText(value));
    else if (value instanceof Uint8Array) out.string(bufferOf(value).toString('base64'));
    else if (ArrayBuffer.isView(value) && 'length' in value) this.#array(value as Int32Array, owner, depth);
    else if (hasToJson(value) && !(value instanceof Date)) this.value(value.toJSON(), owner, depth);
    else throw new Unwritable(`${show(value)} cannot be stored. Convert it to plain data first.`);
  }

  #array(items: ArrayLike<unknown>, owner: Key, depth: number): void {
    this.out.byte(OPEN_ARRAY);
    for (let i = 0; i < items.length; i++) {
      if (i > 0) this.out.byte(COMMA);
      this.value(items[i], owner, depth);
    }
    this.out.byte(CLOSE_ARRAY);
  }

  object(object: Row, owner = this.#root, depth = 1): void {
    const { out } = this;
    let last: Key | undefined;
    out.byte(OPEN);
    for (const name in object) {
      const value = object[name];
      if (value === undefined) continue;
      let key = last ? last.next : owner.firstInside;
      if (last) out.byte(COMMA);
      if (key?.name !== name) {
        key = this.#keyFor(name);
        if (last) last.next = key ?? last.next;
        else owner.firstInside = key;
      }
      if (key) out.literal(key.text);
      else {
        out.string(name);
        out.byte(COLON);
      }
      last = key ?? this.#root;
      try {
        this.value(value, last, depth);
      } catch (error) {
        if (error instanceof Unwritable) error.path.unshift(name);
        throw error;
      }
    }
    out.byte(CLOSE);
  }

  #keyFor(name: string): Key | undefined {
    let key = this.#keys.get(name);
    if (!key && this.#keys.size < MAX_PREPARED_KEYS) {
      key = { name, text: literal(`${JSON.stringify(name)}:`), next: undefined, firstInside: undefined };
      this.#keys.set(name, key);
    }
    return key;
  }

  /** An object, where a key that is not a string is spelled as its JSON. */
  #map(map: Map<unknown, unknown>, owner: Key, depth: number): void {
    const { out } = this;
    let count = 0;
    out.byte(OPEN);
    for (const [key, value] of map) {
      if (count++ > 0) out.byte(COMMA);
      const text = typeof key === 'string' ? undefined : jsonText(key, depth);
      if (text === undefined) out.string(key as string);
      else if (text.startsWith('"')) out.string(JSON.parse(text) as string);
      else out.string(text);
      out.byte(COLON);
      this.value(value, owner, depth);
    }
    out.byte(CLOSE);
  }
}

export function jsonText(value: unknown, depth = 0): string {
  const out = new JsonBuffer(64);
  new ValueWriter(out).value(value, undefined, depth);
  return out.contents().toString();
}
