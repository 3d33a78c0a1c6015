import { isQuarrykitError } from '@quarrykit/objectstore';
import { z } from 'zod';
import type { IdsSchema } from '../schema/ids-schema.js';
import { expand, sqlName, walk, type SchemaNode } from '../schema/nodes.js';
import { changeFindings } from './changes.js';
import { conventionFindings } from './conventions.js';
import { fault, type Finding, type Findings } from './finding.js';
import { structureFindings } from './structure.js';

/** A schema, and the content of the files that may sit beside it. */
export interface IdsArtifact {
  readonly schema: IdsSchema;
  /** `expected.json`: a document that must be valid. */
  readonly expected?: unknown;
  /** `athena.json`. */
  readonly athena?: unknown;
}

const athenaShape = z.object({
  root: z.string(),
  partitions: z.array(z.object({ name: z.string(), path: z.string() })).default([]),
});

function* athenaFindings(root: SchemaNode, athena: unknown): Findings {
  const { data } = athenaShape.safeParse(athena);
  if (!data) yield fault('athena', root, 'athena.json must be { root, partitions: [{ name, path }] }');
  const fields = [...walk(root)].filter(({ path, type }) => type !== 'object' && !path.includes('/*'));
  for (const { name, path } of data?.partitions ?? []) {
    const place = { path: `/${path.replaceAll('.', '/')}` };
    if (!fields.some((field) => field.path === place.path))
      yield fault('athena', place, 'is a partition in athena.json, so it must exist, outside any array');
    if (fields.some((field) => sqlName(field.path) === sqlName(name)))
      yield fault('athena', place, `its partition in athena.json is named ${name}, as is a column`);
  }
}

function* usageFindings({ schema, expected }: IdsArtifact): Findings {
  try {
    schema.compile();
  } catch (error) {
    if (!isQuarrykitError(error)) throw error;
    yield fault('draft', { path: '' }, error.message);
    return;
  }
  for (const violation of expected === undefined ? [] : schema.violations(expected))
    yield fault('expected', violation, `${violation.message}, in expected.json`);
}

/** Holds a schema to the platform's rules and, given an earlier version, finds the breaking changes. */
export function lintIds(artifact: IdsArtifact, earlier?: IdsArtifact): Finding[] {
  const { athena } = artifact;
  const root = expand(artifact.schema);
  return [
    ...structureFindings(root),
    ...conventionFindings(root),
    ...usageFindings(artifact),
    ...(athena === undefined ? [] : athenaFindings(root, athena)),
    ...(earlier
      ? changeFindings({ root: expand(earlier.schema), athena: earlier.athena }, { root, athena })
      : []),
  ];
}
