import { release, repaysWorkers, runInWorker } from '@quarrykit/io-core';
import { setImmediate } from 'node:timers/promises';
import * as codec from './codec.js';

const BYTES_PER_MILLISECOND = 160_000;
/** Less work than this takes no longer than handing it over, and more than this would hold up the event loop. */
const [MIN_WORKER_MILLISECONDS, MAX_OWN_MILLISECONDS] = [3, 33];

function suitsThread(arrowBytes: number, laterBytes: number): boolean {
  const milliseconds = arrowBytes / BYTES_PER_MILLISECOND;
  if (milliseconds < MIN_WORKER_MILLISECONDS) return false;
  return (
    milliseconds > MAX_OWN_MILLISECONDS || repaysWorkers(milliseconds, laterBytes / BYTES_PER_MILLISECOND)
  );
}

// By way of the package's root, so that source files under a test runner also find the built module.
const module = new URL('../dist/codec.js', import.meta.url);

/** Runs the codec here or on a worker thread, by the size of the work and of what follows it. `task.bytes` is given away. */
export async function runCodec<Name extends 'decodeFile' | 'encodeFile'>(
  name: Name,
  task: Parameters<(typeof codec)[Name]>[0],
  arrowBytes: number,
  laterBytes = 0,
): Promise<ReturnType<(typeof codec)[Name]>> {
  if (!suitsThread(arrowBytes, laterBytes)) {
    await setImmediate();
    const result = codec[name](task as codec.DecodeTask & codec.EncodeTask);
    release(task.bytes);
    return result as ReturnType<(typeof codec)[Name]>;
  }
  return runInWorker({ module, name, input: task, give: task.bytes });
}
