import { createReadStream, mkdirSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import {
  copyObject,
  deletePrefix,
  getJson,
  localStore,
  memoryStore,
  putJson,
  stateStore,
} from '@quarrykit/objectstore';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { entriesIn, inProcess, keysOf, tempFolder, textOf } from './fixtures.js';

function setUp() {
  const folder = tempFolder();
  return {
    folder,
    store: localStore(folder),
    opening: `const store = kit.localStore(${JSON.stringify(folder)});`,
  };
}
const fourOf = (script: string) => Promise.all([1, 2, 3, 4].map(() => inProcess(script)));

describe('between processes', () => {
  test('each claim has one winner', async () => {
    const { store, opening } = setUp();
    const wins = await fourOf(`${opening}
      let wins = 0;
      for (let claim = 0; claim < 200; claim++) {
        await store.put('claims/' + claim, 'x', { ifAbsent: true }).then(() => wins++, (error) => {
          if (error.code !== 'PRECONDITION_FAILED') throw error;
        });
      }
      console.log(wins);`);
    expect([wins.reduce((sum, count) => sum + Number(count), 0), (await keysOf(store)).length]).toEqual([
      200, 200,
    ]);
  });

  test('a counter kept by compare-and-swap loses no step', async () => {
    const { store, opening } = setUp();
    await store.put('count', '1000');
    await fourOf(`${opening}
      for (let steps = 0; steps < 60; ) {
        const { etag } = await store.head('count');
        const next = (await kit.getJson(store, 'count')) + 1;
        await store.put('count', String(next), { ifMatch: etag }).then(() => steps++, (error) => {
          if (error.code !== 'PRECONDITION_FAILED') throw error;
        });
      }`);
    expect(await textOf(store, 'count')).toBe('1240');
  });

  test("deletes that empty a folder never break another's put", async () => {
    const { folder, opening } = setUp();
    await fourOf(`${opening}
      for (let round = 0; round < 200; round++) {
        await store.put('a/b/c/' + process.pid, 'x');
        await store.delete(['a/b/c/' + process.pid]);
      }`);
    expect(entriesIn(folder)).toEqual([]);
  });

  test('a writer killed mid-put leaves the old object, and its draft is cleared a day later', async () => {
    const { folder, store, opening } = setUp();
    await store.put('a.json', 'old');
    const killed = inProcess(`${opening}
      await store.put('a.json', (async function* () { yield Buffer.from('new'); process.kill(process.pid, 'SIGKILL'); })());`);
    await expect(killed).rejects.toMatchObject({ signal: 'SIGKILL' });
    expect([await keysOf(store), await textOf(store, 'a.json')]).toEqual([['a.json'], 'old']);
    expect(entriesIn(folder).filter((name) => /^\.[^.]*\/\.[^.]*$/.test(name))).toHaveLength(1);

    vi.setSystemTime(Date.now() + 25 * 3_600_000);
    onTestFinished(() => void vi.useRealTimers());
    await keysOf(store);
    expect(entriesIn(folder)).toEqual(['a.json']);
  });

  test('a writer that stalls in its turn is passed over, and cannot publish afterwards', async () => {
    const { store, folder } = setUp();
    const { etag } = await store.put('a', 'old');
    const stalling = localStore(folder);
    const head = stalling.head.bind(stalling);
    // The condition is checked under the lock, so this put holds it while the other one runs.
    stalling.head = async (key) => {
      const seen = await head(key);
      await store.put('a', 'rival', { ifMatch: etag });
      return seen;
    };
    await expect(stalling.put('a', 'stalled', { ifMatch: etag })).rejects.toMatchObject({ retryable: true });
    expect([await textOf(store, 'a'), entriesIn(folder)]).toEqual(['rival', ['a']]);
  });

  test('a put that runs out of room says so, and leaves nothing', async () => {
    const { folder, opening } = setUp();
    const script = `${opening} await store.put('a/b', Buffer.alloc(1e6)).catch((error) => console.log(error.code));`;
    expect(await inProcess(script, {}, ['/bin/sh', '-c', 'ulimit -f 100; exec "$@"', 'sh'])).toBe(
      'STORE_FULL',
    );
    expect(entriesIn(folder)).toEqual([]);
  });
});

test('a copy shares its bytes, and deleting removes the folders that it empties', async () => {
  const { folder, store } = setUp();
  await store.put('_staged/deep/a', 'x');
  await copyObject({ store, key: '_staged/deep/a' }, { store, key: 'a' });
  expect(statSync(join(folder, 'a')).nlink).toBe(2);
  await deletePrefix(store, '_staged');
  expect(entriesIn(folder)).toEqual(['a']);
});

test('follows symbolic links, but not in circles', async () => {
  const { folder, store } = setUp();
  mkdirSync(join(folder, 'real'));
  writeFileSync(join(folder, 'real/a'), 'x');
  symlinkSync('real', join(folder, 'linked'));
  symlinkSync('..', join(folder, 'real/up'));
  symlinkSync('nowhere', join(folder, 'broken'));
  expect(await keysOf(store)).toEqual(['linked/a', 'real/a']);
});

test('deleting a folder removes the links in it, not what they point to', async () => {
  const { folder, store } = setUp();
  for (const key of ['elsewhere/deep/a', 'run/own/b']) await store.put(key, 'x');
  symlinkSync('../../elsewhere', join(folder, 'run/own/folder-link'));
  symlinkSync('../elsewhere/deep/a', join(folder, 'run/file-link'));
  await deletePrefix(store, 'run');
  expect(entriesIn(folder)).toEqual(['elsewhere', 'elsewhere/deep', 'elsewhere/deep/a']);
});

test('says so when one name would be both a file and a folder', async () => {
  const { folder, store } = setUp();
  await store.put('a/b', 'x');
  for (const key of ['a', 'a/b/c'])
    await expect(store.put(key, 'x')).rejects.toThrow('both a file and a folder');
  expect(entriesIn(folder)).toEqual(['a', 'a/b']);
});

test("passes on a source stream's own error, and refuses what is not bytes", async () => {
  const { folder, store } = setUp();
  await expect(store.put('a', createReadStream(join(folder, 'missing')))).rejects.toMatchObject({
    code: 'ENOENT',
  });
  await expect(store.put('a', { id: 1 } as never)).rejects.toMatchObject({ code: 'INVALID_BODY' });
});

describe('JSON and state', () => {
  test('JSON is undefined when missing, and an error with the place when broken', async () => {
    const { folder, store } = setUp();
    expect(await getJson(store, 'a')).toBeUndefined();
    await store.put('a', '\ufeff{"saved":"on Windows"}');
    expect(await getJson(store, 'a')).toEqual({ saved: 'on Windows' });
    await store.put('a', '{"cut');
    await expect(getJson(store, 'a')).rejects.toThrow(`${join(folder, 'a')} is not valid JSON`);
    await expect(putJson(store, 'a', undefined)).rejects.toMatchObject({ code: 'INVALID_JSON' });
  });

  test('state sits at the published key, with its version', async () => {
    const store = memoryStore();
    const state = stateStore(store, 'shop');
    const key = 'persistent-artifacts/apps/shop/workflows/wf/config.json';
    expect(await state.get('workflows', 'wf')).toBeUndefined();
    await state.put('workflows', 'wf', { a: { b: 1 }, version: 9 });
    await state.merge('workflows', 'wf', { a: { c: 2 } });
    expect(await getJson(store, key)).toEqual({ version: 1, value: { a: { c: 2 }, version: 9 } });

    await putJson(store, key, { version: 2, value: {} });
    await expect(state.merge('workflows', 'wf', {})).rejects.toMatchObject({ code: 'INVALID_STATE' });
    await expect(state.get('credentials', '../wf')).rejects.toMatchObject({ code: 'INVALID_KEY' });
  });
});
