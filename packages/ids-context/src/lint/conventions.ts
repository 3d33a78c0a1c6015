/** The rules that a schema takes on with `@idsConventionVersion: v1.0.0`. */
import { constantOf, walk, type SchemaNode } from '../schema/nodes.js';
import { fault, type Findings } from './finding.js';

/** Fields of the standard arrays' items, by path. `!` marks one that is required, and `?` one that takes null. */
const STANDARD_ARRAYS: Record<string, Record<string, string>> = {
  systems: { vendor: 'string!?', model: 'string!?', type: 'string!?' },
  users: { id: 'string?', name: 'string?', type: 'string?' },
  samples: {
    ...{ id: 'string', barcode: 'string', name: 'string', batch: 'object', set: 'object', lot: 'object' },
    ...{ location: 'object', 'location/position': 'string', 'location/row': 'number' },
    ...{ 'location/column': 'number', 'location/holder': 'object', properties: 'array', labels: 'array' },
  },
  related_files: {
    ...{ name: 'string', path: 'string', size: 'object', 'size/value': 'number', 'size/unit': 'string' },
    ...{ checksum: 'object', 'checksum/value': 'string', 'checksum/algorithm': 'string', pointer: 'object!' },
  },
};

function* standardArray(array: SchemaNode, fields: Record<string, string>): Findings {
  const item = array.items;
  if (item?.type !== 'object') {
    yield fault('standard-shape', array, 'must be an array of objects');
    return;
  }
  for (const [path, form] of Object.entries(fields)) {
    const type = form.replace(/\W/g, '');
    const field = path
      .split('/')
      .reduce<SchemaNode | undefined>((node, key) => node?.properties.get(key), item);
    if (form.includes('!') && !item.required.includes(path))
      yield fault('standard-shape', item, `must require ${path}`);
    if (!field) continue;
    if (field.type?.replace('integer', 'number') !== type)
      yield fault('standard-shape', field, `must have the type ${type}`);
    if (form.includes('?') && !field.types.includes('null'))
      yield fault('standard-shape', field, 'must allow null');
  }
}

export function* conventionFindings(root: SchemaNode): Findings {
  if (constantOf(root, '@idsConventionVersion') !== 'v1.0.0') return;
  for (const node of walk(root)) {
    const parent = node.path.split('/').findLast((key) => key !== '*');
    for (const [key, child] of node.properties) {
      const isExempt = key.startsWith('@') || (parent === 'pointer' && ['fileId', 'fileKey'].includes(key));
      if (!isExempt && !/^[a-z\d]+(_[a-z\d]+)*$/.test(key))
        yield fault('snake-case', child, 'must be in snake_case');
      if (parent && key.startsWith(`${parent}_`))
        yield {
          ...fault('parent-prefix', child, `repeats the name of its parent, ${parent}`),
          severity: 'warning',
        };
    }
  }
  for (const [key, fields] of Object.entries(STANDARD_ARRAYS)) {
    const array = root.properties.get(key);
    if (array) yield* standardArray(array, fields);
  }
}
