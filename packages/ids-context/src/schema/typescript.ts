import { QuarrykitError, type Logger } from '@quarrykit/objectstore';
import { IdsSchema } from './ids-schema.js';
import { constantOf, expand, JSON_TYPES, walk } from './nodes.js';

export interface TypesOptions {
  /** The name of the document's type. Default: from `@idsType`, as in `PlateReaderIds`. */
  readonly name?: string;
  /** Hears of each type that JSON Schema does not have, which is then left open. */
  readonly logger?: Pick<Logger, 'warn'>;
}

/** A TypeScript module that declares the schema's documents. */
export async function generateTypes(schema: IdsSchema, { name, logger }: TypesOptions = {}): Promise<string> {
  if (name !== undefined && !/^[A-Z][A-Za-z\d]*$/.test(name))
    throw new QuarrykitError('INVALID_OPTION', `"${name}" cannot name the type. Write it as in PlateReader.`);
  const copy = new IdsSchema(structuredClone(schema.json), schema.name);
  const root = expand(copy);
  for (const { types, keywords, path } of walk(root)) {
    if (types.every((type) => JSON_TYPES.includes(type))) continue;
    logger?.warn(
      `${path || '/'} has the type "${types.join()}", which JSON Schema does not have. It is ignored.`,
    );
    delete keywords.type;
  }
  copy.compile();
  const title = name ?? `${constantOf(root, '@idsType') ?? ''} ids`;
  const { compile } = await import('json-schema-to-typescript');
  return compile({ ...copy.json, title }, title, {
    bannerComment: '// Written by `quarrykit ids types`. Change the schema, not this file.',
    $refOptions: { resolve: { external: false } },
    style: { singleQuote: true, printWidth: 110, bracketSpacing: true, trailingComma: 'all' },
  });
}
