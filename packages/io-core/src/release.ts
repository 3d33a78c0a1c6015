import { MessageChannel, type MessagePort } from 'node:worker_threads';

let drain: MessagePort | undefined;

/**
 * Frees buffers at once, by moving them to a closed port. Left to the collector they pile up, and every 40 MB or so
 * make V8 collect the whole heap.
 */
export function release(buffers: readonly ArrayBuffer[]): void {
  if (!drain) {
    drain = new MessageChannel().port1;
    drain.close();
  }
  drain.postMessage(null, buffers);
}
