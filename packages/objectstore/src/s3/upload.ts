import { randomUUID } from 'node:crypto';
import type { CompletedPart, S3 } from '@aws-sdk/client-s3';
import { partsOf } from '../body.js';
import { forEachConcurrently } from '../concurrency.js';
import { alreadyExists, changed, checkConditions } from '../contract.js';
import { isQuarrykitError, QuarrykitError } from '../errors.js';
import type { Body, ObjectInfo, PutOptions } from '../store.js';
import { quote, unquote, type Bucket, type Purpose } from './bucket.js';
import { generationField } from './google.js';
import { serviceCodeOf } from './s3-errors.js';

const maxParts = 10_000;
const partsAtOnce = 4;
const writeIdField = 'quarrykit-write';

type Call = { abortSignal: AbortSignal };
interface Conditions {
  IfNoneMatch?: string;
  IfMatch?: string;
}
type SendPart<T> = (
  s3: S3,
  target: { Bucket: string; Key: string; UploadId: string | undefined; PartNumber: number },
  part: T,
  call: Call,
) => Promise<{ ETag?: string } | undefined>;

/** One write of one object, in a single request or in parts. */
export class Upload {
  readonly #bucket: Bucket;
  readonly #options: PutOptions;
  readonly #purpose: Purpose;
  readonly #address: { Bucket: string; Key: string };
  /** Stored with the object, to tell our own write from a rival's when an answer is lost. */
  readonly #id = randomUUID();

  constructor(bucket: Bucket, key: string, options: PutOptions) {
    this.#bucket = bucket;
    this.#options = options;
    this.#purpose = { action: 'write', key, signal: options.signal };
    this.#address = bucket.address(key);
  }

  async put(body: Body): Promise<ObjectInfo> {
    const { key, signal } = this.#purpose;
    const source = partsOf(body, this.#bucket.partSize, signal);
    try {
      const ahead: Uint8Array[] = [];
      for (let next; ahead.length < 2 && !(next = await source.next()).done;) ahead.push(next.value);
      if (ahead.length < 2) {
        const [Body = new Uint8Array()] = ahead;
        const etag = await this.#commit((s3, conditions, call) =>
          s3.putObject({ ...this.#fields(), ...conditions, Body }, call),
        );
        return { key, size: Body.length, etag, lastModified: new Date() };
      }
      async function* parts(): AsyncGenerator<Uint8Array> {
        while (ahead.length > 0) yield ahead.shift()!;
        yield* source;
      }
      let size = 0;
      const etag = await this.inParts(parts(), (s3, target, Body, call) => {
        size = Math.max(size, (target.PartNumber - 1) * this.#bucket.partSize + Body.length);
        return s3.uploadPart({ ...target, Body }, call);
      });
      return { key, size, etag, lastModified: new Date() };
    } finally {
      await source.return();
    }
  }

  /** Gives the new ETag. On any failure the parts sent so far are discarded, since S3 would keep and bill them. */
  async inParts<T>(parts: Iterable<T> | AsyncIterable<T>, sendPart: SendPart<T>): Promise<string> {
    const bucket = this.#bucket;
    const { key, signal } = this.#purpose;
    if (bucket.isGoogle && (this.#options.ifAbsent || this.#options.ifMatch !== undefined)) {
      const message = `Google takes no condition on an upload in parts, and ${bucket.locate(key)} is larger than one. Raise partSize.`;
      throw new QuarrykitError('UNSUPPORTED', message);
    }
    const { UploadId } = await bucket.send(this.#purpose, (s3, call) =>
      s3.createMultipartUpload(this.#fields(), call),
    );
    const upload = { ...this.#address, UploadId };
    try {
      const Parts: CompletedPart[] = [];
      await forEachConcurrently(parts, { concurrency: partsAtOnce, signal }, async (part, partSignal) => {
        const PartNumber = Parts.push({});
        if (PartNumber > maxParts) {
          throw new QuarrykitError(
            'TOO_LARGE',
            `${bucket.locate(key)} needs more than ${maxParts} parts. Raise partSize.`,
          );
        }
        const sent = await bucket.send({ ...this.#purpose, signal: partSignal }, (s3, call) =>
          sendPart(s3, { ...upload, PartNumber }, part, call),
        );
        Parts[PartNumber - 1] = { PartNumber, ETag: sent?.ETag };
      });
      return await this.#commit((s3, conditions, call) =>
        s3.completeMultipartUpload({ ...upload, ...conditions, MultipartUpload: { Parts } }, call),
      );
    } catch (error) {
      // The first error is the one to report. A store that is down keeps the parts until its lifecycle rule runs.
      const cleanup = { ...this.#purpose, signal: AbortSignal.timeout(5000) };
      await bucket.send(cleanup, (s3, call) => s3.abortMultipartUpload(upload, call)).catch(() => undefined);
      if (serviceCodeOf(error) !== 'NoSuchUpload') throw error;
      const message = `The store discarded the upload to ${bucket.locate(key)} before it was complete. Try again.`;
      throw new QuarrykitError('STORE_UNAVAILABLE', message, { cause: error, retryable: true });
    }
  }

  #fields(): {
    Bucket: string;
    Key: string;
    ContentType?: string;
    ContentEncoding?: string;
    Metadata: Record<string, string>;
  } {
    const { contentType: ContentType, contentEncoding: ContentEncoding } = this.#options;
    return { ...this.#address, ContentType, ContentEncoding, Metadata: { [writeIdField]: this.#id } };
  }

  async #conditions(): Promise<Conditions> {
    const { key, signal } = this.#purpose;
    if (this.#options.ifMatch === undefined) return this.#options.ifAbsent ? { IfNoneMatch: '*' } : {};
    // MinIO accepts If-Match on a missing key, and Google wants a generation in place of the ETag.
    const current = await this.#bucket.describe(key, signal);
    checkConditions(this.#bucket.locate(key), current?.info, this.#options);
    if (!this.#bucket.isGoogle) return { IfMatch: quote(this.#options.ifMatch) };
    const generation = current?.metadata[generationField];
    if (generation) return { IfMatch: generation };
    throw new QuarrykitError(
      'UNSUPPORTED',
      `${this.#bucket.locate(key)} has no generation. Use s3:// for a service that is not Google's.`,
    );
  }

  /** Sends the request that makes the object appear, and gives its ETag. */
  async #commit(
    request: (s3: S3, conditions: Conditions, call: Call) => Promise<{ ETag?: string }>,
  ): Promise<string> {
    const { key, signal } = this.#purpose;
    const conditions = await this.#conditions();
    let attempts = 0;
    try {
      return await this.#bucket.send(this.#purpose, async (s3, call) => {
        attempts++;
        const { ETag } = await request(s3, conditions, call);
        if (!ETag) throw new Error('The answer is not from an S3 service');
        return unquote(ETag);
      });
    } catch (error) {
      const lost = isQuarrykitError(error, 'PRECONDITION_FAILED') || isQuarrykitError(error, 'NOT_FOUND');
      if (attempts > 1 && (lost || serviceCodeOf(error) === 'NoSuchUpload')) {
        const current = await this.#bucket.describe(key, signal);
        if (current?.metadata[writeIdField] === this.#id) return current.info.etag;
      }
      if (!lost) throw error;
      throw (this.#options.ifAbsent ? alreadyExists : changed)(this.#bucket.locate(key), error);
    }
  }
}
