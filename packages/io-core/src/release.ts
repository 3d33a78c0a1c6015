import { MessageChannel, type MessagePort } from 'node:worker_threads';
import type { EncodedBytes } from './format.js';

let drain: MessagePort | undefined;

/** The buffers of these views, once each. A small Buffer is a view of Node's shared slab, which cannot be moved. */
export function movableBuffersOf(views: readonly ArrayBufferView[]): ArrayBuffer[] {
  const buffers = new Set(views.map(({ buffer }) => buffer as ArrayBuffer));
  return [...buffers].filter(({ byteLength }) => byteLength > Buffer.poolSize);
}

/**
 * Frees the whole buffer of each view at once, by moving it to a closed port. Left to the collector they pile up, and
 * every 40 MB or so make V8 collect the whole heap.
 */
export function release(...views: readonly ArrayBufferView[]): void {
  if (!drain) {
    drain = new MessageChannel().port1;
    drain.close();
  }
  drain.postMessage(null, movableBuffersOf(views));
}

/** Has each chunk released as soon as a store has written it. Nothing else may use a chunk's buffer. */
export function releasedOnceWritten(chunks: AsyncIterable<Uint8Array>): EncodedBytes {
  return Object.assign(chunks, { onWritten: release });
}
