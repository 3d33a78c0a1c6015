import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { IdsSchema } from '@quarrykit/ids-context';
import { writeIdsTables } from '@quarrykit/ids-context/tables';
import { parquet, ParquetFileReader } from '@quarrykit/io-parquet';
import { expect, test } from 'vitest';
import {
  array,
  documentOf,
  number,
  object,
  schemaOf,
  text,
} from '../../../packages/ids-context/test/fixtures.js';
import { scratch } from './quarrykit.js';

const entry = (schema, data) => ({ schema: new IdsSchema(schema), data, file: 'a.json' });

async function tablesOf(...documents) {
  const path = scratch();
  const tables = {};
  for (const { name } of await writeIdsTables(documents, { format: parquet, path })) {
    await using reader = new ParquetFileReader({ path: join(path, name) });
    tables[name.replace('scan_v1_', '')] = await reader.read();
  }
  return tables;
}

test('objects become columns, arrays linked tables, and cubes long tables', async () => {
  const { root, samples, samples_peaks, datacubes, datacubes_data } = await tablesOf(
    entry(schemaOf(), documentOf()),
  );
  expect(root).toMatchObject([
    { _file: 'a.json', idstype: 'scan', operator_name: 'Zoë', operator_age: null, keywords: ['a', 'b'] },
  ]);
  expect(samples).toMatchObject(
    ['s1', 's2'].map((id, _index) => ({ id, _index, parent_uuid: root[0].uuid })),
  );
  expect(samples_peaks).toMatchObject([1.5, 2].map((area) => ({ area, parent_uuid: samples[0].uuid })));
  expect(datacubes_data.map(Object.values)).toEqual(
    [
      [0, 260, 1],
      [0, 280, 2],
      [0, 300, 3],
      [5, 260, 4],
      [5, 280, null],
      [5, 300, 6],
    ].map((point) => [datacubes[0].uuid, 0, ...point]),
  );
});

test('a cube larger than a batch keeps every point in its place', async () => {
  const document = documentOf();
  const [{ measures, dimensions }] = document.datacubes;
  dimensions[1].scale = Array.from({ length: 70_001 }, (_, index) => index);
  measures[0].value = dimensions[0].scale.map((time) =>
    dimensions[1].scale.map((at) => (at % 7 ? time * 1e6 + at : null)),
  );
  const { datacubes_data: points } = await tablesOf(entry(schemaOf(), document));
  expect(points).toHaveLength(140_002);
  expect(
    points.filter(
      ({ dimension_0: time, dimension_1: at, value }) => value !== (at % 7 ? time * 1e6 + at : null),
    ),
  ).toEqual([]);
});

test('what a schema leaves open is kept as JSON, and minor versions share their tables', async () => {
  const more = {
    any: {},
    open: { properties: { a: text }, type: 'object' },
    grid: array(array(number)),
    none: array(object({ a: text })),
  };
  const later = documentOf({ version: 'v1.1.0', any: [1, 'x'], open: { a: 'a', b: 2 }, grid: [[1], [2, 3]] });
  const { root, grid, none } = await tablesOf(
    entry(schemaOf(), documentOf()),
    entry(schemaOf({ version: 'v1.1.0', more }), later),
  );
  expect(root).toMatchObject([{ any: null }, { any: '[1,"x"]', open_a: 'a', open__other: '{"b":2}' }]);
  expect(grid.map(({ value }) => value)).toEqual([[1], [2, 3]]);
  expect(none).toEqual([]);
});

test.for([
  [schemaOf(), documentOf({ keywords: 1 }), 'a.json does not match'],
  [schemaOf({ more: { Operator_Name: text } }), documentOf(), 'both flatten to operator_name'],
  [schemaOf({ more: { id: { type: 'integer' } } }), documentOf({ id: 2 ** 60 }), /a\.json.*id/],
  [
    schemaOf({ more: { ids: array({ type: 'integer' }) } }),
    documentOf({ ids: [1, 2 ** 60] }),
    'a.json: /ids/* is past',
  ],
])('trouble publishes no table (%#)', async ([schema, data, message]) => {
  const path = scratch();
  const documents = [entry(schemaOf(), documentOf()), entry(schema, data)];
  await expect(writeIdsTables(documents, { format: parquet, path })).rejects.toThrow(message);
  expect(readdirSync(path)).toEqual([]);
});
