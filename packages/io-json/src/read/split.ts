import { setImmediate } from 'node:timers/promises';
import { bufferOf, type ByteSource, unzipped } from '@quarrykit/io-core';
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
  for (let at = 0; at < bytes.length; at += CHUNK_BYTES) yield bufferOf(bytes.subarray(at, at + CHUNK_BYTES));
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

export const contentOf = (source: ByteSource): AsyncGenerator<Uint8Array> => unzipped(source, 'INVALID_JSON');
