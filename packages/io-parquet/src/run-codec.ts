import { runInWorker } from '@quarrykit/io-core';
import { setImmediate } from 'node:timers/promises';
import * as codec from './codec.js';

/** Less work than this, in bytes of Arrow data, takes a few milliseconds: no longer than handing it over. */
const MIN_WORKER_BYTES = 512 * 1024;
/** Threads cost as much to start as this much work does, so a process does that much itself, in tasks of tens of ms. */
const OWN_BYTES = { inAll: 24 * 2 ** 20, atOnce: 5 * 2 ** 20 };

let ownBytes = 0;

function repaysThread(arrowBytes: number): boolean {
  if (arrowBytes < MIN_WORKER_BYTES) return false;
  ownBytes += arrowBytes > OWN_BYTES.atOnce ? Infinity : arrowBytes;
  return ownBytes > OWN_BYTES.inAll;
}

// By way of the package's root, so that source files under a test runner also find the built module.
const module = new URL('../dist/codec.js', import.meta.url);

/** Runs the codec here or on a worker thread, by the size of the work. `task.bytes` is given away. */
export async function runCodec<Name extends 'decodeFile' | 'encodeFile'>(
  name: Name,
  task: Parameters<(typeof codec)[Name]>[0],
  arrowBytes: number,
): Promise<ReturnType<(typeof codec)[Name]>> {
  if (!repaysThread(arrowBytes)) {
    await setImmediate();
    return codec[name](task as codec.DecodeTask & codec.EncodeTask) as ReturnType<(typeof codec)[Name]>;
  }
  return runInWorker({ module, name, input: task, give: task.bytes });
}
