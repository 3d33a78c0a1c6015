import { randomBytes } from 'node:crypto';
import { existsSync } from 'node:fs';
import { DataframeType } from '@quarrykit/io-core';
import { ParquetFileReader, ParquetFileWriter } from '@quarrykit/io-parquet';
import { listObjects, openStore } from '@quarrykit/objectstore';
import { startFaultProxy } from '@quarrykit/test-servers';
import { afterAll, beforeEach, describe, expect, test } from 'vitest';
import { collect, filesIn, formats, minioForFile, newCache, readAll, users } from './setting.js';

const minio = await minioForFile();
const path = 'data';

describe.skipIf(!minio)('reading from MinIO', async () => {
  if (!minio) return;
  const proxy = await startFaultProxy(minio.endpoint);
  afterAll(() => proxy.stop());
  beforeEach(() => void (proxy.fault = () => undefined));
  const newStore = () =>
    openStore(minio.newUri(), { ...minio.options, endpoint: proxy.endpoint, maxAttempts: 1 });

  /** The requests for data files' bytes that `work` makes. */
  async function fetches(work: () => Promise<unknown>) {
    proxy.requests.length = 0;
    await work();
    return proxy.requests.filter(({ method, url }) => method === 'GET' && /\/chunk-\d+-part/.test(url));
  }
  const chunksOf = (requests: { url: string }[]) =>
    [...new Set(requests.map(({ url }) => /chunk-(\d+)/.exec(url)![1]))].sort();

  describe.each(formats)('$format', ({ Reader, Writer, extension }) => {
    test('kept downloads and retained uploads are not fetched again', async () => {
      const [store, cache] = [newStore(), newCache()];
      await Writer.use({ path, store, cache, chunkSize: 2 }, (it) => it.write(users(12)));
      expect(filesIn(cache)).toEqual([]);
      expect(
        chunksOf(await fetches(() => readAll(new Reader({ path, store, cache, cleanupOnClose: false })))),
      ).toHaveLength(6);
      expect(await fetches(() => readAll(new Reader({ path, store, cache })))).toEqual([]);

      await Writer.use({ path: 'kept', store, cache, retainLocalCopy: true }, (it) => it.write(users(3)));
      const read = async () =>
        expect(await readAll(new Reader({ path: 'kept', store, cache }))).toEqual(users(3));
      expect(await fetches(read)).toEqual([]);
    });

    test('a cache with some of the files, or older ones, still gives all of them, current', async () => {
      const [store, cache] = [newStore(), newCache()];
      const write = (chunkStart: number, rows: object[]) =>
        Writer.use({ path, store, chunkStart, mode: 'overwrite' }, (it) => it.write(rows));
      await write(0, users(2));
      await write(1, users(2, 50));
      await readAll(new Reader({ path, store, cache, cleanupOnClose: false }));
      await write(1, users(2, 2));
      await write(2, users(2, 4));
      const read = async () => expect(await readAll(new Reader({ path, store, cache }))).toEqual(users(6));
      expect(chunksOf(await fetches(read))).toEqual(['1', '2']);
    });

    test('a reader finishes after another that shares its downloads has closed', async () => {
      const [store, cache] = [newStore(), newCache()];
      await Writer.use({ path, store, chunkSize: 2 }, (it) => it.write(users(6)));
      const first = new Reader({ path, store, cache });
      await first.read();
      await using second = new Reader({ path, store, cache });
      const batches = second.readBatches();
      await batches.next();
      await first.close();
      expect((await collect(batches)).flat()).toEqual(users(4, 2));
    });

    test('readers that stop early leave no download or connection behind', async () => {
      const [store, cache] = [newStore(), newCache()];
      await Writer.use({ path, store, chunkSize: 10 }, (it) => it.write(users(50)));
      for (let i = 0; i < 40; i++) {
        await using reader = new Reader({ path, store, cache, chunkSize: 1 });
        await reader.readBatches().next();
      }
      expect(filesIn(cache)).toEqual([]);
      expect(await readAll(new Reader({ path, store }))).toHaveLength(50);
    });

    test('a filter leaves other partitions untouched', async () => {
      const store = newStore();
      const rows = users(3).map((user) => ({ ...user, year: 2023 + user.id }));
      await Writer.use({ path, store, partitionBy: ['year'] }, (it) => it.write(rows));
      const read = async () =>
        expect(await readAll(new Reader({ path, store, filter: [['year', '>', 2024]] }))).toEqual([rows[2]]);
      expect(chunksOf(await fetches(read))).toEqual(['2']);
    });

    test('a refusal is that error, and the same reader works once it is lifted', async () => {
      const store = newStore();
      await Writer.use({ path, store }, (it) => it.write(users(3)));
      await using reader = new Reader({ path, store });
      for (const refused of ['', extension]) {
        proxy.fault = ({ url }) =>
          url.includes(refused) ? { status: 403, code: 'AccessDenied' } : undefined;
        await expect(reader.read()).rejects.toMatchObject({ code: 'ACCESS_DENIED' });
      }
      proxy.fault = () => undefined;
      expect(await reader.read()).toEqual(users(3));
    });
  });

  test('a selective read of Parquet fetches only what it needs', async () => {
    const store = newStore();
    const rows = users(200_000).map(({ id }) => {
      const noise = randomBytes(44);
      return {
        id,
        ...Object.fromEntries(Array.from({ length: 11 }, (_, c) => [`c${c}`, noise.readInt32LE(c * 4)])),
      };
    });
    await ParquetFileWriter.use({ path, store }, (it) => it.write(rows));
    const size = (await listObjects(store, path)).reduce((sum, info) => sum + info.size, 0);
    const share = async (work: () => Promise<unknown>) =>
      (await fetches(work)).reduce((sum, it) => sum + it.responseBytes, 0) / size;
    const read = (options: object) =>
      readAll(new ParquetFileReader({ path, store, dataframeType: DataframeType.arrow, ...options }));

    expect(
      await share(async () => expect((await read({ columns: ['c3'] })).numRows).toBe(200_000)),
    ).toBeLessThan(0.15);
    expect(
      await share(async () => expect((await read({ filter: [['id', '=', 7]] })).numRows).toBe(1)),
    ).toBeLessThan(0.35);
    await using reader = new ParquetFileReader({ path, store });
    expect(await share(async () => expect(await reader.countRows()).toBe(200_000))).toBeLessThan(0.05);
  });

  test('a backend gets local files only where reading them whole is the same', async () => {
    const store = newStore();
    await ParquetFileWriter.use({ path, store, chunkSize: 2 }, (it) => it.write(users(4)));
    await using selective = new ParquetFileReader({ path, store, columns: ['id'] });
    expect(await selective.scan().localFiles?.()).toBeUndefined();
    const reader = new ParquetFileReader({ path, store });
    const { paths } = (await reader.scan().localFiles?.())!;
    expect(await readAll(new ParquetFileReader({ path: paths[1]! }))).toEqual(users(2, 2));
    await reader.close();
    expect(paths.filter(existsSync)).toEqual([]);
  });
});
