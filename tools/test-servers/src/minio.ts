import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { S3 } from '@aws-sdk/client-s3';
import { programPath } from './programs.js';
import { freePort, launch, loopback } from './server-process.js';

export interface MinioServer {
  readonly endpoint: string;
  /** For `openStore`. */
  readonly options: {
    readonly endpoint: string;
    readonly region: string;
    readonly credentials: typeof credentials;
  };
  /** The same settings as `AWS_*` variables, for a child process. */
  readonly env: Record<string, string>;
  /** The AWS SDK's own client, to see or arrange a bucket without the code under test. */
  readonly s3: S3;
  /** Makes an empty bucket, and gives its URI: `s3://bucket-1`. */
  createBucket(): Promise<string>;
  /** Kills the server and keeps its data. */
  takeAway(): Promise<void>;
  /** Starts it again, on the same port and data. */
  bringBack(): Promise<void>;
  stop(): Promise<void>;
}

const region = 'us-east-1';
const credentials = { accessKeyId: 'test-access-key', secretAccessKey: 'test-secret-key' };

/** Starts an empty MinIO on loopback. Gives undefined, loudly, when none is installed. */
export async function startMinio(): Promise<MinioServer | undefined> {
  const minio = programPath('minio');
  if (!minio) return undefined;
  const root = mkdtempSync(join(tmpdir(), 'quarrykit-minio-'));
  const address = `${loopback}:${await freePort()}`;
  const endpoint = `http://${address}`;
  const options = { endpoint, region, credentials };
  const s3 = new (await import('@aws-sdk/client-s3')).S3({ ...options, forcePathStyle: true });

  const start = (): ReturnType<typeof launch> =>
    launch(minio, ['server', '--quiet', '--address', address, join(root, 'data')], {
      env: {
        HOME: root,
        MINIO_ROOT_USER: credentials.accessKeyId,
        MINIO_ROOT_PASSWORD: credentials.secretAccessKey,
        MINIO_UPDATE: 'off',
        MINIO_BROWSER: 'off',
      },
      isReady: async () =>
        (await fetch(`${endpoint}/minio/health/cluster`)).ok && Boolean(await s3.listBuckets()),
    });
  let kill = await start();
  let buckets = 0;

  return {
    endpoint,
    options,
    env: {
      AWS_ENDPOINT_URL: endpoint,
      AWS_REGION: region,
      AWS_ACCESS_KEY_ID: credentials.accessKeyId,
      AWS_SECRET_ACCESS_KEY: credentials.secretAccessKey,
      AWS_EC2_METADATA_DISABLED: 'true',
    },
    s3,
    async createBucket() {
      const Bucket = `bucket-${++buckets}`;
      await s3.createBucket({ Bucket });
      return `s3://${Bucket}`;
    },
    takeAway: () => kill(),
    async bringBack() {
      await kill();
      kill = await start();
    },
    async stop() {
      s3.destroy();
      await kill();
      rmSync(root, { recursive: true, force: true, maxRetries: 3 });
    },
  };
}
