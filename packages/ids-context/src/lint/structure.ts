/** The rules that hold for every IDS. */
import { constantOf, JSON_TYPES, nestingOf, sqlName, walk, type SchemaNode } from '../schema/nodes.js';
import { VERSION } from '../schema/reference.js';
import { fault, type Findings } from './finding.js';

const DRAFT_07 = 'http://json-schema.org/draft-07/schema#';
const PRIMITIVES = ['string', 'number', 'integer', 'boolean'];

/** One whose type is missing or misspelt is still held to the rules for objects. */
const isObjectNode = ({ types, properties }: SchemaNode): boolean =>
  types.includes('object') || (properties.size > 0 && !types.some((type) => JSON_TYPES.includes(type)));

function* identity(root: SchemaNode): Findings {
  if (root.type !== 'object') yield fault('root', root, 'must have the type object');
  if (root.keywords.$schema !== DRAFT_07) yield fault('draft', root, `$schema must be ${DRAFT_07}`);
  const parts = [];
  for (const key of ['@idsNamespace', '@idsType', '@idsVersion']) {
    const place = { path: `/${key}` };
    const value = constantOf(root, key);
    if (value === undefined) yield fault('identity', place, 'must be defined as a string with a const');
    else if (key === '@idsVersion' && !VERSION.test(value))
      yield fault('identity', place, 'must be "v" and a semantic version, such as v1.0.0');
    if (!root.required.includes(key)) yield fault('identity', place, 'must be required');
    parts.push(value ?? `<${key}>`);
  }
  const id = `https://ids.tetrascience.com/${parts.join('/')}/schema.json`;
  if (root.keywords.$id !== id) yield fault('id', root, `$id must be ${id}`);
}

function* typing(node: SchemaNode): Findings {
  const { types, type = '', keywords, unexpanded } = node;
  const isPrimitive = PRIMITIVES.includes(type);
  if (unexpanded)
    yield fault('ref', node, `${unexpanded} cannot be expanded: it is circular, or not in this file`);
  else if (types.length === 0) yield fault('type', node, 'must have a type');
  for (const unknown of types.filter((each) => !JSON_TYPES.includes(each)))
    yield fault('unknown-type', node, `has the type "${unknown}", which JSON Schema does not have`);
  if (types.length > 1 && !isPrimitive)
    yield fault(
      'union',
      node,
      `is ${types.join(' or ')}, but the only union allowed is one primitive and null`,
    );
  if (type === 'array' && !node.items) yield fault('type', node, 'must have items, with a type');
  if ('const' in keywords && (!isPrimitive || types.length > 1))
    yield fault('const', node, 'has a const, so its type must be one primitive, without null');
  if (!isObjectNode(node) && 'additionalProperties' in keywords)
    yield fault('additional-properties', node, 'is not an object, so it must not have additionalProperties');
}

function* object(node: SchemaNode): Findings {
  if (node.keywords.additionalProperties !== false)
    yield fault('additional-properties', node, 'must have additionalProperties: false');
  if (node.properties.size === 0) yield fault('properties', node, 'must have at least one property');
  for (const key of node.required.filter((each) => !node.properties.has(each)))
    yield fault('required-undefined', node, `requires ${key} but never defines it`);
  for (const [key, child] of node.properties) {
    if (key === '@link' || (node.path === '' && key.startsWith('@ids'))) continue;
    if (!/^\w+$/.test(key) || /^_|__/.test(key))
      yield fault('name', child, 'must be named with letters, digits and single "_", and not start with "_"');
  }
}

/** Checks the names that flattening gives to the columns of one table, and to the tables below it. */
function* flattened(row: SchemaNode, table: readonly string[], tables: Map<string, string>): Findings {
  const columns = new Map(['uuid', 'parent_uuid'].map((name) => [name, 'a column that links the tables']));
  function* visit(node: SchemaNode, keys: readonly string[]): Findings {
    if (node.type === 'object') {
      for (const [key, child] of node.properties) yield* visit(child, [...keys, key]);
      return;
    }
    const isTable = node.items?.type === 'object' || node.items?.type === 'array';
    const [taken, name] = isTable ? [tables, sqlName(...table, ...keys)] : [columns, sqlName(...keys)];
    const rival = keys.length > 0 && taken.get(name);
    if (rival) yield fault('name-collision', node, `flattens to ${name}, as does ${rival}`);
    taken.set(name, node.path);
    if (isTable) yield* flattened(node.items, [...table, ...keys], tables);
  }
  yield* visit(row, []);
}

function* datacubes(cubes: SchemaNode): Findings {
  function* members(node: SchemaNode, keys: readonly string[]): Findings {
    for (const key of keys)
      if (!node.items?.properties.has(key)) yield fault('datacube', node, `its items must define ${key}`);
  }
  const parts = ['name', 'measures', 'dimensions'];
  yield* members(cubes, parts);
  for (const key of parts)
    if (cubes.items && !cubes.items.required.includes(key))
      yield fault('datacube', cubes.items, `must require ${key}`);

  const [measures, dimensions] = ['measures', 'dimensions'].map((key) => cubes.items?.properties.get(key));
  for (const [list, data] of [
    [measures, 'value'],
    [dimensions, 'scale'],
  ] as const) {
    if (!list) continue;
    const { minItems = 0, maxItems } = list.keywords;
    if (minItems !== maxItems || minItems === 0)
      yield fault('datacube', list, 'must fix its count, with equal minItems and maxItems of at least 1');
    yield* members(list, ['name', 'unit', data]);
  }
  const value = measures?.items?.properties.get('value');
  const count = dimensions?.keywords.maxItems;
  const { depth, leaf } = nestingOf(value);
  if (value && typeof count === 'number' && depth !== count)
    yield fault('datacube', value, `must nest one array for each of the ${count} dimensions, not ${depth}`);
  if (leaf && leaf.type !== 'number' && leaf.type !== 'string')
    yield fault('datacube', leaf, 'must be a number or a string');
  const scale = dimensions?.items?.properties.get('scale');
  if (scale && scale.items?.type !== 'number') yield fault('datacube', scale, 'must be an array of numbers');
}

export function* structureFindings(root: SchemaNode): Findings {
  yield* identity(root);
  for (const node of walk(root)) {
    yield* typing(node);
    if (isObjectNode(node)) yield* object(node);
  }
  yield* flattened(root, [], new Map());
  const cubes = root.properties.get('datacubes');
  if (cubes) yield* datacubes(cubes);
}
