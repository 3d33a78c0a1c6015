import { ownSignal, unlessAborted } from './concurrency.js';
import { QuarrykitError } from './errors.js';
import type { Body } from './store.js';

function bytesOf(chunk: unknown): Uint8Array {
  if (chunk instanceof Uint8Array) return chunk;
  if (typeof chunk === 'string') return Buffer.from(chunk);
  throw new QuarrykitError(
    'INVALID_BODY',
    'An object is made of text or Uint8Arrays. For other values, use putJson.',
  );
}

/** A body as chunks, whichever form it came in. An abort ends it even while the source is silent. */
export async function* chunksOf(body: Body, abortSignal?: AbortSignal): AsyncGenerator<Uint8Array> {
  if (!(Symbol.asyncIterator in Object(body))) {
    abortSignal?.throwIfAborted();
    yield bytesOf(body);
    return;
  }
  const signal = ownSignal(abortSignal);
  const source = (body as AsyncIterable<unknown>)[Symbol.asyncIterator]();
  try {
    for (let next; !(next = await unlessAborted(signal, () => source.next())).done;)
      yield bytesOf(next.value);
  } finally {
    const closing = Promise.resolve(source.return?.()).catch(() => undefined);
    // A silent source closes only after its next chunk, if ever.
    if (!signal.aborted) await closing;
  }
}

/** A body in parts of exactly `size` bytes, then the rest if there is any. The source may reuse its buffers. */
export async function* partsOf(
  body: Body,
  size: number,
  signal?: AbortSignal,
): AsyncGenerator<Uint8Array, void> {
  if (typeof body === 'string' || body instanceof Uint8Array) {
    const bytes = bytesOf(body);
    for (let start = 0; start < bytes.length; start += size) yield bytes.subarray(start, start + size);
    return;
  }
  // Most bodies are far smaller than a part, so the first one grows as it fills.
  let part = Buffer.alloc(0);
  let filled = 0;
  let least = 0;
  for await (let chunk of chunksOf(body, signal)) {
    while (chunk.length > 0) {
      const taken = chunk.subarray(0, size - filled);
      if (filled + taken.length > part.length) {
        const grown = Buffer.allocUnsafe(Math.min(size, Math.max(least, filled * 4 + taken.length)));
        part.copy(grown, 0, 0, filled);
        part = grown;
      }
      part.set(taken, filled);
      filled += taken.length;
      chunk = chunk.subarray(taken.length);
      if (filled < size) continue;
      yield part;
      [part, filled, least] = [Buffer.alloc(0), 0, size];
    }
  }
  if (filled > 0) yield part.subarray(0, filled);
}
