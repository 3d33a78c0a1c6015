import { basename, dirname, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { messageOf, QuarrykitError } from './errors.js';
import { joinKey } from './keys.js';
import { localStore } from './local/local-store.js';
import { Bucket } from './s3/bucket.js';
import type { StoreOptions } from './s3/options.js';
import { S3Store } from './s3/s3-store.js';
import type { ObjectLocation, ObjectStore } from './store.js';
import { withPrefix } from './with-prefix.js';

function invalid(message: string, cause?: unknown): QuarrykitError {
  return new QuarrykitError('INVALID_LOCATION', message, { cause });
}

/** An absolute path, or a key in a bucket. The key is taken as written: `%`, `?` and `#` are ordinary characters. */
function parse(location: string, options: StoreOptions): string | ObjectLocation {
  if (!location) throw invalid('The location is empty. Give a path, such as ".", or a URI.');
  const [, written, bucket = '', key] = /^([a-z][a-z\d+.-]+):\/\/([^/]*)(.*)$/is.exec(location) ?? [];
  const scheme = written?.toLowerCase();
  if (scheme === undefined) return resolve(location);
  if (scheme === 'file') {
    try {
      return resolve(fileURLToPath(location.replace(/[?#]/g, encodeURIComponent)));
    } catch (cause) {
      throw invalid(
        `${location} is not a file's URI (${messageOf(cause)}). Write file:///folder, or a plain path.`,
        cause,
      );
    }
  }
  if (scheme !== 's3' && scheme !== 'gs') {
    throw invalid(`There is no store for ${scheme}://. Give a path, or a URI with file://, s3:// or gs://.`);
  }
  // The message leaves the URI out, since the usual mistake is a secret in it.
  if (!/^\w[\w.-]*$/.test(bucket)) {
    throw invalid(
      `The URI names no bucket. Write ${scheme}://bucket/folder, and give keys and endpoint as options or AWS_* variables.`,
    );
  }
  return { store: new S3Store(new Bucket(scheme, bucket, options)), key: joinKey(key) };
}

/** Opens a folder, or a `file://`, `s3://` or `gs://` URI, as a store. Nothing is touched until the first call. */
export function openStore(location: string, options: StoreOptions = {}): ObjectStore {
  const parsed = parse(location, options);
  return typeof parsed === 'string' ? localStore(parsed) : withPrefix(parsed.store, parsed.key);
}

/** Splits the path or URI of a file or a folder into a store and a key in it. A bucket's own key is empty. */
export function resolveLocation(pathOrUri: string, options: StoreOptions = {}): ObjectLocation {
  const parsed = parse(pathOrUri, options);
  return typeof parsed === 'string' ? { store: localStore(dirname(parsed)), key: basename(parsed) } : parsed;
}
