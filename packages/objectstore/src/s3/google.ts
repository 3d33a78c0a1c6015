import { createHash, createHmac } from 'node:crypto';
import type { S3 } from '@aws-sdk/client-s3';
import type { S3Credentials } from './options.js';

export const googleEndpoint = 'https://storage.googleapis.com';

/** Where, in an object's metadata, to find Google's number for its current version. */
export const generationField = 'quarrykit-generation';

/** A request as the SDK's middleware sees it. */
export interface WireRequest {
  readonly method: string;
  readonly path: string;
  readonly body?: string | Uint8Array;
  query: Record<string, unknown>;
  headers: Record<string, string>;
}

/** Signs a request that has no query, by Google's variant of Signature Version 4. */
function authorization({ method, path, headers }: WireRequest, keys: S3Credentials): string {
  const time = headers['x-goog-date']!;
  const scope = [time.slice(0, 8), 'auto', 'storage', 'goog4_request'];
  const names = Object.keys(headers)
    .filter((name) => /^(host$|content-|x-goog-)/.test(name))
    .sort();
  const lines = names.map((name) => `${name}:${headers[name]!.trim().replace(/\s+/g, ' ')}`);
  const canonical = [method, path, '', ...lines, '', names.join(';'), headers['x-goog-content-sha256']];
  const digest = createHash('sha256').update(canonical.join('\n')).digest('hex');
  const signature = [
    ...scope,
    ['GOOG4-HMAC-SHA256', time, scope.join('/'), digest].join('\n'),
  ].reduce<Buffer>(
    (key, text) => createHmac('sha256', key).update(text).digest(),
    Buffer.from(`GOOG4${keys.secretAccessKey}`),
  );
  return `GOOG4-HMAC-SHA256 Credential=${[keys.accessKeyId, ...scope].join('/')}, SignedHeaders=${names.join(';')}, Signature=${signature.toString('hex')}`;
}

/**
 * Google silently ignores S3's conditions on writes. Its own, a generation number, cannot go with any `x-amz-` header,
 * so a conditional put is restated and signed in Google's terms. Its `If-Match` must already hold the generation.
 */
export function speakGoogle(client: S3): void {
  client.middlewareStack.add(
    (next) => async (args) => {
      const request = args.request as WireRequest;
      // Without this, Google unzips an object that is labelled gzip, and ignores the range.
      request.headers['accept-encoding'] = 'gzip';
      const renamed = Object.entries(request.headers).map(
        ([name, value]) => [name.toLowerCase().replace(/^x-amz-/, 'x-goog-'), value] as const,
      );
      const { 'if-none-match': ifAbsent, 'if-match': ifMatch, ...others } = Object.fromEntries(renamed);
      const generation = ifAbsent ? '0' : ifMatch;
      if (request.method === 'PUT' && generation) {
        request.query = {};
        request.headers = { ...others, 'x-goog-if-generation-match': generation };
        request.headers.authorization = authorization(request, await client.config.credentials());
      }
      const result = await next(args);
      // The SDK drops headers that it does not know, but passes metadata on.
      const { headers } = result.response as Pick<WireRequest, 'headers'>;
      headers[`x-amz-meta-${generationField}`] = headers['x-goog-generation'] ?? '';
      return result;
    },
    // The last step before sending, and so after the SDK has signed.
    { step: 'deserialize', priority: 'low' },
  );
}
