import { QuarrykitError } from '@quarrykit/objectstore';
import type { IdsSchema } from './ids-schema.js';
import { constantOf, expand } from './nodes.js';

export interface TypesOptions {
  /** The name of the document's type. Default: from `@idsType`, as in `PlateReaderIds`. */
  readonly name?: string;
}

/** A TypeScript module that declares the schema's documents. */
export async function generateTypes(schema: IdsSchema, { name }: TypesOptions = {}): Promise<string> {
  if (name !== undefined && !/^[A-Z][A-Za-z\d]*$/.test(name))
    throw new QuarrykitError('INVALID_OPTION', `"${name}" cannot name the type. Write it as in PlateReader.`);
  schema.compile();
  const title = name ?? `${constantOf(expand(schema), '@idsType') ?? ''} ids`;
  const { compile } = await import('json-schema-to-typescript');
  return compile({ ...schema.json, title }, title, {
    bannerComment: '// Written by `quarrykit ids types`. Change the schema, not this file.',
    $refOptions: { resolve: { external: false } },
    style: { singleQuote: true, printWidth: 110, bracketSpacing: true },
  });
}
