import { randomBytes } from 'node:crypto';
import { Readable } from 'node:stream';
import { gzipSync } from 'node:zlib';
import {
  copyObject,
  deletePrefix,
  getBytes,
  getJson,
  openStore,
  resolveLocation,
  type ObjectStore,
  type StoreOptions,
} from '@quarrykit/objectstore';
import { startFaultProxy, startMinio, type Fault, type ProxiedRequest } from '@quarrykit/test-servers';
import fc from 'fast-check';
import { afterAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { inProcess, keysOf, MiB, textOf } from './fixtures.js';

const minio = await startMinio();
afterAll(() => minio?.stop());

const partSize = 5 * MiB;
const large = randomBytes(11 * MiB);
const isPart = ({ url }: ProxiedRequest) => url.includes('partNumber');
const isCompletion = ({ method, url }: ProxiedRequest) => method === 'POST' && url.includes('uploadId');

async function setUp(options: StoreOptions = {}) {
  const uri = await minio!.createBucket();
  const Bucket = uri.slice('s3://'.length);
  const proxy = await startFaultProxy(minio!.endpoint);
  onTestFinished(() => proxy.stop());
  return {
    uri,
    Bucket,
    proxy,
    direct: openStore(uri, minio!.options),
    store: openStore(uri, {
      ...minio!.options,
      endpoint: proxy.endpoint,
      partSize,
      maxAttempts: 3,
      ...options,
    }),
    /** Gives the next requests that match these faults, one each. */
    inject(matches: (request: ProxiedRequest) => boolean, ...faults: Fault[]) {
      proxy.fault = (request) => (matches(request) ? faults.shift() : undefined);
      return faults;
    },
    openUploads: async () => (await minio!.s3.listMultipartUploads({ Bucket })).Uploads?.length ?? 0,
  };
}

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
    const { store, direct, proxy } = await setUp({ timeoutMs: 300 });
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

describe.skipIf(!minio)('writing', () => {
  test.each([partSize, partSize + 1, 2 * partSize])('a stream of %i bytes arrives whole', async (size) => {
    const { store, direct, proxy } = await setUp();
    const info = await store.put('a', Readable.from([large.subarray(0, 10), large.subarray(10, size)]));
    expect((await getBytes(direct, 'a', { ifMatch: info.etag })).equals(large.subarray(0, size))).toBe(true);
    expect([info.size, proxy.requests.filter(isPart).length]).toEqual([size, size > partSize ? 2 : 0]);
  });

  test('parts that are dropped or throttled are sent again', async () => {
    const { store, direct, inject } = await setUp();
    const left = inject(isPart, 'drop', { status: 503, code: 'SlowDown' }, 'lose-response');
    await store.put('a', large);
    expect([left, (await getBytes(direct, 'a')).equals(large)]).toEqual([[], true]);
  });

  test('a slow store holds the source back, and an abort discards the parts', async () => {
    const { store, direct, proxy, openUploads } = await setUp();
    const controller = new AbortController();
    const source = { parts: 0, closed: false };
    async function* endless() {
      try {
        for (; ; source.parts++) yield large.subarray(0, partSize);
      } finally {
        source.closed = true;
      }
    }
    proxy.fault = (request) => (isPart(request) ? 'stall' : undefined);
    const put = store.put('a', endless(), { signal: controller.signal });
    await vi.waitUntil(() => proxy.requests.filter(isPart).length === 4, 10_000);
    expect(await openUploads()).toBe(1);
    controller.abort();
    await expect(put).rejects.toMatchObject({ name: 'AbortError' });
    expect(source.parts).toBeLessThan(6);
    expect([source.closed, await openUploads(), await keysOf(direct)]).toEqual([true, 0, []]);
  });

  test('a part that never arrives fails the put, and leaves nothing', async () => {
    const { store, direct, proxy, openUploads } = await setUp();
    proxy.fault = ({ url }) => (url.includes('partNumber=2') ? 'drop' : undefined);
    await expect(store.put('a', large)).rejects.toMatchObject({ code: 'STORE_UNAVAILABLE', retryable: true });
    expect([await openUploads(), await keysOf(direct)]).toEqual([0, []]);
  });

  test('when the answer is lost, a winner still wins and a loser still loses', async () => {
    const { store, direct, inject } = await setUp();
    const loseNext = () => inject(({ method }) => method === 'PUT', 'lose-response');
    loseNext();
    const { etag } = await store.put('claim', 'same', { ifAbsent: true });
    loseNext();
    await expect(store.put('claim', 'same', { ifAbsent: true })).rejects.toThrow('already exists');
    loseNext();
    await store.put('claim', 'next', { ifMatch: etag });
    inject(isCompletion, 'lose-response');
    expect((await store.put('large', large)).etag).toBe((await direct.head('large'))?.etag);
  });

  test('a conditional put that meets another is tried again', async () => {
    const { store, inject } = await setUp();
    inject(() => true, { status: 409, code: 'ConditionalRequestConflict' });
    await store.put('a', 'x', { ifAbsent: true });
    expect(await textOf(store, 'a')).toBe('x');
  });

  test('an object too large for one copy is copied in parts', async () => {
    const { store, proxy, inject } = await setUp();
    await store.put('a', large, { contentType: 'text/csv' });
    inject(() => true, { status: 400, code: 'InvalidRequest' });
    await store.copy!('a', 'b');
    expect(proxy.requests.filter(({ headers }) => headers['x-amz-copy-source-range'])).toHaveLength(1);
    expect([(await getBytes(store, 'b')).equals(large), (await store.head('b'))?.contentType]).toEqual([
      true,
      'text/csv',
    ]);
  });
});

describe.skipIf(!minio)('services that differ', () => {
  test.each([
    ['CRC32 checksums', ({ headers }: ProxiedRequest) => /crc32|checksum/i.test(JSON.stringify(headers)), 0],
    ['batch deletes', ({ url }: ProxiedRequest) => url.includes('?delete'), 2],
  ])('one that answers 501 to %s takes writes and deletes', async (_, isRefused, singleDeletes) => {
    const { store, proxy } = await setUp();
    proxy.fault = (request) => (isRefused(request) ? { status: 501, code: 'NotImplemented' } : undefined);
    await store.put('d/small', 'x');
    await store.put('d/large', large);
    expect([await deletePrefix(store, 'd'), await keysOf(store)]).toEqual([2, []]);
    expect(proxy.requests.filter(({ method }) => method === 'DELETE')).toHaveLength(singleDeletes);
  });

  test('a key that a batch delete refuses is named', async () => {
    const { store, uri, inject } = await setUp();
    const error = '<Error><Key>b</Key><Code>AccessDenied</Code><Message>Locked</Message></Error>';
    inject(() => true, { status: 200, body: `<DeleteResult>${error}</DeleteResult>` });
    await expect(store.delete(['a', 'b'])).rejects.toMatchObject({
      code: 'ACCESS_DENIED',
      message: expect.stringContaining(`${uri}/b (Locked)`),
    });
  });
});
