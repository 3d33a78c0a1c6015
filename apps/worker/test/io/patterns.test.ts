import { DataframeType, type Progress } from '@quarrykit/io-core';
import { JsonFileReader, JsonFileWriter } from '@quarrykit/io-json';
import { ParquetFileReader, ParquetFileWriter } from '@quarrykit/io-parquet';
import { getJson } from '@quarrykit/objectstore';
import { tableFromArrays } from 'apache-arrow';
import { describe, expect, test } from 'vitest';
import {
  collect,
  dataKeysIn,
  everyPair,
  filesIn,
  intercepted,
  keysIn,
  minioForFile,
  newCache,
  placesWith,
  readAll,
  users,
} from './setting.js';

const minio = await minioForFile();
const path = 'run/raw';

describe.each(everyPair(minio))('$format in $place', ({ newStore, Reader, Writer, extension }) => {
  test('splits one write into files of chunkSize, and says so', async () => {
    const store = newStore();
    const statistics = await Writer.use({ path, store, typename: 'users', chunkSize: 10 }, (it) =>
      it.write(users(25)),
    );

    expect(statistics).toEqual({
      totalRecordCount: 25,
      chunkCount: 3,
      partitions: [1, 1, 1],
      typename: 'users',
    });
    expect(await dataKeysIn(store)).toEqual(
      [0, 1, 2].map((i) => `run/raw/users/chunk-${i}-part0${extension}`),
    );
    await using reader = new Reader({ path: `${path}/users`, store });
    expect((await collect(reader.readBatches())).map((rows) => rows.length)).toEqual([10, 10, 5]);
    expect(await getJson(store, 'run/raw/users/_statistics.json.ignore')).toEqual(
      store.localPath && { total_record_count: 25, chunk_count: 3, partitions: [1, 1, 1], typename: 'users' },
    );
  });

  test('gathers small writes into full files, with live statistics', async () => {
    const store = newStore();
    await Writer.use({ path, store, chunkSize: 100 }, async (writer) => {
      for (const user of users(250)) await writer.write(user);
      expect(writer.statistics).toEqual({ totalRecordCount: 250, chunkCount: 3, partitions: [1, 1, 1] });
    });
    expect(await dataKeysIn(store)).toHaveLength(3);
    expect(await readAll(new Reader({ path, store }))).toEqual(users(250));
  });

  test('reads in batches of chunkSize, as rows and as Arrow', async () => {
    const store = newStore();
    async function* pages() {
      for (let page = 0; page < 5; page++) yield users(5, page * 5);
    }
    await Writer.use({ path, store }, (writer) => writer.writeBatches(pages()));

    await using rows = new Reader({ path, store, chunkSize: 10 });
    expect(await collect(rows.readBatches())).toEqual([users(10), users(10, 10), users(5, 20)]);
    await using tables = new Reader({ path, store, chunkSize: 10, dataframeType: DataframeType.arrow });
    expect((await collect(tables.readBatches())).map(({ numRows }) => numRows)).toEqual([10, 10, 5]);
    expect((await tables.read()).getChild('name')?.get(24)).toBe('user 24');
    expect((await tables.schema()).names).toEqual(['id', 'name']);
    expect(await tables.countRows()).toBe(25);
  });

  test('takes a table, a batch, a row and rows in one file, in order', async () => {
    const store = newStore();
    const table = tableFromArrays({ id: Int32Array.of(1, 2) });
    await Writer.use({ path, store }, async (writer) => {
      await Promise.all(
        [table, table.batches[0]!.slice(1, 2), { id: 3 }, [{ id: 4 }], []].map((it) => writer.write(it)),
      );
    });
    expect(await readAll(new Reader({ path, store }))).toEqual([1, 2, 2, 3, 4].map((id) => ({ id })));
  });

  test('closes by hand, once', async () => {
    const store = newStore();
    const writer = new Writer({ path, store });
    await writer.write(users(3));
    await expect(readAll(new Reader({ path, store }))).rejects.toMatchObject({ code: 'NOT_FOUND' });
    const statistics = await writer.close();
    expect(await writer.close()).toBe(statistics);
    await expect(writer.write(users(1))).rejects.toMatchObject({ code: 'WRITER_CLOSED' });
    await writer.abort();

    const reader = new Reader({ path, store });
    expect(await reader.read()).toEqual(users(3));
    await reader.close();
    await reader.close();
    await expect(reader.read()).rejects.toMatchObject({ code: 'READER_CLOSED' });
  });

  test('reads only the named files', async () => {
    const store = newStore();
    await Writer.use({ path, store, typename: 'users', chunkSize: 2 }, (writer) => writer.write(users(6)));
    const fileNames = [`users/chunk-2-part0${extension}`, `users/chunk-0-part0${extension}`];

    expect(await readAll(new Reader({ path, store, fileNames }))).toEqual([...users(2, 4), ...users(2)]);
    expect(await readAll(new Reader({ path: `${path}/${fileNames[0]}`, store }))).toEqual(users(2, 4));
    expect(await readAll(new Reader({ path, store, fileNames: [] }))).toEqual([]);
    await expect(readAll(new Reader({ path, store, fileNames: [`gone${extension}`] }))).rejects.toThrow(
      /no file .*gone/,
    );
    await expect(readAll(new Reader({ path: `${path}/${fileNames[0]}`, store, fileNames }))).rejects.toThrow(
      /a folder/,
    );
  });

  test('writes each batch with its own writer, five at a time', async () => {
    const store = newStore();
    await Writer.use({ path, store }, (writer) => writer.write(users(120)));
    await using reader = new Reader({ path, store, chunkSize: 10 });
    let [tasks, next] = [[] as Promise<unknown>[], 0];
    for await (const rows of reader.readBatches()) {
      tasks.push(Writer.use({ path: 'out', store, chunkPart: next++ }, (writer) => writer.write(rows)));
      if (tasks.length === 5) tasks = await Promise.all(tasks).then(() => []);
    }
    await Promise.all(tasks);

    expect(await dataKeysIn(store, 'out')).toContain(`out/chunk-0-part11${extension}`);
    expect(await readAll(new Reader({ path: 'out', store }))).toEqual(users(120));
  });

  test('a write that is tried again after a failure holds its rows once', async () => {
    const store = newStore();
    let isDown = true;
    const flaky = intercepted(store, (_, key) => {
      if (isDown && key.endsWith('_2.staged')) throw new Error('connection reset');
    });
    const write = () =>
      Writer.use({ path, store: flaky, chunkSize: 10 }, (writer) => writer.write(users(50)));

    await expect(write()).rejects.toThrow('connection reset');
    expect(await keysIn(store)).toEqual([]);
    isDown = false;
    await write();
    expect(await readAll(new Reader({ path, store }))).toEqual(users(50));
  });

  test('publishes nothing when the caller or its source throws', async () => {
    const store = newStore();
    async function* pages() {
      yield users(25);
      throw new Error('source failed');
    }
    await expect(
      Writer.use({ path, store, chunkSize: 10 }, (it) => it.writeBatches(pages())),
    ).rejects.toThrow('source failed');
    const writer = new Writer({ path, store, chunkSize: 10 });
    await expect(writer.writeBatches(pages())).rejects.toThrow('source failed');
    await expect(writer.close()).rejects.toThrow('source failed');
    expect(await keysIn(store)).toEqual([]);
  });

  test('a write of no rows is a finished, empty folder', async () => {
    const store = newStore();
    expect(await Writer.use({ path, store }, (it) => it.write([]))).toEqual({
      totalRecordCount: 0,
      chunkCount: 0,
      partitions: [],
    });
    expect(await readAll(new Reader({ path, store }))).toEqual([]);
    expect((await readAll(new Reader({ path, store, dataframeType: DataframeType.arrow }))).numRows).toBe(0);
  });

  test('reports progress, and stops at a signal', async () => {
    const store = newStore();
    const seen: Progress[] = [];
    const onProgress = (progress: Progress) => seen.push(progress);
    await Writer.use({ path, store, chunkSize: 10, onProgress }, (writer) => writer.write(users(25)));
    const written = seen.at(-1);
    expect(written).toMatchObject({ rows: 25, files: 3 });
    seen.length = 0;
    await readAll(new Reader({ path, store, onProgress }));
    expect(seen.at(-1)).toEqual(written);

    const stop = new AbortController();
    await using reader = new Reader({ path, store, signal: stop.signal });
    const batches = reader.readBatches();
    const writer = new Writer({ path: 'stopped', store, chunkSize: 10, signal: stop.signal });
    await Promise.all([batches.next(), writer.write(users(25))]);
    stop.abort(new Error('cancelled'));
    await expect(batches.next()).rejects.toThrow('cancelled');
    await expect(writer.close()).rejects.toThrow('cancelled');
    expect(await keysIn(store, 'stopped')).toEqual([]);
  });

  test('keeps downloads only when asked to, and never removes the only copy', async () => {
    const [store, cache] = [newStore(), newCache()];
    await Writer.use({ path, store, chunkSize: 2 }, (writer) => writer.write(users(4)));

    await readAll(new Reader({ path, store, cache }));
    expect(filesIn(cache)).toHaveLength(0);
    await readAll(new Reader({ path, store, cache, cleanupOnClose: false }));
    await readAll(new Reader({ path, store, cache }));
    expect(filesIn(cache)).toHaveLength(store.localPath ? 0 : 2);
    await cache.clear();
    expect(await readAll(new Reader({ path, store, cache }))).toEqual(users(4));
  });
});

describe.each(placesWith(minio))('in $place', ({ newStore }) => {
  test('a pipeline goes from JSON through Arrow to Parquet', async () => {
    const store = newStore();
    await JsonFileWriter.use({ path: './local/tmp/run/raw', store, compression: 'gzip' }, async (writer) => {
      await writer.write({ summary: 'complete' });
      await writer.write([{ id: 1, value: 100 }]);
    });
    await using reader = new JsonFileReader({ path: 'run/raw', store, dataframeType: DataframeType.arrow });
    const table = await reader.read();
    await ParquetFileWriter.use(
      { path: 'run/transformed', typename: 'enriched', store, compression: 'zstd' },
      (it) => it.write(table),
    );

    expect(await dataKeysIn(store)).toEqual([
      'run/raw/chunk-0-part0.json.gz',
      'run/transformed/enriched/chunk-0-part0.parquet',
    ]);
    expect(await readAll(new ParquetFileReader({ path: 'run/transformed', store }))).toEqual([
      { summary: 'complete', id: null, value: null },
      { summary: null, id: 1, value: 100 },
    ]);
  });

  test('encoded lines are split at chunkSize', async () => {
    const store = newStore();
    const lines = (rows: object[]) => Buffer.from(rows.map((row) => `${JSON.stringify(row)}\n`).join(''));
    const { partitions } = await JsonFileWriter.use(
      { path, store, chunkStart: 7, chunkSize: 10 },
      async (writer) => {
        await writer.writeLines(lines(users(14)));
        await writer.writeLines(lines(users(11, 14)));
      },
    );
    expect(partitions).toEqual([3]);
    await using reader = new JsonFileReader({ path, store });
    expect(await collect(reader.readBatches())).toEqual([users(10), users(10, 10), users(5, 20)]);
  });
});
