import {
  deletePrefix,
  getBytes,
  localStore,
  memoryStore,
  openStore,
  stateStore,
  withPrefix,
  type ObjectStore,
} from '@quarrykit/objectstore';
import { storeChecks } from '@quarrykit/objectstore/testing';
import { startMinio } from '@quarrykit/test-servers';
import { afterAll, describe, expect, test } from 'vitest';
import { keysOf, MiB, tempFolder, textOf } from './fixtures.js';

const minio = await startMinio();
afterAll(() => minio?.stop());

const stores: Record<string, (() => ObjectStore | Promise<ObjectStore>) | undefined> = {
  memory: memoryStore,
  local: () => localStore(tempFolder()),
  'a folder of a local store': () => withPrefix(localStore(tempFolder()), 'tenant/a'),
  S3: minio && (async () => openStore(`${await minio.createBucket()}/prod`, minio.options)),
};

for (const [name, open] of Object.entries(stores)) {
  describe.skipIf(!open)(name, () => {
    for (const check of storeChecks) test(check.name, async () => check.run(await open!()));

    test('lists, reads and deletes 1,005 objects', async () => {
      const store = await open!();
      const keys = Array.from({ length: 1005 }, (_, index) => `many/chunk-${index}`);
      const { signal } = new AbortController();
      await Promise.all(keys.map((key) => store.put(key, key, { signal })));
      expect(await keysOf(store, 'many')).toEqual(keys);
      expect(await Promise.all(keys.map((key) => textOf(store, key)))).toEqual(keys);
      expect(await deletePrefix(store, 'many')).toBe(1005);
      expect(await keysOf(store)).toEqual([]);
    });

    test('still reads after 60 large reads were left at their first chunk', async () => {
      const store = await open!();
      await store.put('large', Buffer.alloc(6 * MiB));
      for (let read = 0; read < 60; read++) {
        const chunks = store.get('large')[Symbol.asyncIterator]();
        await chunks.next();
        await chunks.return?.();
      }
      expect((await getBytes(store, 'large')).length).toBe(6 * MiB);
    });

    test('applies conditions to large bodies too', async () => {
      const store = await open!();
      const large = Buffer.alloc(9 * MiB);
      const first = await store.put('a', 'first');
      const refused = { code: 'PRECONDITION_FAILED' };
      await expect(store.put('a', large, { ifAbsent: true })).rejects.toMatchObject(refused);
      await store.put('a', large, { ifMatch: first.etag });
      await expect(store.put('a', large, { ifMatch: first.etag })).rejects.toMatchObject(refused);
    });

    test('loses none of the state merges that run at once', async () => {
      const state = stateStore(await open!(), 'app');
      const fields = Array.from({ length: 10 }, (_, index) => [`field${index}`, index] as const);
      await Promise.all(fields.map(([field, value]) => state.merge('workflows', 'wf', { [field]: value })));
      expect(await state.get('workflows', 'wf')).toEqual(Object.fromEntries(fields));
    });
  });
}

test('the checks catch a store that ignores conditions', async () => {
  const store = memoryStore();
  const careless: ObjectStore = { ...store, put: (key, body) => store.put(key, body) };
  await expect(storeChecks.find(({ name }) => name.includes('ifAbsent'))!.run(careless)).rejects.toThrow(
    'deep-equal',
  );
});
