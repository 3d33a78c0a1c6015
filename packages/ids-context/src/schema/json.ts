import { messageOf, QuarrykitError } from '@quarrykit/objectstore';

export type JsonObject = Record<string, unknown>;

/** A document is validated whole, and Node's strings end just above this. */
const MAX_BYTES = 500_000_000;

export function isObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** Extends a JSON Pointer by one key. */
export function pointerTo(parent: string, key: string | number): string {
  return `${parent}/${String(key).replaceAll('~', '~0').replaceAll('/', '~1')}`;
}

/** Reads one JSON value in UTF-8. `text` is its spelling, without any byte order mark. */
export async function readJson(
  chunks: AsyncIterable<Uint8Array> | Iterable<Uint8Array>,
  name: string,
): Promise<{ text: string; value: unknown }> {
  const parts = [];
  let size = 0;
  for await (const chunk of chunks) {
    parts.push(Buffer.from(chunk));
    if ((size += chunk.length) <= MAX_BYTES) continue;
    throw new QuarrykitError('TOO_LARGE', `${name} is over 500 MB, the limit for a document. Split it.`);
  }
  try {
    const text = new TextDecoder('utf-8', { fatal: true }).decode(Buffer.concat(parts));
    return { text, value: JSON.parse(text) };
  } catch (cause) {
    throw new QuarrykitError('INVALID_JSON', `${name} is not JSON in UTF-8: ${messageOf(cause)}.`, { cause });
  }
}

/** An object as it will be stored: NaN and ±Infinity become null, and a `Date` its ISO text. */
export function toJsonText(value: unknown): string {
  try {
    return JSON.stringify(value ?? null);
  } catch (cause) {
    throw new QuarrykitError('INVALID_JSON', `The value has no JSON form: ${messageOf(cause)}.`, { cause });
  }
}

/** JSON would store a Map or a Promise as `{}`, and a typed array as an object, and say nothing. */
function checkPlain(value: object, path: string): void {
  if ('toJSON' in value) return;
  const kind = Object.prototype.toString.call(value).slice('[object '.length, -1);
  if (kind !== 'Object' && kind !== 'Array') {
    const advice = kind === 'Promise' ? 'Await it' : 'Give a plain object or array';
    const message = `The document has a value of type ${kind} at ${path || '/'}, which JSON cannot hold. ${advice}.`;
    throw new QuarrykitError('INVALID_JSON', message);
  }
  const visit = (item: unknown, key: string | number): void => {
    if (typeof item === 'object' && item !== null) checkPlain(item, pointerTo(path, key));
  };
  if (Array.isArray(value)) value.forEach(visit);
  else for (const [key, item] of Object.entries(value)) visit(item, key);
}

/** As `toJsonText`, but it refuses what would lose its content on the way. */
export function toDocumentText(document: unknown): string {
  const text = toJsonText(document);
  if (typeof document === 'object' && document !== null) checkPlain(document, '');
  return text;
}
