/** What a task script is given. */
import type { Readable } from 'node:stream';
import type { AttributeChanges, Attributes, Label, StoredLabel } from '../lake/attributes.js';
import type { Content } from '../lake/content.js';
import type { FileCategory } from '../lake/keys.js';
import type { FilePointer, FileReference } from '../lake/record.js';
import type { AllowedIds } from '../schema/allowed-ids.js';
import type { JsonObject } from '../schema/json.js';
import type { IdsLike, IdsName } from '../schema/reference.js';
import type { TaskLogger } from './logger.js';
import type { SecretReference } from './secrets.js';

export interface TaskInput {
  readonly inputFile: FilePointer;
}

interface Forms {
  /** All of the file, in memory. */
  body: { readonly body: Buffer };
  fileObj: { readonly fileObj: Readable };
  /** The path of a private copy, which is deleted when the task ends. */
  download: { readonly download: string };
}

export type ReadForm = keyof Forms;

export type ReadResult<Form extends ReadForm = 'body'> = Forms[Form] & {
  /** The platform's fields, such as `ts_source_file_id`. */
  readonly metadata: Record<string, string>;
  readonly customMetadata: Record<string, string>;
  readonly customTags: string[];
};

export interface WriteOptions extends Attributes {
  /** Default: the input's. */
  readonly sourceType?: string;
  /** From 0, for none, to 9. It applies only on a store that records the encoding. Default: 5. */
  readonly gzipCompressLevel?: number;
}

export type WriteFileOptions = WriteOptions & {
  /** May have folders, but not `..` or a leading `/`. */
  readonly fileName: string;
  /** May be left out when exactly one IDS is allowed. */
  readonly ids?: IdsLike;
} & (
    | { readonly fileCategory: 'IDS'; readonly content: Content | object }
    | { readonly fileCategory: FileCategory; readonly content: Content }
  );

export interface WriteIdsOptions extends WriteOptions {
  readonly contentObj: object;
  /** The file is named `<namespace>-<slug>-<fileSuffix>`. */
  readonly fileSuffix: string;
  readonly ids?: IdsLike;
  /** Default: `IDS`. */
  readonly fileCategory?: 'IDS' | 'TMP';
}

export interface WriteDetachedOptions extends WriteOptions {
  readonly content: Content;
  readonly fileName: string;
  readonly fileCategory: 'PROCESSED' | 'TMP';
  /** Default: the pipeline's id, for both. */
  readonly sourceId?: string;
  readonly sourceName?: string;
}

/** Give all three parts of the name or, when exactly one IDS is allowed, none. */
export interface ValidateOptions extends Partial<IdsName> {
  readonly data: unknown;
  readonly ignoreAllowedIds?: boolean;
}

export interface Context {
  readonly orgSlug: string;
  readonly pipelineId: string;
  readonly workflowId: string;
  /** The same in every attempt at one input. */
  readonly taskId: string;
  readonly createdAt: string;
  readonly inputFile: FilePointer;
  /** With its secrets resolved. */
  readonly pipelineConfig: Readonly<JsonObject>;
  /** An empty folder, deleted when the task ends. */
  readonly tmpDir: string;
  /** Aborts when the task is stopped or has ended. */
  readonly signal: AbortSignal;
  /** Reading it fails with `NO_ALLOWED_IDS` if the function has no such list. */
  readonly allowedIds: AllowedIds;

  readFile<Form extends ReadForm = 'body'>(
    file: FileReference,
    form?: Form | { readonly form?: Form },
  ): Promise<ReadResult<Form>>;
  readFile<Form extends ReadForm = 'body'>(options: {
    readonly file: FileReference;
    readonly form?: Form;
  }): Promise<ReadResult<Form>>;
  /** Writes `<org>/<source>/<category>/<input's path>/<fileName>`. IDS content is validated first, in any form. */
  writeFile(options: WriteFileOptions): Promise<FilePointer>;
  writeIds(options: WriteIdsOptions): Promise<FilePointer>;
  /** Writes `<org>/<sourceId>/<category>/<fileName>`, with none of the input's attributes. */
  writeDetachedFile(options: WriteDetachedOptions): Promise<FilePointer>;

  /** A copy of the schema. */
  getIds(...name: [IdsLike] | [namespace: string, slug: string, version: string]): Promise<JsonObject>;
  /** Gives true, or throws an error that lists each violation with its path. */
  validateIds(options: ValidateOptions): Promise<true>;

  getFileName(file: FileReference): Promise<string>;
  getFileId(file: FileReference): Promise<string>;
  getFilePointer(fileId: string): Promise<FilePointer>;
  /** A URL that reads this version for `ttlSec`: up to 900, and 300 by default. Null unless the store is S3. */
  getPresignedUrl(
    file: FileReference,
    ttlSec?: number | { readonly ttlSec?: number },
  ): Promise<string | null>;

  /** Gives a new version with the same bytes. Metadata and tags are merged, and null deletes a key. */
  updateMetadataTags(file: FileReference, changes: Omit<AttributeChanges, 'labels'>): Promise<FilePointer>;
  /** As `updateMetadataTags`, and adds labels too. Labels alone make no new version. */
  addAttributes(file: FileReference, changes: AttributeChanges): Promise<FilePointer>;
  getLabels(file: FileReference): Promise<StoredLabel[]>;
  /** Gives all of the file's labels, as does `deleteLabels`. */
  addLabels(file: FileReference, labels: readonly Label[]): Promise<StoredLabel[]>;
  deleteLabels(file: FileReference, labelIds: readonly string[]): Promise<StoredLabel[]>;

  /** The secret that `{ ssm: path }` stands for, or null if there is none. Any other value comes back as it is. */
  resolveSecret<T>(value: T): Promise<T extends SecretReference ? string | null : T>;
  getLogger(): TaskLogger;
  /** Throws an error that is never retried. */
  raiseFatalError(message: string): never;
}

export type TaskFunction = (input: TaskInput, context: Context) => unknown;
