import { pipeline } from 'node:stream';
import { setImmediate } from 'node:timers/promises';
import { createGunzip } from 'node:zlib';
import type { ByteSource } from '@quarrykit/io-core';
import { hasCode, messageOf, QuarrykitError } from '@quarrykit/objectstore';
import { BraceSplitter } from './brace-splitter.js';
import { LineSplitter } from './line-splitter.js';
import type { Records, Splitter } from './records.js';

/** Small enough for a chunk's text to be collected young. */
const CHUNK_BYTES = 60 * 1024;
const CHUNKS_PER_TURN = 16;

/** Whether the first line is a whole object. Any other layout is split by its braces, which is slower. */
export function startsAsLines(start: Buffer): boolean {
  return /^\s*\{[^\r\n]*\}[ \t\r]*\n/.test(start.toString('utf8', 0, CHUNK_BYTES));
}

export function* chunksOf(bytes: Uint8Array): Generator<Buffer> {
  for (let at = 0; at < bytes.length; at += CHUNK_BYTES)
    yield Buffer.from(bytes.buffer, bytes.byteOffset + at, Math.min(CHUNK_BYTES, bytes.length - at));
}

/** A file's records, a few at a time. */
export async function* splitRecords(source: ByteSource, signal?: AbortSignal): AsyncGenerator<Records> {
  let splitter: Splitter | undefined;
  let count = 0;
  for await (const bytes of contentOf(source)) {
    for (const chunk of chunksOf(bytes)) {
      if (++count % CHUNKS_PER_TURN === 0) await setImmediate();
      signal?.throwIfAborted();
      splitter ??= new (startsAsLines(chunk) ? LineSplitter : BraceSplitter)(source.name);
      yield splitter.push(chunk);
    }
  }
  if (splitter) yield splitter.end();
}

export async function* contentOf(source: ByteSource): AsyncGenerator<Uint8Array> {
  if (source.size === 0) return;
  // The name cannot be trusted: stores and browsers unzip files, and zip them, without renaming them.
  const [first, second] = await source.read({ start: 0, end: Math.min(2, source.size) });
  yield* first === 0x1f && second === 0x8b ? gunzip(source) : source.stream();
}

async function* gunzip(source: ByteSource): AsyncGenerator<Uint8Array> {
  try {
    // An error on either side ends the iteration below, so the callback has nothing to do.
    yield* pipeline(source.stream(), createGunzip({ chunkSize: 4 * CHUNK_BYTES }), () => undefined);
  } catch (cause) {
    if (!hasCode(cause, 'Z_BUF_ERROR', 'Z_DATA_ERROR')) throw cause;
    const message = `Cannot read ${source.name}: its gzip data is damaged or cut short (${messageOf(cause)}). Write or copy it again.`;
    throw new QuarrykitError('INVALID_JSON', message, { cause });
  }
}
