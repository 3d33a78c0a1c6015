import { createHash } from 'node:crypto';
import http from 'node:http';
import https from 'node:https';
import { S3, type S3ClientConfig } from '@aws-sdk/client-s3';
import { googleEndpoint, speakGoogle, type WireRequest } from './google.js';
import type { S3Settings } from './options.js';

/** The SDK insists on CRC32 for batch deletes. Many S3-compatible stores answer 501 to that, and all take MD5. */
function sendMd5InPlaceOfCrc32(client: S3): void {
  client.middlewareStack.add(
    (next, { commandName }) =>
      (args) => {
        if (commandName !== 'DeleteObjectsCommand') return next(args);
        const request = args.request as WireRequest;
        const others = Object.entries(request.headers).filter(([name]) => !name.includes('checksum'));
        const md5 = createHash('md5')
          .update(request.body ?? '')
          .digest('base64');
        request.headers = { ...Object.fromEntries(others), 'content-md5': md5 };
        return next(args);
      },
    { step: 'build', priority: 'low' },
  );
}

export async function createClient(settings: S3Settings, isGoogle: boolean): Promise<S3> {
  const config: S3ClientConfig = {
    // Given outright for Google, so that an AWS_ENDPOINT_URL meant for s3:// does not capture gs:// too.
    endpoint: settings.endpoint ?? (isGoogle ? googleEndpoint : undefined),
    region: settings.region ?? (isGoogle ? 'auto' : undefined),
    // The SDK writes to the object that it is given.
    credentials:
      typeof settings.credentials === 'object' ? { ...settings.credentials } : settings.credentials,
    followRegionRedirects: true,
    // Retries are ours: they must also cover broken bodies, and know when a write was sent twice.
    maxAttempts: 1,
    // The signature already holds each body's SHA-256.
    requestChecksumCalculation: 'WHEN_REQUIRED',
    responseChecksumValidation: 'WHEN_REQUIRED',
    expectContinueHeader: false,
    requestHandler: {
      // Node's own agents let short-lived stores share connections, close idle ones, and have no pool to exhaust.
      httpAgent: http.globalAgent,
      httpsAgent: https.globalAgent,
      connectionTimeout: Math.min(settings.timeoutMs, 10_000),
      socketTimeout: settings.timeoutMs,
    },
  };
  const configured = new S3(config).config;
  const client = new S3({
    ...config,
    // Other services ignore the region, and AWS redirects from this one to the bucket's own.
    region: await configured.region().catch(() => 'us-east-1'),
    forcePathStyle:
      settings.forcePathStyle ?? Boolean(config.endpoint ?? (await configured.serviceConfiguredEndpoint?.())),
  });
  sendMd5InPlaceOfCrc32(client);
  if (isGoogle) speakGoogle(client);
  return client;
}
