import { forEachConcurrently, groupsOf } from '../concurrency.js';
import { isQuarrykitError } from '../errors.js';
import type { Bucket } from './bucket.js';
import { s3Error } from './s3-errors.js';

const keysInRequest = 1000;
/** XML cannot carry these, or a parser may trim them. */
const unfitForXml = /[\p{Cc}\uFFFE\uFFFF]|^\s|\s$/u;

async function deleteSingly(bucket: Bucket, keys: readonly string[], outer?: AbortSignal): Promise<void> {
  await forEachConcurrently(keys, { concurrency: 16, signal: outer }, async (key, signal) => {
    try {
      await bucket.send({ action: 'delete', key, signal }, (s3, call) =>
        s3.deleteObject(bucket.address(key), call),
      );
    } catch (error) {
      if (!isQuarrykitError(error, 'NOT_FOUND')) throw error;
    }
  });
}

async function deleteBatch(bucket: Bucket, keys: readonly string[], signal: AbortSignal): Promise<void> {
  const Delete = { Quiet: true, Objects: keys.map((Key) => ({ Key })) };
  try {
    await bucket.send({ action: 'delete', key: keys[0]!, signal }, async (s3, call) => {
      // The request succeeds even when keys fail.
      const { Errors } = await s3.deleteObjects({ Bucket: bucket.name, Delete }, call);
      const failed = Errors?.find(({ Code }) => Code !== 'NoSuchKey');
      if (!failed) return;
      const cause = Object.assign(new Error(failed.Message), { name: failed.Code });
      throw s3Error('delete', bucket.locate(failed.Key ?? ''), cause);
    });
  } catch (error) {
    if (!isQuarrykitError(error, 'UNSUPPORTED')) throw error;
    await deleteSingly(bucket, keys, signal);
  }
}

/** Deletes in batches where the service and the key allow, and one at a time where not. */
export async function deleteKeys(
  bucket: Bucket,
  keys: readonly string[],
  signal?: AbortSignal,
): Promise<void> {
  for (const key of keys) bucket.address(key);
  const goesAlone = (key: string): boolean => bucket.isGoogle || keys.length === 1 || unfitForXml.test(key);
  const batches = groupsOf(
    keys.filter((key) => !goesAlone(key)),
    keysInRequest,
  );
  await forEachConcurrently(batches, { concurrency: 4, signal }, (batch, own) =>
    deleteBatch(bucket, batch, own),
  );
  await deleteSingly(bucket, keys.filter(goesAlone), signal);
}
