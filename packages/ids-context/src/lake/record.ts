import { z } from 'zod';
import type { StoredAttributes } from './attributes.js';

/** Names one version of a file, whose bytes never change. It is plain JSON. */
export interface FilePointer {
  readonly type: 's3file';
  /** The store: a bucket with any prefix, or a folder. */
  readonly bucket: string;
  readonly fileKey: string;
  readonly fileId: string;
  readonly version: string;
}

/** A pointer, a bare `{ fileId }`, or a `fileKey` without a `version`, which means the latest. */
export type FileReference = Partial<FilePointer> &
  ({ readonly fileId: string } | { readonly fileKey: string });

export const referenceShape = z
  .object(
    { fileKey: z.string().optional(), fileId: z.uuid().optional(), version: z.uuid().optional() },
    'must be a file pointer, such as input.inputFile',
  )
  .refine(({ fileKey, fileId }) => fileKey ?? fileId, 'must have a fileId or a fileKey');

/** What is kept about one version. Only its labels ever change. */
export interface FileRecord extends StoredAttributes {
  readonly fileId: string;
  readonly fileKey: string;
  /** Where the version's own copy of the bytes is. */
  readonly bytes: { readonly key: string; readonly contentEncoding?: string };
  /** The platform's `ts_` fields. */
  readonly metadata: Readonly<Record<string, string>>;
  /** The digest of the schema that it was validated against. */
  readonly schema?: string;
  /** The location and ETag of the file that it is a copy of. */
  readonly origin?: string;
}

/** Which version a key holds, for as long as the object there has this ETag. */
export interface Latest {
  readonly fileId: string;
  readonly etag: string;
}
