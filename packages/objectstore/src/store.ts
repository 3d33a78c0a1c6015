/** What a store with `keepsContentHeaders` records with an object, and `head` gives back. */
export interface ContentHeaders {
  readonly contentType?: string;
  /** Such as `gzip`. It is a label: `put` and `get` leave the bytes as they are. */
  readonly contentEncoding?: string;
}

export interface ObjectInfo extends ContentHeaders {
  readonly key: string;
  /** In bytes. */
  readonly size: number;
  /** Changes whenever the object's bytes do. */
  readonly etag: string;
  readonly lastModified: Date;
}

/** The bytes from `start` up to, but not including, `end`. */
export interface ByteRange {
  readonly start: number;
  readonly end: number;
}

export interface CallOptions {
  readonly signal?: AbortSignal;
}

export interface GetOptions extends CallOptions {
  readonly range?: ByteRange;
  /** Fail with `PRECONDITION_FAILED` unless the object still has this ETag. */
  readonly ifMatch?: string;
}

export interface PutOptions extends CallOptions, ContentHeaders {
  /** Fail with `PRECONDITION_FAILED` if the key exists. Of several such puts at once, exactly one wins. */
  readonly ifAbsent?: boolean;
  /** Fail with `PRECONDITION_FAILED` unless the key exists with this ETag: a compare-and-swap. */
  readonly ifMatch?: string;
}

export interface SignedUrlOptions {
  /** From 1 to 604,800, which is a week. Default: 900. */
  readonly expiresInSeconds?: number;
}

export interface StreamedBody extends AsyncIterable<Uint8Array> {
  /** A store may call this with a chunk that it no longer needs, so that the source can use its memory again. */
  readonly onWritten?: (chunk: Uint8Array) => void;
}

export type Body = string | Uint8Array | StreamedBody;

/**
 * Bytes under keys. A key is a relative path with `/` between its segments. A prefix names a folder, so
 * `run/7` never covers `run/70`. A store that is down or refuses access says so: it never answers "not found".
 */
export interface ObjectStore {
  /** Where a key is, as an absolute path or a URI. `openStore` takes it back. */
  locate(key: string): string;
  /** Streams an object, or fails with `NOT_FOUND`. Leaving the loop early frees the connection. */
  get(key: string, options?: GetOptions): AsyncIterable<Uint8Array>;
  head(key: string, options?: CallOptions): Promise<ObjectInfo | undefined>;
  /** Atomic: readers see the old object or all of the new one. */
  put(key: string, body: Body, options?: PutOptions): Promise<ObjectInfo>;
  /** Every object under a prefix, at any depth, in no promised order. */
  list(prefix: string, options?: CallOptions): AsyncIterable<ObjectInfo>;
  /** A missing key counts as deleted. */
  delete(keys: readonly string[], options?: CallOptions): Promise<void>;
  /** Copies within the store without moving the bytes through this process. `copyObject` works without it. */
  copy?(from: string, to: string, options?: CallOptions): Promise<void>;
  /** The file that holds a key, in a store that is a local folder. */
  localPath?(key: string): string;
  /** A URL that lets whoever holds it read the key for a while, with no credentials. */
  signedUrl?(key: string, options?: SignedUrlOptions): Promise<string>;
  /** Whether `put` records `contentType` and `contentEncoding`. Other stores ignore them. */
  readonly keepsContentHeaders?: boolean;
}

/** A file or a folder in a store. */
export interface ObjectLocation {
  readonly store: ObjectStore;
  readonly key: string;
}
