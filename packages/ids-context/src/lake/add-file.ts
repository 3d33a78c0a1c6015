import type { ObjectLocation, ObjectStore } from '@quarrykit/objectstore';
import { z } from 'zod';
import { check } from '../arguments.js';
import { attributeFields, type Attributes } from './attributes.js';
import { formatKey } from './keys.js';
import { Lake } from './lake.js';
import type { FilePointer, FileReference } from './record.js';

export const slugShape = z.string().regex(/^[a-z\d][a-z\d-]*$/, 'must be lower-case letters, digits and "-"');
export const sourceShape = z
  .string()
  .regex(/^\w[\w .-]*$/, 'must be letters, digits, spaces, "-", "_" and "."');
export const orgShape = slugShape.default('local');

export interface RawFileOptions extends Attributes {
  readonly store: ObjectStore;
  /** The file to copy in. */
  readonly from: ObjectLocation;
  /** Its path below `RAW/`. */
  readonly path: string;
  /** Default: `local`. */
  readonly orgSlug?: string;
  /** The instrument or folder that it comes from. Default: `files`. */
  readonly sourceId?: string;
  /** Default: `unknown`. */
  readonly sourceType?: string;
  readonly signal?: AbortSignal;
}

const shape = z.object({
  ...attributeFields,
  orgSlug: orgShape,
  sourceId: sourceShape.default('files'),
  sourceType: slugShape.optional(),
});

/** Copies a file to `<org>/<source>/RAW/<path>`. One that has not changed since last time keeps its version. */
export async function addRawFile(options: RawFileOptions): Promise<FilePointer> {
  const { store, from, path, signal } = options;
  const { orgSlug, sourceId, sourceType, ...attributes } = check(shape, options, 'The input file');
  const lake = new Lake({ store, orgSlug, signal });
  const fileKey = formatKey({ orgSlug, sourceId, category: 'RAW', path });
  return lake.pointerTo(await lake.ingest(from, fileKey, attributes, sourceType));
}

/** The pointer to a file of the store. One that another tool put at its key gets its first version here. */
export async function getFilePointer(
  file: FileReference,
  { store, orgSlug, signal }: Pick<RawFileOptions, 'store' | 'orgSlug' | 'signal'>,
): Promise<FilePointer> {
  const lake = new Lake({ store, signal, orgSlug: check(orgShape, orgSlug, 'orgSlug') });
  return lake.pointerTo(await lake.resolve(file));
}
