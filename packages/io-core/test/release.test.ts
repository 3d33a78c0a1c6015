import { mkdtemp, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { getBytes, memoryStore } from '@quarrykit/objectstore';
import { expect, onTestFinished, test } from 'vitest';
import { batchFromRows, release, releasedOnceWritten, writeFile } from '../dist/index.js';

const SIZE = 100_000;

test('a buffer is freed, but not the slab that small ones share', () => {
  const [large, small] = [Buffer.alloc(SIZE), Buffer.from('small')];
  release(large.subarray(1), large, small);
  expect([large.length, small.toString()]).toEqual([0, 'small']);
});

const kinds = {
  'whole files': {},
  lines: { encodeRows: () => new Uint8Array() },
};

test.each(Object.keys(kinds))(
  'a format of %s has its chunks freed only where a store is done with them',
  async (kind) => {
    const folder = await mkdtemp(join(tmpdir(), 'quarrykit-'));
    onTestFinished(() => rm(folder, { recursive: true }));
    const chunks = [];
    async function* encode(batches) {
      for await (const batch of batches)
        for (const { letter } of batch) yield chunks[chunks.push(Buffer.alloc(SIZE, letter)) - 1];
    }
    const format = {
      name: 'letters',
      extensions: ['.txt'],
      compressions: ['none', 'gzip'],
      encode: (batches) => releasedOnceWritten(encode(batches)),
      ...kinds[kind],
    };
    const batch = batchFromRows([{ letter: 'a' }, { letter: 'b' }, { letter: 'c' }]);
    const expected = ['a', 'b', 'c'].map((letter) => letter.repeat(SIZE)).join('');

    await writeFile(format, { path: join(folder, 'a.txt') }, batch);
    expect(await readFile(join(folder, 'a.txt'), 'utf8')).toBe(expected);
    expect(chunks.splice(0).map(({ length }) => length)).toEqual([0, 0, 0]);

    const store = memoryStore();
    await writeFile(format, { store, path: 'a.txt' }, batch);
    expect((await getBytes(store, 'a.txt')).toString()).toBe(expected);

    if (kind !== 'lines') return;
    await writeFile(format, { path: join(folder, 'a.txt.gz') }, batch);
    expect(gunzipSync(await readFile(join(folder, 'a.txt.gz'))).toString()).toBe(expected);
  },
);
