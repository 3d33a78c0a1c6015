import * as arrow from 'apache-arrow';
import { describe, expect, test } from 'vitest';
import {
  batchFromRows,
  castBatch,
  columnValues,
  concatBatches,
  rowsFromBatch,
  unifySchemas,
} from '../../src/arrow/index.js';
import { field, mapOf } from './every-type.js';

const schemaOf = (type) => new arrow.Schema([field('x', type)]);
const column = (type, ...values) =>
  batchFromRows(
    values.map((x) => ({ x })),
    { schema: schemaOf(type) },
  );
const listOf = (type) => new arrow.List(field('item', type));
const dictionary = () => new arrow.Dictionary(new arrow.Utf8(), new arrow.Int8());

describe('joining two columns', () => {
  test.each([
    [new arrow.Null(), null, new arrow.Float32(), 2.5, 'Float32', [null, 2.5]],
    [new arrow.Int64(), 1, new arrow.Float64(), 2.5, 'Float64', [1, 2.5]],
    [new arrow.Int8(), -1, new arrow.Uint8(), 255, 'Int16', [-1, 255]],
    [new arrow.Int64(), 1, new arrow.Uint64(), 2n ** 63n, 'Uint64', [1, 2n ** 63n]],
    [new arrow.Int32(), -3, new arrow.Decimal(2, 4), '1.25', 'Decimal[12e+2]', ['-3.00', '1.25']],
    [new arrow.Utf8(), 'a', new arrow.LargeUtf8(), 'b', 'Utf8', ['a', 'b']],
    [dictionary(), 'a', new arrow.Utf8(), 'b', 'Utf8', ['a', 'b']],
    [dictionary(), 'a', dictionary(), 'b', 'Dictionary<Int8, Utf8>', ['a', 'b']],
    [new arrow.DurationSecond(), 2, new arrow.DurationMillisecond(), 5, 'Duration<MILLISECOND>', [2000, 5]],
    [
      new arrow.TimeSecond(),
      '01:00:00',
      new arrow.TimeMicrosecond(),
      null,
      'Time64<MICROSECOND>',
      ['01:00:00', null],
    ],
    [
      new arrow.TimestampSecond('UTC'),
      new Date(1000),
      new arrow.TimestampNanosecond('Asia/Tokyo'),
      new Date(1),
      'Timestamp<NANOSECOND, UTC>',
      [new Date(1000), new Date(1)],
    ],
    [listOf(new arrow.Null()), [null], listOf(new arrow.Int8()), [1], 'List<Int8>', [[null], [1]]],
    [
      mapOf(new arrow.Utf8(), new arrow.Int8()),
      { a: 1 },
      mapOf(new arrow.Utf8(), new arrow.Float64()),
      null,
      'Map<{key:Utf8, value:Float64}>',
      [new Map([['a', 1]]), null],
    ],
  ])('of %s (%o) and %s', (a, first, b, second, type, expected) => {
    // Sliced, so that no buffer starts at zero.
    const joined = concatBatches([column(a, null, first).slice(1), column(b, second, second).slice(1)]);
    expect(String(joined.schema.fields[0].type)).toBe(type);
    expect(columnValues(joined, 'x')).toStrictEqual(expected);
  });

  test('of dictionaries widens their indices when they would overflow', () => {
    const words = Array.from({ length: 200 }, (_, i) => `w${i}`);
    const joined = concatBatches([
      column(dictionary(), ...words.slice(0, 100)),
      column(dictionary(), ...words.slice(100)),
    ]);
    expect(columnValues(joined, 'x')).toStrictEqual(words);
  });

  test('of nested structs gives the union of their fields', () => {
    const batches = [[{ l: [{ a: 1 }, null] }], [{ l: [{ b: 'x', a: 0.5 }], n: 1 }]].map((rows) =>
      batchFromRows(rows),
    );
    expect(rowsFromBatch(concatBatches(batches))).toStrictEqual([
      { l: [{ a: 1, b: null }, null], n: null },
      { l: [{ a: 0.5, b: 'x' }], n: 1 },
    ]);
  });

  test.each([
    [new arrow.Int64(), new arrow.Utf8()],
    [new arrow.Float64(), new arrow.Decimal(2, 9)],
    [new arrow.TimestampSecond(), new arrow.TimestampSecond('UTC')],
    [listOf(new arrow.Bool()), listOf(new arrow.Int8())],
  ])('of %s and %s is refused', (a, b) => {
    expect(() => unifySchemas(schemaOf(a), schemaOf(b))).toThrow(/^Column "x(\[\])?" is /);
  });
});

test('a schema that is wide enough is kept, and a column that one side lacks becomes nullable', () => {
  const wide = batchFromRows([{ a: 0.5, b: [{ c: 1 }] }]).schema;
  expect(unifySchemas(wide, batchFromRows([{ b: [], a: 1 }]).schema)).toBe(wide);
  const required = new arrow.Schema([new arrow.Field('id', new arrow.Int8(), false)]);
  expect(unifySchemas(required, wide).fields[0].nullable).toBe(true);
});

describe('a cast', () => {
  const batch = batchFromRows([{ a: 1, b: 'x', c: true }]);

  test('to an equal schema is the batch itself', () => {
    expect(castBatch(batch, batchFromRows([{ a: 2, b: '', c: false }]).schema)).toBe(batch);
  });

  test('projects, reorders and fills, sharing the buffers that it keeps', () => {
    const cast = castBatch(batch, batchFromRows([{ b: '', gone: [1], a: 0.5 }]).schema);
    expect(JSON.stringify(rowsFromBatch(cast))).toBe('[{"b":"x","gone":null,"a":1}]');
    expect(cast.data.children[0].values).toBe(batch.data.children[1].values);
  });

  test.each([
    [new arrow.Int64(), 9007199254740993n, new arrow.Float64()],
    [new arrow.Int64(), -1, new arrow.Uint64()],
    [new arrow.Float64(), 2.5, new arrow.Int64()],
    [new arrow.Float64(), 0.1, new arrow.Float32()],
    [new arrow.DurationMillisecond(), 1, new arrow.DurationSecond()],
    [new arrow.DurationSecond(), 1, new arrow.TimestampSecond()],
    [new arrow.TimestampMillisecond(), new Date('9999-12-31'), new arrow.TimestampNanosecond()],
    [listOf(new arrow.Int16()), [1, 300], listOf(new arrow.Int8())],
    [new arrow.Struct([field('lost', new arrow.Int8())]), { lost: 1 }, new arrow.Struct([])],
  ])('from %s refuses to change %o for %s', (from, value, to) => {
    expect(() => castBatch(column(from, null, value), schemaOf(to), { firstRow: 10 })).toThrow(
      /^Column "x.*", row 12: /,
    );
  });
});
