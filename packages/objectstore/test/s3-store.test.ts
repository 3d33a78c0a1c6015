import { Readable } from 'node:stream';
import { gzipSync } from 'node:zlib';
import {
  copyObject,
  getBytes,
  getJson,
  openStore,
  resolveLocation,
  type ObjectStore,
} from '@quarrykit/objectstore';
import fc from 'fast-check';
import { describe, expect, test, vi } from 'vitest';
import { inProcess, keysOf, MiB, textOf } from './fixtures.js';
import { large, minio, setUp } from './s3-setting.js';

async function expectEveryCallToFail(store: ObjectStore, error: object) {
  const calls = [
    store.head('a'),
    getJson(store, 'a'),
    keysOf(store),
    store.put('a', 'x'),
    store.delete(['a', 'b']),
  ];
  await Promise.all(calls.map((call) => expect(call).rejects.toMatchObject(error)));
}

describe.skipIf(!minio)('settings and keys', () => {
  test('the AWS variables are enough, also when the endpoint is a host name', async () => {
    const { uri, proxy, direct } = await setUp();
    const env = { ...minio!.env, AWS_ENDPOINT_URL: proxy.endpoint.replace('127.0.0.1', 'localhost') };
    await inProcess(`await kit.openStore('${uri}/prod').put('a', 'x');`, env);
    expect(await textOf(direct, 'prod/a')).toBe('x');
  });

  test('the SDK is not loaded until a bucket is used', async () => {
    const script = `
      import { createRequire } from 'node:module';
      kit.openStore('s3://lake');
      console.log(Object.keys(createRequire(process.cwd() + '/').cache).some((path) => path.includes('aws-sdk')));`;
    expect(await inProcess(script, minio!.env)).toBe('false');
  });

  test('a key in a URI is taken byte for byte', async () => {
    const { uri, Bucket } = await setUp();
    const Key = 'd=1/a b+c%20?#é.parquet';
    const { store, key } = resolveLocation(`${uri}/${Key}`, minio!.options);
    await store.put(key, 'x');
    expect((await minio!.s3.listObjectsV2({ Bucket })).Contents).toMatchObject([{ Key }]);
  });

  test('random keys are stored, listed and deleted as given', async () => {
    const { direct } = await setUp();
    const segment = fc.string({ unit: fc.constantFrom(...'aé😀 +%2&;<=?#*\'"\t\x01~'), minLength: 1 });
    const property = fc.asyncProperty(fc.uniqueArray(segment, { maxLength: 5 }), async (names) => {
      const keys = names.map((name) => `${name}/${name}`);
      for (const key of keys) await direct.put(key, '');
      expect((await keysOf(direct)).sort()).toEqual(keys.sort());
      await direct.delete(keys);
      expect(await keysOf(direct)).toEqual([]);
    });
    await fc.assert(property, { seed: 7, numRuns: 25 });
    await expect(direct.put('é'.repeat(513), '')).rejects.toThrow('1,024 bytes');
  });

  test('a folder marker is not a file', async () => {
    const { Bucket, direct } = await setUp();
    for (const Key of ['data/', 'data/empty/'])
      await minio!.s3.putObject({ Bucket, Key, Body: new Uint8Array() });
    await direct.put('data/a', '');
    expect(await keysOf(direct, 'data')).toEqual(['data/a']);
  });

  test('content headers survive copies, and a signed URL serves them without credentials', async () => {
    const { uri, store } = await setUp();
    const other = openStore(`${uri}/other`, minio!.options);
    const headers = { contentType: 'application/json', contentEncoding: 'gzip' };
    await store.put('a é+.json', gzipSync('{"a":1}'), headers);
    await copyObject({ store, key: 'a é+.json' }, { store: other, key: 'b é+.json' });
    expect(await other.head('b é+.json')).toMatchObject(headers);
    expect(await getBytes(other, 'b é+.json')).toEqual(gzipSync('{"a":1}'));

    const url = await other.signedUrl!('b é+.json', { expiresInSeconds: 60 });
    expect([await (await fetch(url)).json(), new URL(url).searchParams.get('X-Amz-Expires')]).toEqual([
      { a: 1 },
      '60',
    ]);
    await expect(other.signedUrl!('b', { expiresInSeconds: 1e6 })).rejects.toThrow('at most a week');
  });
});

describe.skipIf(!minio)('a store in trouble never answers "not found"', () => {
  test('wrong credentials, which are not tried again', async () => {
    const { store, proxy } = await setUp({
      credentials: { ...minio!.options.credentials, secretAccessKey: 'wrong' },
    });
    await expectEveryCallToFail(store, { code: 'ACCESS_DENIED', retryable: false });
    expect(proxy.requests).toHaveLength(5);
  });

  test('a missing bucket', () =>
    expectEveryCallToFail(openStore('s3://absent', minio!.options), { code: 'NO_SUCH_BUCKET' }));

  test.each([200, 404])('a web server that answers %i to everything', async (status) => {
    const { store, proxy } = await setUp({ maxAttempts: 1 });
    proxy.fault = () => ({ status, body: '<html><body>Welcome</body></html>' });
    const calls = [store.head('a'), getJson(store, 'a'), keysOf(store), store.put('a', 'x')];
    await Promise.all(
      calls.map((call) => expect(call).rejects.toMatchObject({ code: expect.stringMatching(/^STORE_/) })),
    );
  });

  test('a server that never answers', async () => {
    const { store, proxy } = await setUp({ timeoutMs: 100, maxAttempts: 2 });
    proxy.fault = () => 'stall';
    await expectEveryCallToFail(store, { code: 'STORE_UNAVAILABLE', retryable: true });
  });

  test('a server that is down, and then comes back', async () => {
    const { uri } = await setUp();
    const warn = vi.fn();
    const patient = openStore(uri, { ...minio!.options, maxAttempts: 12, logger: { ...console, warn } });
    await patient.put('kept', 'x');
    await minio!.takeAway();
    const read = textOf(patient, 'kept');
    try {
      await expectEveryCallToFail(openStore(uri, { ...minio!.options, maxAttempts: 2 }), {
        code: 'STORE_UNAVAILABLE',
        retryable: true,
      });
    } finally {
      await minio!.bringBack();
    }
    expect(await read).toBe('x');
    expect(warn).toHaveBeenCalled();
  });
});

describe.skipIf(!minio)('reading', () => {
  test('a range fetches only its bytes', async () => {
    const { store, direct, proxy } = await setUp();
    await direct.put('a', large);
    expect(await getBytes(store, 'a', { range: { start: MiB, end: MiB + 100 } })).toEqual(
      large.subarray(MiB, MiB + 100),
    );
    expect(proxy.requests).toMatchObject([{ responseBytes: 100 }]);
  });

  test.each(['drop', 'stall'] as const)('goes on from the same byte after each %s', async (then) => {
    // On a busy machine, an attempt may also run out of time before its first byte.
    const { store, direct, proxy } = await setUp({ timeoutMs: 300, maxAttempts: 10 });
    await direct.put('a', large);
    proxy.fault = () => ({ after: 2 * MiB, then });
    const range = { start: 5, end: large.length - 5 };
    expect((await getBytes(store, 'a', { range })).equals(large.subarray(5, -5))).toBe(true);
    expect(proxy.requests.length).toBeGreaterThan(5);
  });

  test('gives up when no attempt brings a byte', async () => {
    const { store, direct, proxy } = await setUp();
    await direct.put('a', 'x');
    proxy.fault = () => ({ after: 0, then: 'drop' });
    await expect(getBytes(store, 'a')).rejects.toMatchObject({ code: 'STORE_UNAVAILABLE' });
    expect(proxy.requests).toHaveLength(3);
  });

  test.each(['replaced', 'deleted'])(
    'never joins the halves of an object that is %s midway',
    async (event) => {
      const { store, direct, inject } = await setUp();
      await direct.put('a', large);
      inject(() => true, { after: MiB, then: 'drop' });
      const chunks = store.get('a')[Symbol.asyncIterator]();
      await chunks.next();
      await (event === 'deleted' ? direct.delete(['a']) : direct.put('a', Buffer.alloc(large.length)));
      const rest = Readable.from({ [Symbol.asyncIterator]: () => chunks }).toArray();
      await expect(rest).rejects.toMatchObject({ code: 'PRECONDITION_FAILED' });
    },
  );

  test('reads that are dropped without a word do not block the next', async () => {
    const { direct } = await setUp();
    await direct.put('a', large);
    const dropped = Array.from({ length: 60 }, () => direct.get('a')[Symbol.asyncIterator]());
    for (const chunks of dropped) await chunks.next();
    expect((await getBytes(direct, 'a')).length).toBe(large.length);
    for (const chunks of dropped) await chunks.return?.();
  });

  test('a listing that breaks off is asked for again', async () => {
    const { store, direct, inject } = await setUp();
    await direct.put('a', 'x');
    inject(
      () => true,
      { after: 200, then: 'drop' },
      { status: 200, body: '<ListBucketResult><Name>cut</Na' },
    );
    expect(await keysOf(store)).toEqual(['a']);
  });

  test('no more requests wait at once than allowed, and an abort frees those in line', async () => {
    const { store, proxy } = await setUp({ concurrency: 3 });
    const [first, second] = [new AbortController(), new AbortController()];
    proxy.fault = () => 'stall';
    const heads = (count: number, { signal }: AbortController) =>
      Promise.allSettled(Array.from({ length: count }, () => store.head('a', { signal })));
    const [running, inLine] = [heads(3, first), heads(20, second)];
    await vi.waitUntil(() => proxy.requests.length >= 3, 10_000);
    second.abort('cancelled');
    expect(await inLine).toEqual(Array(20).fill({ status: 'rejected', reason: 'cancelled' }));
    expect(proxy.requests).toHaveLength(3);
    first.abort();
    await running;
  });
});
