import { notFound } from '../contract.js';
import { checkCount } from '../options.js';
import { QuarrykitError } from '../errors.js';
import { folderOf } from '../keys.js';
import type {
  Body,
  CallOptions,
  GetOptions,
  ObjectInfo,
  ObjectStore,
  PutOptions,
  SignedUrlOptions,
} from '../store.js';
import { quote, unquote, type Bucket } from './bucket.js';
import { deleteKeys } from './delete.js';
import { download } from './download.js';
import { serviceCodeOf } from './s3-errors.js';
import { Upload } from './upload.js';

const copyPartSize = 1 << 30;
const secondsInWeek = 604_800;

/** A whole bucket of S3, or of a service that speaks its protocol. */
export class S3Store implements ObjectStore {
  readonly keepsContentHeaders = true;
  readonly #bucket: Bucket;

  constructor(bucket: Bucket) {
    this.#bucket = bucket;
  }

  locate(key: string): string {
    return this.#bucket.locate(key);
  }

  get(key: string, options: GetOptions = {}): AsyncIterable<Uint8Array> {
    return download(this.#bucket, key, options);
  }

  async head(key: string, { signal }: CallOptions = {}): Promise<ObjectInfo | undefined> {
    return (await this.#bucket.describe(key, signal))?.info;
  }

  async put(key: string, body: Body, options: PutOptions = {}): Promise<ObjectInfo> {
    return new Upload(this.#bucket, key, options).put(body);
  }

  async *list(prefix: string, { signal }: CallOptions = {}): AsyncGenerator<ObjectInfo> {
    // Encoded, because XML cannot carry every character of a key.
    const query = { Bucket: this.#bucket.name, Prefix: folderOf(prefix), EncodingType: 'url' } as const;
    let ContinuationToken: string | undefined;
    do {
      const page = await this.#bucket.send({ action: 'list', key: prefix, signal }, async (s3, call) => {
        const answer = await s3.listObjectsV2({ ...query, ContinuationToken }, call);
        if (answer.IsTruncated === false || answer.NextContinuationToken) return answer;
        throw new Error('The answer is not a whole S3 listing');
      });
      for (const {
        Key = '',
        Size: size = 0,
        ETag,
        LastModified: lastModified = new Date(0),
      } of page.Contents ?? []) {
        const key = page.EncodingType === 'url' ? decodeURIComponent(Key.replaceAll('+', ' ')) : Key;
        if (!key.endsWith('/')) yield { key, size, etag: unquote(ETag), lastModified };
      }
      ContinuationToken = page.IsTruncated === false ? undefined : page.NextContinuationToken;
    } while (ContinuationToken);
  }

  delete(keys: readonly string[], { signal }: CallOptions = {}): Promise<void> {
    return deleteKeys(this.#bucket, keys, signal);
  }

  async copy(from: string, to: string, { signal }: CallOptions = {}): Promise<void> {
    const bucket = this.#bucket;
    const source = bucket.address(from);
    const CopySource = `${source.Bucket}/${source.Key.split('/').map(encodeURIComponent).join('/')}`;
    const request = { ...bucket.address(to), CopySource };
    const describeSource = async (): Promise<ObjectInfo> => {
      const info = await this.head(from, { signal });
      if (info) return info;
      throw notFound(this.locate(from));
    };
    try {
      // S3 refuses to copy an object onto itself.
      if (from === to) await describeSource();
      else
        await bucket.send({ action: 'copy', key: from, signal }, (s3, call) => s3.copyObject(request, call));
      return;
    } catch (error) {
      // These are how services refuse to copy more than 5 GiB in one request.
      if (!['InvalidRequest', 'EntityTooLarge'].includes(serviceCodeOf(error) ?? '')) throw error;
    }
    const info = await describeSource();
    const starts = Array.from(
      { length: Math.ceil(info.size / copyPartSize) },
      (_, part) => part * copyPartSize,
    );
    await new Upload(bucket, to, { ...info, signal }).inParts(starts, async (s3, target, start, call) => {
      const CopySourceRange = `bytes=${start}-${Math.min(start + copyPartSize, info.size) - 1}`;
      const part = { ...target, CopySource, CopySourceRange, CopySourceIfMatch: quote(info.etag) };
      return (await s3.uploadPartCopy(part, call)).CopyPartResult;
    });
  }

  async signedUrl(key: string, { expiresInSeconds = 900 }: SignedUrlOptions = {}): Promise<string> {
    const address = this.#bucket.address(key);
    if (checkCount('expiresInSeconds', expiresInSeconds) > secondsInWeek) {
      throw new QuarrykitError(
        'INVALID_OPTION',
        `A signed URL lasts at most a week. Lower expiresInSeconds to ${secondsInWeek}.`,
      );
    }
    const [{ GetObjectCommand }, { getSignedUrl }] = await Promise.all([
      import('@aws-sdk/client-s3'),
      import('@aws-sdk/s3-request-presigner'),
    ]);
    return this.#bucket.send({ action: 'sign a URL for', key }, (s3) =>
      getSignedUrl(s3, new GetObjectCommand(address), { expiresIn: expiresInSeconds }),
    );
  }
}
