import { deepEqual, equal, notEqual, ok, rejects } from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { copyObject } from './copy.js';
import { isQuarrykitError } from './errors.js';
import { deletePrefix, getBytes, listObjects } from './objects.js';
import type { GetOptions, ObjectStore, PutOptions } from './store.js';

/** One promise of the `ObjectStore` interface. It works with any test runner. */
export interface StoreCheck {
  readonly name: string;
  /** Takes an empty store, and throws if it breaks the promise. */
  run(store: ObjectStore): Promise<void>;
}

const notFound = { code: 'NOT_FOUND' };
const preconditionFailed = { code: 'PRECONDITION_FAILED' };
const mebibyte = 1 << 20;

async function text(store: ObjectStore, key: string, options?: GetOptions): Promise<string> {
  return (await getBytes(store, key, options)).toString();
}

async function keysIn(store: ObjectStore, prefix = ''): Promise<string[]> {
  return (await listObjects(store, prefix)).map(({ key }) => key);
}

/** Hands out the bytes through one buffer that it fills again and again, then calls `atEnd`. */
async function* stream(bytes: Buffer, atEnd?: () => unknown): AsyncGenerator<Uint8Array> {
  const buffer = Buffer.alloc(700_001);
  for (let start = 0; start < bytes.length; start += buffer.length) {
    yield buffer.subarray(0, bytes.copy(buffer, 0, start));
    await nextTurn();
  }
  await atEnd?.();
}

async function exactlyOneWins(store: ObjectStore, options: PutOptions): Promise<void> {
  const attempts = Array.from({ length: 8 }, (_, rival) =>
    store.put('claim', `rival ${rival}`, options).then(
      () => [`rival ${rival}`],
      (error: unknown) => {
        if (isQuarrykitError(error, 'PRECONDITION_FAILED')) return [];
        throw error;
      },
    ),
  );
  deepEqual((await Promise.all(attempts)).flat(), [await text(store, 'claim')]);
}

const checks: Record<string, StoreCheck['run']> = {
  async 'gives back text, bytes and streams as they were put'(store) {
    const bytes = randomBytes(17 * mebibyte);
    await store.put('text', 'añ😀');
    equal(await text(store, 'text'), 'añ😀');
    for (const body of [bytes, stream(bytes)]) {
      equal((await store.put('large', body)).size, bytes.length);
      ok(bytes.equals(await getBytes(store, 'large')), 'The bytes differ');
    }
  },
  async 'tells an empty object from a missing one'(store) {
    equal(await store.head('a'), undefined);
    await rejects(text(store, 'a'), notFound);
    deepEqual(await keysIn(store), []);
    for (const body of ['', stream(Buffer.alloc(0))]) {
      await store.put('a', body);
      equal((await store.head('a'))?.size, 0);
      equal(await text(store, 'a'), '');
      equal(await text(store, 'a', { range: { start: 0, end: 8 } }), '');
    }
  },
  async 'describes an object alike in put, head and list'(store) {
    const { etag } = await store.put('a/b', 'abc');
    for (const info of [await store.head('a/b'), ...(await listObjects(store, 'a'))]) {
      deepEqual([info?.key, info?.size, info?.etag], ['a/b', 3, etag]);
      ok(info?.lastModified instanceof Date);
    }
  },
  async 'never gives other bytes the same ETag'(store) {
    const etags = new Set();
    for (let version = 10; version < 40; version++) etags.add((await store.put('a', `${version}`)).etag);
    equal(etags.size, 30);
  },
  async 'reads a range, cut to the end of the object'(store) {
    await store.put('a', '0123456789');
    for (const [start, end] of [
      [0, 1],
      [2, 5],
      [4, 4],
      [0, 10],
      [7, 99],
      [3, Infinity],
      [10, 12],
      [50, 60],
    ] as const) {
      equal(await text(store, 'a', { range: { start, end } }), '0123456789'.slice(start, end));
    }
    await rejects(text(store, 'a', { range: { start: -4, end: 2 } }), { code: 'INVALID_RANGE' });
    await rejects(text(store, 'b', { range: { start: 0, end: 0 } }), notFound);
  },
  async 'reads only the version that was asked for'(store) {
    const { etag } = await store.put('a', 'old');
    equal(await text(store, 'a', { ifMatch: etag }), 'old');
    await store.put('a', 'new');
    await rejects(text(store, 'a', { ifMatch: etag }), preconditionFailed);
  },
  async 'takes a prefix for a folder'(store) {
    for (const key of ['run/7/a', 'run/7/deep/b', 'run/70/a', 'run/7.txt']) await store.put(key, key);
    deepEqual(await keysIn(store, 'run/7'), ['run/7/a', 'run/7/deep/b']);
    deepEqual(await keysIn(store, 'run/7/'), ['run/7/a', 'run/7/deep/b']);
    deepEqual(await keysIn(store, 'run/7.txt'), []);
    equal(await store.head('run/7'), undefined);
    await rejects(text(store, 'run/7'), notFound);
    await deletePrefix(store, 'run/7');
    deepEqual(await keysIn(store), ['run/7.txt', 'run/70/a']);
  },
  async 'keeps every character of a key'(store) {
    for (const key of ['d=1/a b+c%20?#é.parquet', `<&>"'/ 😀 `, '_a/.b', 'tab\there\n', '__proto__']) {
      await store.put(key, key);
      await copyObject({ store, key }, { store, key: `copy/${key}` });
      deepEqual((await keysIn(store)).sort(), [key, `copy/${key}`].sort());
      equal(await text(store, `copy/${key}`), key);
      await deletePrefix(store, '');
      deepEqual(await keysIn(store), []);
    }
  },
  async 'refuses a key that could leave the store'(store) {
    const invalid = { code: 'INVALID_KEY' };
    for (const key of ['../a', 'a/../b', '..\\a', '/a', 'a//b', '.']) {
      await rejects(store.put(key, 'x'), invalid);
      await rejects(text(store, key), invalid);
      await rejects(store.head(key), invalid);
      await rejects(store.delete([key]), invalid);
      await rejects(keysIn(store, key), invalid);
    }
  },
  async 'counts a missing key as deleted'(store) {
    await store.put('a/b', 'x');
    for (const keys of [[], ['gone'], ['a', 'gone']]) await store.delete(keys);
    deepEqual(await keysIn(store), ['a/b']);
    await store.delete(['gone', 'a/b', 'a/b']);
    deepEqual(await keysIn(store), []);
  },
  async 'shows nothing of a put until it is whole, nor after it fails'(store) {
    await store.put('a', 'old');
    const unchanged = async (): Promise<void> =>
      deepEqual([await keysIn(store), await text(store, 'a')], [['a'], 'old']);
    const failure = new Error('The source failed');
    const body = stream(Buffer.alloc(18 * mebibyte), () => unchanged().then(() => Promise.reject(failure)));
    await rejects(store.put('a', body), (error) => error === failure);
    await unchanged();
  },
  async 'lets exactly one put with ifAbsent win'(store) {
    await exactlyOneWins(store, { ifAbsent: true });
    await rejects(store.put('claim', 'late', { ifAbsent: true }), preconditionFailed);
  },
  async 'lets exactly one put with ifMatch win'(store) {
    const { etag } = await store.put('claim', 'first');
    await exactlyOneWins(store, { ifMatch: etag });
    await rejects(store.put('missing', 'x', { ifMatch: etag }), preconditionFailed);
    deepEqual(await keysIn(store), ['claim']);
  },
  async 'copies an object, and the copy goes its own way'(store) {
    const copy = (from: string, to: string): Promise<void> =>
      copyObject({ store, key: from }, { store, key: to });
    await store.put('a', 'first');
    await store.put('b', 'replaced');
    for (const key of ['b', 'b', 'a']) await copy('a', key);
    await store.put('a', 'second');
    equal(await text(store, 'b'), 'first');
    notEqual((await store.head('a'))?.etag, (await store.head('b'))?.etag);
    await rejects(copy('missing', 'c'), notFound);
    deepEqual(await keysIn(store), ['a', 'b']);
  },
  async "stops with the signal's reason"(store) {
    await store.put('a', 'x');
    const controller = new AbortController();
    const { signal } = controller;
    const aborted = (error: unknown): boolean => error === signal.reason;
    const silent = stream(Buffer.alloc(1), () => new Promise(() => controller.abort(new Error('Cancelled'))));
    await rejects(store.put('b', silent, { signal }), aborted);
    await rejects(store.put('b', 'x', { signal }), aborted);
    await rejects(text(store, 'a', { signal }), aborted);
    await rejects(store.head('a', { signal }), aborted);
    await rejects(listObjects(store, '', { signal }), aborted);
    await rejects(store.delete(['a'], { signal }), aborted);
    deepEqual(await keysIn(store), ['a']);
  },
};

/** The contract that every store keeps: `for (const check of storeChecks) test(check.name, () => check.run(myStore()))`. */
export const storeChecks: readonly StoreCheck[] = Object.entries(checks).map(([name, run]) => ({
  name,
  run,
}));
