import { isDeepStrictEqual } from 'node:util';
import { constantOf, type SchemaNode } from '../schema/nodes.js';
import { VERSION } from '../schema/reference.js';
import { fault, type Findings } from './finding.js';

/** One version of a schema, with its `athena.json`. */
export interface Edition {
  readonly root: SchemaNode;
  readonly athena: unknown;
}

function* differences(before: SchemaNode, after: SchemaNode): Generator<[SchemaNode, string]> {
  const lost = before.types.some((type) => !after.types.includes(type));
  const gained = after.types.some((type) => type !== 'null' && !before.types.includes(type));
  if (lost || gained) {
    yield [after, `changed from ${before.types.join(' or ')} to ${after.types.join(' or ')}`];
    if (before.type !== after.type) return;
  }
  for (const [key, child] of before.properties) if (!after.properties.has(key)) yield [child, 'was removed'];
  for (const [key, child] of after.properties) {
    const earlier = before.properties.get(key);
    if (earlier && after.required.includes(key) && !before.required.includes(key))
      yield [child, 'became required'];
    yield* earlier ? differences(earlier, child) : [[child, 'was added'] as [SchemaNode, string]];
  }
  if (before.items && after.items) yield* differences(before.items, after.items);
}

/** Each change that needs a new major version: an error without one, and a warning with it. */
export function* changeFindings(before: Edition, after: Edition): Findings {
  for (const key of ['@idsNamespace', '@idsType']) {
    const was = constantOf(before.root, key);
    if (was !== undefined && was !== constantOf(after.root, key))
      yield fault(
        'other-ids',
        { path: `/${key}` },
        `is "${was}" in the earlier schema, so that is another IDS`,
      );
  }
  const [from = '', to = ''] = [before, after].map(({ root }) => constantOf(root, '@idsVersion'));
  const release = (version: string): string => version.replace(/-.*/, '');
  if (release(to).localeCompare(release(from), 'en', { numeric: true }) < 0)
    yield fault('version-order', { path: '/@idsVersion' }, `${to} comes before the earlier schema's ${from}`);

  const isMajor = Number(VERSION.exec(to)?.[1]) > Number(VERSION.exec(from)?.[1]);
  const changes = [...differences(before.root, after.root)];
  if (!isDeepStrictEqual(before.athena, after.athena)) changes.push([after.root, 'athena.json changed']);
  for (const [node, change] of changes) {
    yield isMajor
      ? { ...fault('breaking-change', node, `${change} since ${from}`), severity: 'warning' }
      : fault('breaking-change', node, `${change} since ${from}, which needs a new major version`);
  }
}
