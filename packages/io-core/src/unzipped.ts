import { pipeline } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { hasCode, messageOf, QuarrykitError } from '@quarrykit/objectstore';
import type { ByteSource } from './format.js';

/** Streams a text file's bytes, unzipped if they are gzipped. Damage is an error with this `code`. */
export async function* unzipped(source: ByteSource, code: string): AsyncGenerator<Uint8Array> {
  if (source.size === 0) return;
  // The name cannot be trusted: stores and browsers unzip files, and zip them, without renaming them.
  const [first, second] = await source.read({ start: 0, end: Math.min(2, source.size) });
  if (first !== 0x1f || second !== 0x8b) {
    yield* source.stream();
    return;
  }
  try {
    // An error on either side ends the iteration below, so the callback has nothing to do.
    yield* pipeline(source.stream(), createGunzip({ chunkSize: 240 * 1024 }), () => undefined);
  } catch (cause) {
    if (!hasCode(cause, 'Z_BUF_ERROR', 'Z_DATA_ERROR')) throw cause;
    const message = `Cannot read ${source.name}: its gzip data is damaged or cut short (${messageOf(cause)}). Write or copy it again.`;
    throw new QuarrykitError(code, message, { cause });
  }
}
