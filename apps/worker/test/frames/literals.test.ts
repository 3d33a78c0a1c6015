import { writeFileSync } from 'node:fs';
import { sql } from '@quarrykit/dataframe-duckdb';
import { polars } from '@quarrykit/dataframe-polars';
import { dataFrameTasks, DataFrameTransformerEngine, DataframeType } from '@quarrykit/io-core';
import { csv, csvFormat } from '@quarrykit/io-csv';
import { jsonl } from '@quarrykit/io-json';
import { expect, test } from 'vitest';
import { newFolder } from '../io/setting.js';

const engineWith = (...items) =>
  new DataFrameTransformerEngine({ rawDataPrefix: newFolder() }).register(...items);
const engine = engineWith(csv, polars);
const read = (literal, options) => engine.fromLiteral(literal, options).open(DataframeType.rows).all();
const rows = [
  { name: 'A', n: 1.125 },
  { name: null, n: 2 },
  { name: 'Total', n: 3.125 },
];

test.for([{ delimiter: ';' }, { delimiter: ';', decimal: ',' }, { decimal: ',' }, { delimiter: '\t' }])(
  'a literal written with %j is read by an engine with other settings',
  async (options) => {
    expect(await read(await engineWith(csvFormat(options)).toLiteral(rows))).toEqual(rows);
  },
);

test('a literal with a delimiter that the reader cannot find is an error', async () => {
  const literal = await engineWith(csvFormat({ delimiter: '~' })).toLiteral(rows);
  await expect(read(literal)).rejects.toThrow(/delimiter that it was written with/);
});

test("a consumer of some of a literal's columns gets every row", async () => {
  const literal = await engine.toLiteral(rows, { uri: `${newFolder()}.csv` });
  expect(await read(literal, { columns: { n: 'float64' } })).toEqual(rows.map(({ n }) => ({ n })));
});

test.for([
  ['csv', 'name\nA\n'],
  ['jsonl', '{"name":"A"}\n'],
])('a literal whose %s file has since lost a column is an error', async ([extension, text]) => {
  const engine = engineWith(csv, jsonl);
  const uri = `${newFolder()}.${extension}`;
  const literal = await engine.toLiteral(rows, { uri });
  writeFileSync(uri, text);
  const reading = engine.fromLiteral(literal).open(DataframeType.rows).all();
  await expect(reading).rejects.toMatchObject({ code: 'COLUMN_NOT_FOUND' });
});

test("a task's lazy frame is stored, and one of an unregistered backend is an error", async () => {
  const frame = await engine.wrap(rows).open(polars).all();
  const tasks = { lazy: () => frame.lazy(), eager: () => frame, query: () => sql('select 1') };
  expect(await read(await dataFrameTasks(engine, tasks).lazy())).toEqual(rows);
  for (const task of Object.values(dataFrameTasks(engineWith(csv), tasks)))
    await expect(task()).rejects.toThrow(/Register its backend/);
});
