import { Readable } from 'node:stream';
import { QuarrykitError } from '@quarrykit/objectstore';
import { z } from 'zod';
import { check } from '../arguments.js';
import { slugShape, sourceShape } from '../lake/add-file.js';
import { attributeFields, inherited, NO_ATTRIBUTES } from '../lake/attributes.js';
import { chunksOf, isContent } from '../lake/content.js';
import { checkFileName, formatKey, OUTPUT_CATEGORIES, parseKey, type FileCategory } from '../lake/keys.js';
import type { Lake } from '../lake/lake.js';
import type { FilePointer, FileRecord } from '../lake/record.js';
import type { IdsSchema } from '../schema/ids-schema.js';
import { isObject, readJson, toDocumentText } from '../schema/json.js';
import type { IdsLike, IdsReference } from '../schema/reference.js';
import type { Context } from './context.js';
import type { Scope } from './scope.js';

export interface WritingSetting {
  readonly lake: Lake;
  readonly scope: Scope;
  readonly input: FileRecord;
  /** The `ts_` fields that name the task. */
  readonly provenance: Readonly<Record<string, string>> & { readonly ts_pipeline_id: string };
  readonly choose: (ids: IdsLike | undefined) => IdsReference;
  readonly schemaOf: (ids: IdsReference) => Promise<IdsSchema>;
}

const common = z.strictObject({
  ...attributeFields,
  sourceType: slugShape.optional(),
  gzipCompressLevel: z.int().min(0).max(9).default(5),
});
const ids = z.custom<IdsLike>((value) => typeof value === 'string' || isObject(value)).nullish();
const named = { content: z.unknown(), fileName: z.string() };
const fileShape = common.extend({ ...named, ids, fileCategory: z.enum(OUTPUT_CATEGORIES) });
const idsShape = common.extend({
  ids,
  contentObj: z.custom((value) => isObject(value) && !isContent(value), 'must be an object'),
  fileSuffix: z.string(),
  fileCategory: z.enum(['IDS', 'TMP']).default('IDS'),
});
const detachedShape = common.extend({
  ...named,
  fileCategory: z.enum(['PROCESSED', 'TMP']),
  sourceId: sourceShape.optional(),
  sourceName: z.string().optional(),
});

interface Output extends z.infer<typeof common> {
  readonly content: unknown;
  readonly fileKey: string;
  /** The schema to hold the content to. */
  readonly reference?: IdsReference;
  /** What it takes over from. */
  readonly parent: Pick<FileRecord, 'metadata' | keyof typeof NO_ATTRIBUTES>;
}

export function writing(
  setting: WritingSetting,
): Pick<Context, 'writeFile' | 'writeIds' | 'writeDetachedFile'> {
  const { lake, scope, input, provenance } = setting;
  const place = parseKey(input.fileKey)!;
  const keyBelowInput = (category: FileCategory, name: string): string =>
    formatKey({ ...place, category, path: `${place.path}/${checkFileName(name)}` });

  /** What is validated is what is stored: an object goes through its JSON text like any other content. */
  async function putDocument(
    { content, gzipCompressLevel }: Output,
    reference: IdsReference,
  ): Promise<Pick<FileRecord, 'bytes' | 'schema'>> {
    const spelled = isContent(content) ? undefined : toDocumentText(content);
    const schema = await setting.schemaOf(reference);
    const { text, value } = isContent(content)
      ? await readJson(chunksOf(content), 'The IDS content')
      : { text: spelled!, value: JSON.parse(spelled!) as unknown };
    schema.validate(value);
    const bytes = await lake.putBytes(chunksOf(text), gzipCompressLevel, 'application/json');
    return { bytes, schema: await lake.keepSchema(schema) };
  }

  async function putContent({ content, gzipCompressLevel }: Output): Promise<Pick<FileRecord, 'bytes'>> {
    if (isContent(content)) return { bytes: await lake.putBytes(chunksOf(content), gzipCompressLevel) };
    const message = 'content must be text, bytes or a stream. Only the category IDS takes an object.';
    throw new QuarrykitError('INVALID_ARGUMENT', message);
  }

  async function write(output: Output): Promise<FilePointer> {
    const { fileKey, parent, reference, sourceType } = output;
    const attributes = inherited(parent, output);
    const stored = await (reference ? putDocument(output, reference) : putContent(output));
    const metadata = {
      ts_trace_id: input.metadata.ts_trace_id!,
      ts_source_type: sourceType ?? parent.metadata.ts_source_type!,
      ts_source_name: parent.metadata.ts_source_name!,
      ts_source_file_id: input.fileId,
      ts_source_file_key: input.fileKey,
      ...provenance,
      ...(reference && {
        ts_ids: reference.qualifiedFor(lake.orgSlug).toString(),
        ts_ids_type: reference.slug,
        ts_ids_type_version: reference.version,
      }),
    };
    return lake.pointerTo(await lake.add({ fileKey, metadata, ...attributes, ...stored }));
  }

  /** Makes a call of the context from the way to check its options. */
  function call(describe: (options: unknown) => Output): (options: unknown) => Promise<FilePointer> {
    return (options) => {
      // A stream that fails before it is read would otherwise take the process down. Reading it gives the error.
      if (isObject(options) && options.content instanceof Readable)
        options.content.on('error', () => undefined);
      return scope.track(async () => write(describe(options)));
    };
  }

  return {
    writeFile: call((options) => {
      const { fileName, fileCategory, ids, ...rest } = check(fileShape, options, 'writeFile');
      const fileKey = keyBelowInput(fileCategory, fileName);
      const reference = fileCategory === 'IDS' ? setting.choose(ids ?? undefined) : undefined;
      return { ...rest, fileKey, reference, parent: input };
    }),
    writeIds: call((options) => {
      const { contentObj, fileSuffix, fileCategory, ids, ...rest } = check(idsShape, options, 'writeIds');
      const reference = setting.choose(ids ?? undefined);
      const fileKey = keyBelowInput(
        fileCategory,
        `${reference.namespace}-${reference.slug}-${checkFileName(fileSuffix)}`,
      );
      return { ...rest, content: contentObj, fileKey, reference, parent: input };
    }),
    writeDetachedFile: call((options) => {
      const { fileName, fileCategory, ...rest } = check(detachedShape, options, 'writeDetachedFile');
      const { sourceId = provenance.ts_pipeline_id, sourceName = sourceId } = rest;
      const fileKey = formatKey({ orgSlug: lake.orgSlug, sourceId, category: fileCategory, path: fileName });
      const metadata = { ts_source_type: 'pipeline', ts_source_name: sourceName };
      return { ...rest, fileKey, parent: { ...NO_ATTRIBUTES, metadata } };
    }),
  };
}
