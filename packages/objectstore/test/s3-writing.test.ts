import { Readable } from 'node:stream';
import { deletePrefix, getBytes } from '@quarrykit/objectstore';
import { type ProxiedRequest } from '@quarrykit/test-servers';
import { describe, expect, test, vi } from 'vitest';
import { keysOf, textOf } from './fixtures.js';
import { isCompletion, isPart, large, minio, partSize, setUp } from './s3-setting.js';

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
