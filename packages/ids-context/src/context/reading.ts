import { createWriteStream } from 'node:fs';
import { mkdtemp } from 'node:fs/promises';
import { basename, join, posix } from 'node:path';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { z } from 'zod';
import { check } from '../arguments.js';
import { encodedAttributes } from '../lake/attributes.js';
import type { Lake } from '../lake/lake.js';
import type { FileRecord, FileReference } from '../lake/record.js';
import { isObject } from '../schema/json.js';
import type { Context, ReadForm } from './context.js';
import type { Scope } from './scope.js';

type Reading = Pick<Context, 'readFile' | 'getFileName' | 'getFileId' | 'getFilePointer' | 'getPresignedUrl'>;

const formShape = z.strictObject({ form: z.enum(['body', 'fileObj', 'download']).default('body') });
const ttlShape = z.strictObject({ ttlSec: z.int().min(1).max(900).default(300) });

export function reading(lake: Lake, scope: Scope): Reading {
  const forms: Record<ReadForm, (record: FileRecord) => unknown> = {
    async body(record) {
      const chunks = [];
      for await (const chunk of lake.read(record)) chunks.push(chunk);
      return Buffer.concat(chunks);
    },
    fileObj: (record) => scope.own(Readable.from(lake.read(record), { objectMode: false })),
    download: (record) =>
      scope.track(async () => {
        const path = join(await mkdtemp(join(scope.tmpDir, 'download-')), basename(record.fileKey));
        await pipeline(lake.read(record), createWriteStream(path));
        return path;
      }),
  };

  async function readFile(first: unknown, second?: unknown): Promise<unknown> {
    const { file, ...options } =
      isObject(first) && 'file' in first
        ? first
        : { ...(isObject(second) ? second : { form: second }), file: first };
    const { form } = check(formShape, options, 'readFile');
    const record = await lake.resolve(file as FileReference);
    return {
      [form]: await forms[form](record),
      metadata: { ...record.metadata, ...encodedAttributes(record), ts_file_id: record.fileId },
      customMetadata: { ...record.customMetadata },
      customTags: [...record.customTags],
    };
  }

  return {
    readFile,
    getFileName: async (file) => posix.basename((await lake.resolve(file)).fileKey),
    getFileId: async (file) => (await lake.resolve(file)).fileId,
    getFilePointer: async (fileId) => lake.pointerTo(await lake.resolve({ fileId })),
    async getPresignedUrl(file, ttl) {
      const { ttlSec } = check(ttlShape, isObject(ttl) ? ttl : { ttlSec: ttl }, 'getPresignedUrl');
      const { bytes } = await lake.resolve(file);
      return (await lake.store.signedUrl?.(bytes.key, { expiresInSeconds: ttlSec })) ?? null;
    },
  };
}
