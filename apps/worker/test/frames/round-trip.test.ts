import { mkdirSync } from 'node:fs';
import { duckdb } from '@quarrykit/dataframe-duckdb';
import { polars } from '@quarrykit/dataframe-polars';
import { batchFromRows, DataFrameTransformerEngine, DataframeType, rowsFromBatch } from '@quarrykit/io-core';
import { csv } from '@quarrykit/io-csv';
import { jsonl } from '@quarrykit/io-json';
import { parquet } from '@quarrykit/io-parquet';
import * as arrow from 'apache-arrow';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { everyType, field } from '../../../../packages/io-core/test/arrow/every-type.js';
import { minioForFile, newFolder } from '../io/setting.js';

const minio = await minioForFile();
// A test's process is killed, and so never removes the files of frames that are still open.
mkdirSync((process.env.TMPDIR = newFolder()));

const sampled = Object.entries(everyType).map(([name, [type, values]]) => [
  name,
  [type, fc.sample(values, { seed: 6, numRuns: 12 })],
]);

/** Each type with values of it, and the values that formats and engines are known to get wrong. */
const columns = {
  ...Object.fromEntries(sampled),
  edges: [new arrow.Float64(), [NaN, Infinity, -Infinity, -0, 1e21, 5e-324, 1.234, 2 ** 53 + 2]],
  lookalikes: [
    new arrow.Utf8(),
    ['007', '', ' a ', '=1+1', "'=1", 'NaN', '1,5', 'true', 'a\r\nb', '"', 'Total'],
  ],
  zonedMicros: [new arrow.TimestampMicrosecond('+05:30'), ['2024-02-29T12:00:00.000001Z']],
  localNanos: [new arrow.TimestampNanosecond(), ['2024-02-29T12:00:00.000000001']],
  endOfDay: [new arrow.TimeMicrosecond(), ['24:00:00']],
  struct: [
    new arrow.Struct([field('a', new arrow.Int64()), field('b', new arrow.Binary())]),
    [{ a: 2n ** 60n, b: Uint8Array.of(0) }],
  ],
};

const nested = ['list', 'largeList', 'fixedList', 'map', 'structs', 'struct', 'interval'];
const refusals = {
  rows: [],
  arrow: [],
  polars: ['decimal256', 'interval', 'map', 'endOfDay'],
  duckdb: ['decimal256', 'interval', 'nanos'],
  parquet: ['interval'],
  jsonl: [],
  csv: nested,
};

/** A slice, with a row of nulls at its end. */
function tableOf(names) {
  const rows = Array.from({ length: 14 }, (_, i) =>
    Object.fromEntries(names.map((name) => [name, columns[name][1][i - 1] ?? null])),
  );
  const schema = new arrow.Schema(names.map((name) => field(name, columns[name][0])));
  return new arrow.Table(batchFromRows(rows, { schema }).slice(1));
}

const places = [
  { place: 'a folder', newUri: newFolder },
  ...(minio ? [{ place: 'MinIO', newUri: minio.newUri }] : []),
];
const cases = [DataframeType.rows, DataframeType.arrow, polars, duckdb].flatMap((backend) =>
  [parquet, jsonl, csv].flatMap((format) => places.map((place) => ({ backend, format, ...place }))),
);

describe.each(cases)('$backend.name in $format.name on $place', ({ backend, format, newUri }) => {
  const newEngine = () =>
    new DataFrameTransformerEngine({ rawDataPrefix: newUri(), storeOptions: minio?.options }).register(
      ...[parquet, jsonl, csv, polars, duckdb],
    );
  const refused = new Set([...refusals[backend.name], ...refusals[format.name]]);

  async function roundTrip(table) {
    const [sender, receiver] = [newEngine(), newEngine()];
    const sent = await sender.wrap(table).open(backend).all();
    const declared = backend === DataframeType.rows ? table.schema : undefined;
    const literal = await sender.toLiteral(sent, { format: format.name, columns: declared });
    expect(literal).toMatchObject({ format: format.name, rowCount: table.numRows });
    return { receiver, frame: receiver.fromLiteral(JSON.parse(JSON.stringify(literal))).open(backend) };
  }

  test('keeps every value that it can hold', async () => {
    const table = tableOf(Object.keys(columns).filter((name) => !refused.has(name)));
    const { receiver, frame } = await roundTrip(table);
    const rowsOf = (value) => receiver.wrap(value).open(DataframeType.rows).all();
    const expected = rowsFromBatch(table.batches[0]);
    expect(await rowsOf(await frame.all())).toEqual(expected);

    const chunks = [];
    for await (const chunk of frame.open(backend, { chunkSize: 7 }).iter()) chunks.push(await rowsOf(chunk));
    expect(chunks).toEqual([expected.slice(0, 7), expected.slice(7)]);
  });

  test('refuses the rest', async () => {
    const codes = [];
    for (const name of refused) codes.push(await roundTrip(tableOf([name])).catch(({ code }) => code));
    expect(codes.filter((code) => !['UNSUPPORTED_TYPE', 'TYPE_MISMATCH'].includes(code))).toEqual([]);
  });

  test('keeps the columns of a table with no rows', async () => {
    const { receiver, frame } = await roundTrip(new arrow.Table(tableOf(['int8', 'utf8']).schema));
    const table = await receiver
      .wrap(await frame.all(), { columns: frame.columns })
      .open(DataframeType.arrow)
      .all();
    expect([table.numRows, frame.columnNames]).toEqual([0, ['int8', 'utf8']]);
  });
});
