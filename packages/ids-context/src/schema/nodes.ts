import { QuarrykitError } from '@quarrykit/objectstore';
import type { IdsSchema } from './ids-schema.js';
import { isObject, pointerTo, type JsonObject } from './json.js';

/** A place in a schema, with `$ref`s expanded. */
export interface SchemaNode {
  /** Where its values are in a document: a JSON Pointer with `*` for an array's items. */
  readonly path: string;
  readonly keywords: JsonObject;
  /** Its `type`, as a list. */
  readonly types: readonly string[];
  /** Its only type other than `null`, if it has just one. */
  readonly type: string | undefined;
  readonly required: readonly string[];
  readonly properties: ReadonlyMap<string, SchemaNode>;
  readonly items: SchemaNode | undefined;
  /** A `$ref` that was left as it is, because it leads back to itself or is not a `#/…` pointer. */
  readonly unexpanded?: string;
}

export const JSON_TYPES = ['object', 'array', 'string', 'number', 'integer', 'boolean', 'null'];

/** References can double a schema's size at each level. */
const MAX_NODES = 200_000;

function lookUp(root: JsonObject, reference: string): unknown {
  if (!/^#(\/|$)/.test(reference)) return undefined;
  const keys = decodeURIComponent(reference).split('/').slice(1);
  return keys.reduce<unknown>(
    (parent, key) => (parent as JsonObject | undefined)?.[key.replaceAll('~1', '/').replaceAll('~0', '~')],
    root,
  );
}

export function expand({ json: root, name }: IdsSchema): SchemaNode {
  let count = 0;
  const visit = (value: unknown, path: string, following: readonly string[]): SchemaNode => {
    if (++count > MAX_NODES)
      throw new QuarrykitError('TOO_LARGE', `${name} has over 200,000 fields once expanded. Split it.`);
    const keywords = isObject(value) ? value : {};
    const { $ref, type = [], required, properties, items } = keywords;
    if (typeof $ref === 'string') {
      const target = following.includes($ref) ? undefined : lookUp(root, $ref);
      return target
        ? visit(target, path, [...following, $ref])
        : { ...visit({}, path, []), unexpanded: $ref };
    }
    const types = [type].flat().map(String);
    const [only, other] = types.filter((each) => each !== 'null');
    const children = Object.entries(isObject(properties) ? properties : {});
    return {
      path,
      keywords,
      types,
      type: other ? undefined : only,
      required: Array.isArray(required) ? required.map(String) : [],
      properties: new Map(
        children.map(([key, child]) => [key, visit(child, pointerTo(path, key), following)]),
      ),
      items: isObject(items) ? visit(items, `${path}/*`, following) : undefined,
    };
  };
  return visit(root, '', ['#']);
}

/** A node and all those below it, parents first. */
export function* walk(node: SchemaNode): Generator<SchemaNode> {
  yield node;
  for (const child of node.properties.values()) yield* walk(child);
  if (node.items) yield* walk(node.items);
}

/** The text that a property is fixed to, such as `@idsType`. */
export function constantOf(node: SchemaNode, key: string): string | undefined {
  const value = node.properties.get(key)?.keywords.const;
  return typeof value === 'string' ? value : undefined;
}

/** How many arrays deep a node goes, and what is at the bottom. */
export function nestingOf(node: SchemaNode | undefined): { depth: number; leaf: SchemaNode | undefined } {
  if (node?.type !== 'array') return { depth: 0, leaf: node };
  const { depth, leaf } = nestingOf(node.items);
  return { depth: depth + 1, leaf };
}

/** The name of a table or column for a path of keys. */
export function sqlName(...keys: readonly string[]): string {
  return keys
    .join('_')
    .replace(/[^a-z\d]+/gi, '_')
    .replace(/^_/, '')
    .toLowerCase();
}
