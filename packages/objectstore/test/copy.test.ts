import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import {
  copyPrefix,
  downloadPrefix,
  memoryStore,
  openStore,
  uploadPrefix,
  type ObjectStore,
} from '@quarrykit/objectstore';
import { startMinio } from '@quarrykit/test-servers';
import { afterAll, expect, test, vi } from 'vitest';
import { entriesIn, keysOf, tempFolder, textOf } from './fixtures.js';

const minio = await startMinio();
afterAll(() => minio?.stop());

async function runWith(...keys: string[]) {
  const store = memoryStore();
  for (const key of keys) await store.put(`run/${key}`, key);
  return { store, key: 'run' };
}

test.skipIf(!minio)('a folder goes up, across a bucket, to another bucket and down again', async () => {
  const [source, target] = [tempFolder(), tempFolder()];
  mkdirSync(join(source, 'd=1'));
  writeFileSync(join(source, 'd=1/a b+c%20?#é.parquet'), 'rows');
  writeFileSync(join(source, 'empty'), '');
  const [first, second] = [
    openStore(await minio!.createBucket(), minio!.options),
    openStore(await minio!.createBucket(), minio!.options),
  ];
  await first.put('run/70/a', 'a neighbour');
  const onProgress = vi.fn();
  const total = { objects: 2, bytes: 4 };

  expect(await uploadPrefix(source, { store: first, key: 'run/7' }, { onProgress })).toEqual(total);
  await copyPrefix({ store: first, key: 'run/7' }, { store: first, key: 'copy/' });
  await copyPrefix({ store: first, key: 'copy' }, { store: second, key: '' });
  expect(await downloadPrefix({ store: second, key: '' }, target)).toEqual(total);
  expect(entriesIn(target)).toEqual(entriesIn(source));
  expect(readFileSync(join(target, 'd=1/a b+c%20?#é.parquet'), 'utf8')).toBe('rows');
  expect(onProgress).toHaveBeenLastCalledWith({ ...total, total });
});

test('manifests wait for the data, so a failed copy looks unfinished and a second run completes it', async () => {
  const from = await runWith('_manifest', 'raw/_manifest', 'raw/a', 'raw/b', 'raw/skipped');
  const store = memoryStore();
  const options = {
    last: (key: string) => key.endsWith('_manifest'),
    filter: (key: string) => key !== 'raw/skipped',
  };
  const put = vi.spyOn(store, 'put').mockRejectedValueOnce(new Error('Down'));
  await expect(copyPrefix(from, { store, key: '' }, options)).rejects.toThrow('Down');
  expect((await keysOf(store)).filter(options.last)).toEqual([]);

  put.mockClear();
  await copyPrefix(from, { store, key: '' }, options);
  expect(put.mock.calls.map(([key]) => key)).toEqual(['raw/a', 'raw/b', 'raw/_manifest', '_manifest']);
  expect(await textOf(store, 'raw/a')).toBe('raw/a');
});

test('copies no more at once than allowed', async () => {
  const store = memoryStore();
  const running = { now: 0, most: 0 };
  const put: ObjectStore['put'] = (...args) => {
    running.most = Math.max(running.most, ++running.now);
    return store.put(...args).finally(() => running.now--);
  };
  await copyPrefix(await runWith(...'abcdefghij'), { store: { ...store, put }, key: '' }, { concurrency: 3 });
  expect(running.most).toBe(3);
});

test('notices an object that arrives short', async () => {
  const store = memoryStore();
  const lossy: ObjectStore = { ...store, put: (key) => store.put(key, 'x') };
  await expect(copyPrefix(await runWith('whole'), { store: lossy, key: '' })).rejects.toMatchObject({
    code: 'COPY_MISMATCH',
  });
});

test('a missing source is an error, not an empty copy', async () => {
  await expect(uploadPrefix(join(tempFolder(), 'typo'), await runWith())).rejects.toMatchObject({
    code: 'NOT_FOUND',
  });
});

test('an empty object that only marks a folder is left out', async () => {
  const [from, folder] = [await runWith('raw/a'), tempFolder()];
  await from.store.put('run/raw', '');
  await downloadPrefix(from, folder);
  expect(entriesIn(folder)).toEqual(['raw', 'raw/a']);
});

test('a listed key that would land outside the folder is refused before anything is written', async () => {
  const [{ store }, folder] = [await runWith('a'), tempFolder()];
  const info = (await store.head('run/a'))!;
  async function* list() {
    yield* [info, { ...info, key: 'run/z/../../escaped' }];
  }
  await expect(
    downloadPrefix({ store: { ...store, list }, key: 'run' }, join(folder, 'in')),
  ).rejects.toMatchObject({ code: 'INVALID_KEY' });
  expect(entriesIn(folder)).toEqual([]);
});
