import { batchFromRows, DataframeType, scanOf } from '@quarrykit/io-core';
import pl from 'nodejs-polars';
import { expect, test } from 'vitest';
import { polars } from '../dist/index.js';

test('joins batches whose types widen', async () => {
  const batches = [[{ n: 1 }], [{ n: 2.5, s: 'x' }]].map((rows) => batchFromRows(rows));
  expect((await polars.from(scanOf(() => batches))).toRecords()).toEqual([
    { n: 1, s: null },
    { n: 2.5, s: 'x' },
  ]);
});

test.for([0, 100_000, 100_001])('gives all of %i rows, in a column named like a property', async (count) => {
  const frame = pl.DataFrame([
    pl.Series(
      'height',
      Array.from({ length: count }, (_, i) => i),
      pl.Int32,
    ),
  ]);
  const table = await DataframeType.arrow.from(scanOf(() => polars.toBatches(frame)));
  expect([table.schema.names, table.numRows]).toEqual([['height'], count]);
});

test('gives categories as text', async () => {
  const frame = pl.DataFrame([pl.Series('c', ['a', null, 'b']).cast(pl.Categorical)]);
  expect(await DataframeType.rows.from(scanOf(() => polars.toBatches(frame)))).toEqual([
    { c: 'a' },
    { c: null },
    { c: 'b' },
  ]);
});
