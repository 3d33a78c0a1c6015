import { chmodSync, existsSync, mkdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { DownloadCache, listObjects, localStore, memoryStore, openStore } from '@quarrykit/objectstore';
import { startMinio } from '@quarrykit/test-servers';
import { afterAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { entriesIn, inProcess, tempFolder } from './fixtures.js';

const minio = await startMinio();
afterAll(() => minio?.stop());
const read = ({ path }: { path: string }) => readFileSync(path, 'utf8');

async function setUp() {
  const folder = tempFolder();
  const uri = await minio!.createBucket();
  const store = openStore(uri, minio!.options);
  const info = await store.put('data/a.parquet', 'first');
  return { folder, uri, store, info, get: vi.spyOn(store, 'get'), cache: new DownloadCache({ folder }) };
}

describe.skipIf(!minio)('on S3', () => {
  test('downloads to a private file, and leaves nothing behind', async () => {
    const { folder, store, info, cache } = await setUp();
    expect(await cache.peek(store, info)).toBeUndefined();
    const lease = await cache.acquire(store, info);
    expect([read(lease), lease.path.endsWith('a.parquet')]).toEqual(['first', true]);
    expect([cache.folder, lease.path].map((path) => statSync(path).mode & 0o077)).toEqual([0, 0]);
    await lease.release();
    await lease.release({ keep: true });
    expect(entriesIn(folder)).toEqual([]);
  });

  test('two readers share a download, and one finishes after the other closes', async () => {
    const { folder, store, info, get, cache } = await setUp();
    const first = await cache.acquire(store, info);
    const second = await new DownloadCache({ folder }).acquire(store, info);
    await first.release();
    expect([read(second), get.mock.calls.length]).toEqual(['first', 1]);
    await second.release();
    expect(entriesIn(folder)).toEqual([]);
  });

  test('a kept copy serves later readers, and outlives them until it is cleared', async () => {
    const { folder, store, info, get, cache } = await setUp();
    const [downloader, keeper] = [await cache.acquire(store, info), await cache.acquire(store, info)];
    await keeper.release({ keep: true });
    await downloader.release();
    await (await cache.acquire(store, info)).release();
    await (await cache.acquire(store, info)).release({ keep: true });
    expect([readFileSync(keeper.keptPath, 'utf8'), get.mock.calls.length]).toEqual(['first', 1]);

    const lease = await cache.acquire(store, info);
    await cache.clear();
    expect(read(lease)).toBe('first');
    await lease.release();
    expect(entriesIn(folder)).toEqual([]);
  });

  test('with one file missing, one old and one cut short, gives all as the store has them', async () => {
    const { store, info, cache } = await setUp();
    await (await cache.acquire(store, info)).release({ keep: true });
    const damaged = await cache.acquire(store, await store.put('data/b.parquet', 'second'));
    await damaged.release({ keep: true });
    writeFileSync(damaged.keptPath, 'sec');
    await store.put('data/a.parquet', 'newer');
    await store.put('data/c.parquet', 'third');
    const leases = await Promise.all(
      (await listObjects(store, 'data')).map((each) => cache.acquire(store, each)),
    );
    expect(leases.map(read)).toEqual(['newer', 'second', 'third']);
  });

  test('refuses an object that was replaced after it was listed', async () => {
    const { folder, store, info, cache } = await setUp();
    await store.put(info.key, 'newer');
    await expect(cache.acquire(store, info)).rejects.toMatchObject({ code: 'PRECONDITION_FAILED' });
    expect(entriesIn(folder)).toEqual([]);
  });

  test("adopts a writer's file in place of a download", async () => {
    const { store, info, get, cache } = await setUp();
    const file = join(tempFolder(), 'staged');
    writeFileSync(file, 'the wrong file');
    await expect(cache.adopt(store, info, file)).rejects.toThrow('sizes differ');
    writeFileSync(file, 'first');
    const kept = await cache.adopt(store, info, file);
    rmSync(file);
    expect([read({ path: kept }), read(await cache.acquire(store, info))]).toEqual(['first', 'first']);
    expect(get).not.toHaveBeenCalled();
  });

  test('processes that share a folder never lose a file that they hold', async () => {
    const { folder, uri } = await setUp();
    const script = `
      import { readFile } from 'node:fs/promises';
      const store = kit.openStore('${uri}');
      const info = await store.head('data/a.parquet');
      const texts = new Set();
      for (let round = 0; round < 150; round++) {
        const lease = await new kit.DownloadCache({ folder: ${JSON.stringify(folder)} }).acquire(store, info);
        texts.add(await readFile(lease.path, 'utf8'));
        await lease.release();
      }
      console.log(...texts);`;
    expect(await Promise.all([1, 2, 3].map(() => inProcess(script, minio!.env)))).toEqual([
      'first',
      'first',
      'first',
    ]);
    expect(entriesIn(folder)).toEqual([]);
  });
});

test('removes what a dead process held once it is old, and nothing of a live one', async () => {
  const folder = tempFolder();
  const abandoned = await inProcess(`
    const store = kit.memoryStore();
    const cache = new kit.DownloadCache({ folder: ${JSON.stringify(folder)} });
    console.log((await cache.acquire(store, await store.put('a', 'x'))).path);`);
  const store = memoryStore();
  const live = await new DownloadCache({ folder }).acquire(store, await store.put('b', 'x'));
  expect(existsSync(abandoned)).toBe(true);
  vi.setSystemTime(Date.now() + 2 * 3_600_000);
  onTestFinished(() => void vi.useRealTimers());
  await new DownloadCache({ folder }).acquire(store, await store.put('c', 'x'));
  expect([abandoned, live.path].map((path) => existsSync(path))).toEqual([false, true]);
});

test("hands back a local store's own file, and never removes it", async () => {
  const [folder, cacheFolder] = [tempFolder(), tempFolder()];
  const store = localStore(folder);
  const lease = await new DownloadCache({ folder: cacheFolder }).acquire(store, await store.put('a', 'mine'));
  await lease.release();
  expect([lease.path, read(lease), entriesIn(cacheFolder)]).toEqual([join(folder, 'a'), 'mine', []]);
});

test('refuses a key that would land outside it', async () => {
  const store = memoryStore();
  const info = { ...(await store.put('a', 'x')), key: 'data/../../escaped' };
  await expect(new DownloadCache({ folder: tempFolder() }).acquire(store, info)).rejects.toMatchObject({
    code: 'INVALID_KEY',
  });
});

test('refuses a folder that other users can reach', async () => {
  const store = memoryStore();
  const cache = new DownloadCache({ folder: tempFolder() });
  mkdirSync(cache.folder);
  chmodSync(cache.folder, 0o777);
  await expect(cache.acquire(store, await store.put('a', 'x'))).rejects.toMatchObject({
    code: 'ACCESS_DENIED',
  });
});
