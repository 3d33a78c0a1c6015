import { createHash, createHmac } from 'node:crypto';
import { deletePrefix, openStore } from '@quarrykit/objectstore';
import { startFaultProxy, startMinio } from '@quarrykit/test-servers';
import { afterAll, describe, expect, onTestFinished, test } from 'vitest';
import { keysOf, MiB, textOf } from './fixtures.js';

// Google cannot run on loopback. MinIO answers the calls that both speak; for the rest, these tests read what is sent.
const minio = await startMinio();
afterAll(() => minio?.stop());

async function setUp() {
  const proxy = await startFaultProxy(minio!.endpoint);
  onTestFinished(() => proxy.stop());
  const uri = (await minio!.createBucket()).replace('s3:', 'gs:');
  return { proxy, store: openStore(uri, { ...minio!.options, endpoint: proxy.endpoint }) };
}

describe.skipIf(!minio)('gs://', () => {
  test('writes, lists and reads, and deletes one key at a time', async () => {
    const { store, proxy } = await setUp();
    for (const key of ['d/a', 'd/b']) await store.put(key, key);
    expect([await textOf(store, 'd/b'), await deletePrefix(store, 'd'), await keysOf(store)]).toEqual([
      'd/b',
      2,
      [],
    ]);
    expect(proxy.requests.filter(({ method }) => method === 'DELETE')).toHaveLength(2);
  });

  test("states ifAbsent as generation 0, in Google's headers and signature alone", async () => {
    const { store, proxy } = await setUp();
    proxy.fault = () => ({ status: 412, code: 'PreconditionFailed' });
    await expect(store.put('a é', 'x', { ifAbsent: true })).rejects.toThrow('already exists');
    const { url, headers } = proxy.requests[0]!;
    expect(headers['x-goog-if-generation-match']).toBe('0');
    expect(Object.keys(headers).filter((name) => /^(x-amz-|if-)/.test(name))).toEqual([]);

    const [, scope, signed, signature] =
      /^GOOG4-HMAC-SHA256 Credential=test-access-key\/(.+), SignedHeaders=(.+), Signature=(.+)$/.exec(
        headers.authorization!,
      )!;
    const sha256 = (text: string) => createHash('sha256').update(text).digest('hex');
    const hmac = (key: string | Buffer, text: string) => createHmac('sha256', key).update(text).digest();
    const names = signed!.split(';');
    const canonical = `PUT\n${url}\n\n${names.map((name) => `${name}:${headers[name]}\n`).join('')}\n${signed}\n${sha256('x')}`;
    const time = String(headers['x-goog-date']);
    const key = hmac(
      hmac(hmac(hmac('GOOG4test-secret-key', time.slice(0, 8)), 'auto'), 'storage'),
      'goog4_request',
    );
    expect(names).toEqual(
      expect.arrayContaining(['host', ...Object.keys(headers).filter((name) => name.startsWith('x-goog-'))]),
    );
    expect(signature).toBe(
      hmac(key, `GOOG4-HMAC-SHA256\n${time}\n${scope}\n${sha256(canonical)}`).toString('hex'),
    );
  });

  test('states ifMatch as the generation that has that ETag', async () => {
    const { store, proxy } = await setUp();
    proxy.fault = () => ({ status: 200, body: '', headers: { etag: '"abc"', 'x-goog-generation': '1700' } });
    await store.put('a', 'x', { ifMatch: 'abc' });
    expect(proxy.requests.at(-1)?.headers['x-goog-if-generation-match']).toBe('1700');
    await expect(store.put('a', 'x', { ifMatch: 'older' })).rejects.toMatchObject({
      code: 'PRECONDITION_FAILED',
    });
  });

  test('refuses a condition that Google would ignore', async () => {
    const { store } = await setUp();
    await expect(store.put('a', Buffer.alloc(9 * MiB), { ifAbsent: true })).rejects.toMatchObject({
      code: 'UNSUPPORTED',
    });
  });
});
