import { openStore, type ObjectStore, type StoreOptions } from '@quarrykit/objectstore';

/** An upstream bucket is often someone else's. What these variables leave unset comes from `AWS_*`. */
export function upstreamOptions(): StoreOptions {
  const {
    QUARRYKIT_UPSTREAM_ENDPOINT_URL: endpoint,
    QUARRYKIT_UPSTREAM_REGION: region,
    QUARRYKIT_UPSTREAM_ACCESS_KEY_ID: accessKeyId,
    QUARRYKIT_UPSTREAM_SECRET_ACCESS_KEY: secretAccessKey = '',
  } = process.env;
  return { endpoint, region, credentials: accessKeyId ? { accessKeyId, secretAccessKey } : undefined };
}

export function openUpstream(location: string | undefined): ObjectStore | undefined {
  return location === undefined ? undefined : openStore(location, upstreamOptions());
}
