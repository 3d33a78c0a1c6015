import { randomBytes } from 'node:crypto';
import { openStore, type StoreOptions } from '@quarrykit/objectstore';
import { startFaultProxy, startMinio, type Fault, type ProxiedRequest } from '@quarrykit/test-servers';
import { afterAll, onTestFinished } from 'vitest';
import { MiB } from './fixtures.js';

export const minio = await startMinio();
afterAll(() => minio?.stop());

export const partSize = 5 * MiB;
export const large = randomBytes(11 * MiB);
export const isPart = ({ url }: ProxiedRequest) => url.includes('partNumber');
export const isCompletion = ({ method, url }: ProxiedRequest) =>
  method === 'POST' && url.includes('uploadId');

export async function setUp(options: StoreOptions = {}) {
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
