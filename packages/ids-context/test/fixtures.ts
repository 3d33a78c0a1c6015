import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';

export const object = (properties, required = Object.keys(properties)) => ({
  type: 'object',
  additionalProperties: false,
  required,
  properties,
});
export const array = (items, count = undefined) => ({
  type: 'array',
  items,
  ...(count && { minItems: count, maxItems: count }),
});
export const text = { type: 'string' };
export const number = { type: ['number', 'null'] };

export function schemaOf({ namespace = 'common', version = 'v1.0.0', more = {} } = {}) {
  const properties = {
    '@idsNamespace': { ...text, const: namespace },
    '@idsType': { ...text, const: 'scan' },
    '@idsVersion': { ...text, const: version },
    operator: object({ name: text, age: number }, ['name']),
    keywords: array(text),
    samples: array(object({ id: text, peaks: array({ $ref: '#/definitions/peak' }) })),
    datacubes: array(
      object({
        name: text,
        measures: array(object({ name: text, unit: text, value: array(array(number)) }), 1),
        dimensions: array(object({ name: text, unit: text, scale: array({ type: 'number' }) }), 2),
      }),
    ),
  };
  return structuredClone({
    $schema: 'http://json-schema.org/draft-07/schema#',
    $id: `https://ids.tetrascience.com/${namespace}/scan/${version}/schema.json`,
    definitions: { peak: object({ area: number }) },
    ...object({ ...properties, ...more }, Object.keys(properties)),
  });
}

export function documentOf({ namespace = 'common', version = 'v1.0.0', ...changes } = {}) {
  const value = [
    [1, 2, 3],
    [4, null, 6],
  ];
  const dimensions = [
    { name: 'time', unit: 's', scale: [0, 5] },
    { name: 'wavelength', unit: 'nm', scale: [260, 280, 300] },
  ];
  return {
    '@idsNamespace': namespace,
    '@idsType': 'scan',
    '@idsVersion': version,
    operator: { name: 'Zoë' },
    keywords: ['a', 'b'],
    samples: [
      { id: 's1', peaks: [{ area: 1.5 }, { area: 2 }] },
      { id: 's2', peaks: [] },
    ],
    datacubes: [{ name: 'uv', measures: [{ name: 'od', unit: 'OD', value }], dimensions }],
    ...changes,
  };
}

export function scratch() {
  const folder = mkdtempSync(join(tmpdir(), 'quarrykit-test-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}
