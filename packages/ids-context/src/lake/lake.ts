import { randomUUID } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import {
  copyObject,
  getJson,
  hasCode,
  putJson,
  QuarrykitError,
  type ObjectLocation,
  type ObjectStore,
  type PutOptions,
} from '@quarrykit/objectstore';
import pMap from 'p-map';
import pRetry from 'p-retry';
import { check } from '../arguments.js';
import type { IdsSchema } from '../schema/ids-schema.js';
import { merged, NO_ATTRIBUTES, type Attributes, type StoredLabel } from './attributes.js';
import { decoded, gzipped } from './content.js';
import { bookkeeping, parseKey } from './keys.js';
import { OutputKeys } from './output-keys.js';
import {
  referenceShape,
  type FilePointer,
  type FileRecord,
  type FileReference,
  type Latest,
} from './record.js';

export interface LakeOptions {
  readonly store: ObjectStore;
  readonly orgSlug: string;
  readonly signal?: AbortSignal;
  /** A folder for new bytes. With it, new versions stay in `held`, seen by no one else, until they are published. */
  readonly holdIn?: string;
}

type NewRecord = Omit<FileRecord, 'fileId'>;

/**
 * One organisation's files. Each version has a record and its own copy of the bytes, so it outlasts whatever happens
 * at its key, where other tools find the latest.
 */
export class Lake {
  readonly store: ObjectStore;
  readonly orgSlug: string;
  readonly held = new Map<string, FileRecord>();
  readonly #holdIn: string | undefined;
  readonly #outputKeys: OutputKeys;
  readonly #call: { signal: AbortSignal | undefined };

  constructor({ store, orgSlug, signal, holdIn }: LakeOptions) {
    this.store = store;
    this.orgSlug = orgSlug;
    this.#holdIn = holdIn;
    this.#outputKeys = new OutputKeys(store);
    this.#call = { signal };
  }

  pointerTo({ fileKey, fileId }: FileRecord): FilePointer {
    const bucket = this.store.locate('').replace(/^s3:\/\//, '');
    return { type: 's3file', bucket, fileKey, fileId, version: fileId };
  }

  async resolve(file: FileReference): Promise<FileRecord> {
    const { fileKey, fileId, version } = check(referenceShape, file, 'The file');
    if (fileKey !== undefined && version === undefined) return this.#latest(this.#ownKey(fileKey));
    const id = version ?? fileId!;
    const record = this.held.get(id) ?? (await this.#get<FileRecord>(bookkeeping.record(id)));
    if (record && this.#ownKey(record.fileKey) === (fileKey ?? record.fileKey)) return record;
    const message = `${this.store.locate('')} has no version ${id} of ${fileKey ?? 'any file'}. Check the store.`;
    throw new QuarrykitError('NOT_FOUND', message);
  }

  read({ bytes }: FileRecord): AsyncIterable<Uint8Array> {
    return decoded(this.store, bytes, this.#call);
  }

  /** Stores bytes for a version to come. They are gzipped only where the store can say so. */
  async putBytes(
    chunks: AsyncIterable<Uint8Array>,
    gzipLevel: number,
    contentType?: string,
  ): Promise<FileRecord['bytes']> {
    const key = `${this.#holdIn ?? bookkeeping.bytes()}/${randomUUID()}`;
    const contentEncoding = gzipLevel > 0 && this.store.keepsContentHeaders ? 'gzip' : undefined;
    const body = contentEncoding ? gzipped(chunks, gzipLevel) : chunks;
    await this.store.put(key, body, { ...this.#call, contentEncoding, contentType });
    return { key, contentEncoding };
  }

  /** Keeps the schema that a document met, so that the store can be read without the task's folder. */
  async keepSchema(schema: IdsSchema): Promise<string> {
    await this.#putOnce(bookkeeping.schema(schema.digest), schema.json);
    return schema.digest;
  }

  async add(fields: NewRecord): Promise<FileRecord> {
    await this.#outputKeys.reserve(fields.fileKey);
    const record = { ...fields, fileId: randomUUID() };
    if (this.#holdIn) this.held.set(record.fileId, record);
    else await this.publish([record]);
    return record;
  }

  /** Makes versions known, and puts the last of each key at that key. It is safe to repeat. */
  async publish(records: readonly FileRecord[]): Promise<void> {
    const few = { concurrency: 8 };
    await pMap(records, (record) => this.#putRecord(record), few);
    await pMap(
      new Map(records.map((record) => [record.fileKey, record])).values(),
      async ({ fileId, fileKey, bytes }) => {
        const etag = await this.#copy({ store: this.store, key: bytes.key }, fileKey);
        await this.#put(bookkeeping.latest(fileKey), { fileId, etag } satisfies Latest);
      },
      few,
    );
  }

  /** Takes in a file from anywhere as a version of `fileKey`, unless it is the one that was taken last time. */
  async ingest(
    from: ObjectLocation,
    fileKey: string,
    attributes: Attributes,
    sourceType?: string,
  ): Promise<FileRecord> {
    const location = from.store.locate(from.key);
    const info = await from.store.head(from.key, this.#call);
    if (!info) throw new QuarrykitError('NOT_FOUND', `There is no file at ${location}. Check the path.`);
    const isInPlace = location === this.store.locate(this.#ownKey(fileKey));
    const origin = `${location} ${info.etag}`;
    const known = await this.#published(fileKey);
    const isSame = known !== undefined && (isInPlace || known.origin === origin);
    const stated = merged(isSame ? known : NO_ATTRIBUTES, attributes);
    const knownType = isSame ? known.metadata.ts_source_type : undefined;
    const type = sourceType ?? knownType ?? 'unknown';
    if (isSame && type === knownType && isDeepStrictEqual(stated, merged(known, {}))) return known;

    const fileId = randomUUID();
    const bytes = { key: `${bookkeeping.bytes()}/${fileId}`, contentEncoding: info.contentEncoding };
    await this.#copy(from, bytes.key);
    const metadata = {
      ts_trace_id: fileId,
      ts_source_type: type,
      ts_source_name: parseKey(fileKey)!.sourceId,
    };
    const record = { fileId, fileKey, bytes, origin, metadata, ...stated };
    if (!isInPlace) await this.publish([record]);
    else {
      await this.#putRecord(record);
      await this.#put(bookkeeping.latest(fileKey), { fileId, etag: info.etag } satisfies Latest);
    }
    return record;
  }

  /** Changes a version's labels, losing none that others set meanwhile. */
  async relabel(
    fileId: string,
    change: (labels: readonly StoredLabel[]) => StoredLabel[],
  ): Promise<StoredLabel[]> {
    const held = this.held.get(fileId);
    if (held) {
      const labels = change(held.labels);
      this.held.set(fileId, { ...held, labels });
      return structuredClone(labels);
    }
    const key = bookkeeping.record(fileId);
    const swap = async (): Promise<StoredLabel[]> => {
      const ifMatch = (await this.store.head(key, this.#call))?.etag;
      const record = (await this.#get<FileRecord>(key))!;
      const labels = change(record.labels);
      await this.#put(key, { ...record, labels }, { ifMatch });
      return labels;
    };
    return pRetry(swap, {
      ...{ retries: 100, minTimeout: 5, maxTimeout: 200, randomize: true },
      shouldRetry: ({ error }) => hasCode(error, 'PRECONDITION_FAILED'),
    });
  }

  #ownKey(fileKey: string): string {
    const owner = parseKey(fileKey)?.orgSlug;
    if (owner === this.orgSlug) return fileKey;
    throw owner === undefined
      ? new QuarrykitError(
          'INVALID_PATH',
          `${fileKey} is not a file's key: <org>/<source>/<CATEGORY>/<path>.`,
        )
      : new QuarrykitError(
          'FILE_FORBIDDEN',
          `${fileKey} belongs to the organisation "${owner}", and this task runs as "${this.orgSlug}". Set orgSlug, or --org.`,
        );
  }

  /** A file that another tool put at the key becomes a version when it is first asked for. */
  async #latest(fileKey: string): Promise<FileRecord> {
    const held = [...this.held.values()].findLast((record) => record.fileKey === fileKey);
    return held ?? this.ingest({ store: this.store, key: fileKey }, fileKey, {});
  }

  async #published(fileKey: string): Promise<FileRecord | undefined> {
    const latest = await this.#get<Latest>(bookkeeping.latest(fileKey));
    if (!latest || latest.etag !== (await this.store.head(fileKey, this.#call))?.etag) return undefined;
    return this.#get(bookkeeping.record(latest.fileId));
  }

  /** Gives the copy's ETag. */
  async #copy(from: ObjectLocation, key: string): Promise<string> {
    const { store } = this;
    // A folder's own copy is a hard link, through which an edit of the file would change the version too.
    if (store.localPath) return (await store.put(key, from.store.get(from.key, this.#call), this.#call)).etag;
    await copyObject(from, { store, key }, this.#call);
    return (await store.head(key, this.#call))?.etag ?? '';
  }

  async #putRecord(record: FileRecord): Promise<void> {
    await this.#putOnce(bookkeeping.marker, { version: 1 });
    await this.#put(bookkeeping.record(record.fileId), record);
  }

  async #putOnce(key: string, value: unknown): Promise<void> {
    if (!(await this.store.head(key, this.#call))) await this.#put(key, value);
  }

  async #put(key: string, value: unknown, options?: PutOptions): Promise<void> {
    await putJson(this.store, key, value, { ...this.#call, ...options });
  }

  async #get<T>(key: string): Promise<T | undefined> {
    return (await getJson(this.store, key, this.#call)) as T | undefined;
  }
}
