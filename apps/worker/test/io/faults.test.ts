import { execFile } from 'node:child_process';
import { mkdirSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { JsonFileWriter } from '@quarrykit/io-json';
import { memoryStore, openStore } from '@quarrykit/objectstore';
import { startFaultProxy } from '@quarrykit/test-servers';
import { afterAll, describe, expect, test, vi } from 'vitest';
import { formats, gate, intercepted, keysIn, minioForFile, newFolder, readAll, users } from './setting.js';

const minio = await minioForFile();
const script = fileURLToPath(new URL('write-until-killed.mjs', import.meta.url));
const path = 'out';

function writeInChild(settings: object, limits = '') {
  const TMPDIR = newFolder();
  mkdirSync(TMPDIR);
  const args = ['-c', `${limits} exec "$@"`, 'sh', process.execPath, script, JSON.stringify(settings)];
  return new Promise<string>((resolve) =>
    execFile('sh', args, { env: { ...process.env, TMPDIR } }, (error, stdout) =>
      resolve(error?.signal ?? error?.message ?? stdout.trim()),
    ),
  );
}

const places = [
  { place: 'a folder', newLocation: newFolder, storeOptions: {} },
  ...(minio ? [{ place: 'MinIO', newLocation: minio.newUri, storeOptions: minio.options }] : []),
];

describe.each(formats)('$format', ({ format, Reader, Writer }) => {
  const write = (store: ReturnType<typeof openStore>, rows: object[], options = {}) =>
    Writer.use({ path, store, chunkSize: 10, ...options }, (writer) => writer.write(rows));
  const read = (store: ReturnType<typeof openStore>) => readAll(new Reader({ path, store }));

  describe.each(places)('killed in $place', ({ newLocation, storeOptions }) => {
    // Three files are staged, Parquet's schema is recorded, the slot is claimed, and the files are copied.
    const claimed = format === 'JSON' ? 4 : 5;

    test.for([
      ['while staging', 2],
      ['just after its claim', claimed],
      ['halfway through publishing', claimed + 2],
    ] as const)('%s, a first write is unseen and its retry is right', async ([, changes]) => {
      const location = newLocation();
      const store = openStore(location, storeOptions);
      expect(await writeInChild({ location, storeOptions, format, changes })).toBe('SIGKILL');
      await expect(read(store)).rejects.toMatchObject({ code: 'NOT_FOUND' });
      await write(store, users(25));
      expect(await read(store)).toEqual(users(25));
      expect((await keysIn(store)).filter((key) => key.includes('_attempts'))).toEqual([]);
    });

    test.for([
      ['before its claim', 3, users(45, 100)],
      ['halfway through publishing', 6, users(25)],
    ] as const)('%s, an overwrite leaves one whole version', async ([, changes, rows]) => {
      const location = newLocation();
      const store = openStore(location, storeOptions);
      await write(store, users(45, 100));
      expect(await writeInChild({ location, storeOptions, format, changes, mode: 'overwrite' })).toBe(
        'SIGKILL',
      );
      expect(await read(store)).toEqual(rows);
      await write(store, users(25), { mode: 'overwrite' });
      expect(await read(store)).toEqual(users(25));
    });
  });

  test.each(places)(
    'a disk that takes no more leaves nothing in $place',
    async ({ newLocation, storeOptions }) => {
      const location = newLocation();
      const store = openStore(location, storeOptions);
      const settings = { location, storeOptions, format, rowCount: 20_000, chunkSize: 15_000 };
      expect(await writeInChild(settings, 'ulimit -f 64;')).toBe('STORE_FULL');
      expect(await keysIn(store)).toEqual([]);
      expect(await writeInChild(settings)).toBe('');
      expect(await read(store)).toEqual(users(20_000));
    },
  );

  test('`once` finishes a publication that was cut off, and `use` does not pass other rows off as written', async () => {
    for (const adopts of [true, false]) {
      const store = openStore(newFolder());
      const failing = intercepted(store, (call, key) => {
        if (call === 'copy' && key.includes('chunk-1'))
          throw Object.assign(new Error('gone'), { retryable: false });
      });
      const attempt = (store: typeof failing, result: string) =>
        Writer.once(
          { path, store, chunkSize: 10 },
          async (writer) => (await writer.write(users(25)), result),
        );
      await expect(attempt(failing, 'first')).rejects.toMatchObject({ code: 'PUBLISH_INCOMPLETE' });
      if (adopts) expect((await attempt(store, 'second')).result).toBe('first');
      else await expect(write(store, users(25, 100))).rejects.toMatchObject({ code: 'SLOT_FINISHED' });
      expect(await read(store)).toEqual(users(25));
    }
  });

  describe.skipIf(!minio)('over connections that drop', async () => {
    if (!minio) return;
    const proxy = await startFaultProxy(minio.endpoint);
    afterAll(() => proxy.stop());
    const newStore = () =>
      openStore(minio.newUri(), { ...minio.options, endpoint: proxy.endpoint, maxAttempts: 1 });

    test.each(['drop', 'lose-response'] as const)(
      'every first try at a change fails (%s), and an append lands once',
      async (fault) => {
        const store = newStore();
        const tried = new Set<string>();
        proxy.fault = ({ method, url }) =>
          method === 'PUT' && tried.size < tried.add(url).size ? fault : undefined;
        await write(store, users(15));
        tried.clear();
        await write(store, users(10, 15), { mode: 'append' });
        expect(await read(store)).toEqual(users(25));
      },
    );

    test('uploads that keep failing publish nothing, and a retry is right', async () => {
      const store = newStore();
      proxy.fault = ({ method, url }) => (method === 'PUT' && url.includes('_1.staged') ? 'drop' : undefined);
      await expect(write(store, users(25))).rejects.toMatchObject({ retryable: true });
      proxy.fault = () => undefined;
      expect(await keysIn(store)).toEqual([]);
      await write(store, users(25));
      expect(await read(store)).toEqual(users(25));
    });
  });
});

test('a writer runs only a few files ahead of a slow store', async () => {
  const upload = gate();
  const writer = new JsonFileWriter({ path, store: intercepted(memoryStore(), upload.pass), chunkSize: 1 });
  const writing = writer.writeBatches(users(100));
  await upload.reached;
  await vi.waitUntil(() => writer.statistics.totalRecordCount > 1, 30_000);
  await new Promise((resolve) => setTimeout(resolve, 200));
  expect(writer.statistics.totalRecordCount).toBeLessThan(10);
  upload.open();
  await writing;
  expect(await writer.close()).toMatchObject({ chunkCount: 100 });
});
