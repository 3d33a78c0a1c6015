import { mkdirSync, mkdtempSync, rmSync, truncateSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { localStore } from '@quarrykit/objectstore';
import { expect, onTestFinished, test } from 'vitest';
import { storeSource } from '../src/byte-source.js';

async function opened(signal?) {
  const folder = mkdtempSync(join(tmpdir(), 'byte-source-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const store = localStore(folder);
  const source = storeSource(store, await store.put('a', 'abcdef'), { signal });
  const read = async () => Buffer.from(await source.read({ start: 2, end: 6 }, new Uint8Array(4))).toString();
  expect(await read()).toBe('cdef');
  return { store, path: join(folder, 'a'), read };
}

test.for([
  ['replaced', ({ store }) => store.put('a', 'ABCDEF')],
  ['cut short', ({ path }) => truncateSync(path, 4)],
  ['removed', ({ path }) => rmSync(path)],
  ['made a folder', ({ path }) => (rmSync(path), mkdirSync(path))],
])('a local file that is %s is not read into place', async ([, change]) => {
  const file = await opened();
  await change(file);
  await expect(file.read()).rejects.toMatchObject({ name: 'QuarrykitError' });
});

test('a cancelled source reads no more of a local file', async () => {
  const stop = new AbortController();
  const { read } = await opened(stop.signal);
  stop.abort(new Error('enough'));
  await expect(read()).rejects.toThrow('enough');
});
