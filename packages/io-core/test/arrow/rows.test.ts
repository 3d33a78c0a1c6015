import * as arrow from 'apache-arrow';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import {
  batchFromRows,
  columnValues,
  PreciseDate,
  rowsFromBatch,
  takeRows,
  textSpansOf,
  timestampText,
} from '../../src/arrow/index.js';
import { field } from './every-type.js';

const column = (values, type?) =>
  batchFromRows(
    values.map((x) => ({ x })),
    type && { schema: { x: type } },
  );
const typeOf = (batch) => String(batch.schema.fields[0].type);

describe('inference', () => {
  test.each([
    [[null, undefined], 'Null'],
    [[1, null, 2n ** 62n], 'Int64'],
    [[1, 18000000000000000001n], 'Uint64'],
    [[1, 2.5], 'Float64'],
    [[-0], 'Float64'],
    [[1e21], 'Float64'],
    [['2024-01-01'], 'Utf8'],
    [[new Date(0)], 'Timestamp<MILLISECOND, UTC>'],
    [[new Date(0), new PreciseDate(0, 1000)], 'Timestamp<MICROSECOND, UTC>'],
    [[new PreciseDate(-1, 7)], 'Timestamp<NANOSECOND, UTC>'],
    [[new Uint8Array(2)], 'Binary'],
    [[[], [null, 1], [2.5]], 'List<Float64>'],
    [[{}], 'Struct<{}>'],
    [[new Map([[1, 'a']])], 'Map<{key:Int64, value:Utf8}>'],
  ])('%o is %s, and comes back', (values, type) => {
    const batch = column(values);
    expect(typeOf(batch)).toBe(type);
    expect(columnValues(batch, 'x')).toStrictEqual(values.map((value) => value ?? null));
  });

  test('integers that no 64-bit type holds together keep their digits as decimals', () => {
    expect(columnValues(column([-1, 2n ** 63n]), 'x')).toStrictEqual(['-1', '9223372036854775808']);
  });

  test('columns and struct fields are the union of the keys, in any order', () => {
    const batch = batchFromRows([{ a: 1, o: { x: 1 } }, { o: { y: 'b' }, a: 2, late: true }, {}]);
    expect(rowsFromBatch(batch)).toStrictEqual([
      { a: 1, o: { x: 1, y: null }, late: null },
      { a: 2, o: { x: null, y: 'b' }, late: true },
      { a: null, o: null, late: null },
    ]);
  });

  test('names that mean something to JavaScript are ordinary', () => {
    const text = String.raw`[{"__proto__":{"a":1},"constructor":2,"a\"b":3,"a\nb":4,"":5,"}; throw 1; //":6}]`;
    const rows = rowsFromBatch(batchFromRows(JSON.parse(text)));
    expect(JSON.stringify(rows)).toBe(text);
    expect(Object.getPrototypeOf(rows[0])).toBe(Object.prototype);
  });

  test('rows with no keys are still counted', () => {
    expect(rowsFromBatch(batchFromRows([{}, {}]))).toStrictEqual([{}, {}]);
  });

  test.each([
    [new arrow.TimestampNanosecond('Europe/Paris'), '2020-02-02T00:00:00.000000007Z'],
    [new arrow.TimestampMicrosecond(), '1969-12-31T23:59:59.999999'],
    [new arrow.TimestampMicrosecond(), '9999-12-31T00:00:00.000'],
    [new arrow.TimestampSecond(), '2020-03-29T02:30:00.000'],
  ])('a %s keeps its unit, zone and digits through rows', (type, text) => {
    const again = batchFromRows(rowsFromBatch(column([text], type)));
    expect(typeOf(again)).toBe(String(type));
    expect(timestampText(columnValues(again, 'x')[0])).toBe(text);
  });
});

describe('a declared type', () => {
  test('leaves other columns to inference, and is there even if no row has it', () => {
    const batch = batchFromRows([{ id: 1, n: 1 }], {
      schema: { n: new arrow.Int8(), gone: new arrow.Bool() },
    });
    expect(batch.schema.fields.map(String)).toStrictEqual(['id: Int64', 'n: Int8', 'gone: Bool']);
  });

  test.each([
    [new arrow.Decimal(2, 9), -7.05, '-7.05'],
    [new arrow.Decimal(4, 30), '-1e-4', '-0.0001'],
    [new arrow.Decimal(2, 9), '001.500', '1.50'],
    [new arrow.Decimal(-2, 5), 1200n, '1200'],
    [new arrow.Int64(), '9007199254740993', 9007199254740993n],
    [new arrow.Float32(), 0.1, Math.fround(0.1)],
    [new arrow.Float16(), 2049, 2048],
    [new arrow.Float64(), '-Infinity', -Infinity],
    [new arrow.DateDay(), new Date('0001-01-01'), '0001-01-01'],
    [new arrow.TimeSecond(), '24:00', '24:00:00'],
    [new arrow.TimestampSecond('UTC'), '2024-01-01 01:30:00+01:30', new Date('2024-01-01')],
    [new arrow.TimestampMicrosecond(), '+290000-12-30T23:00:00', '+290000-12-30T23:00:00.000'],
  ])('%s takes %o', (type, value, expected) => {
    expect(columnValues(column([value], type), 'x')).toStrictEqual([expected]);
  });

  test.each([
    [new arrow.Int8(), 128],
    [new arrow.Uint64(), -1],
    [new arrow.Int64(), 2.5],
    [new arrow.Int64(), 2 ** 53],
    [new arrow.Int64(), 2n ** 63n],
    [new arrow.Float32(), 1e39],
    [new arrow.Float64(), 9007199254740993n],
    [new arrow.Float64(), '1'],
    [new arrow.Decimal(2, 9), '0.001'],
    [new arrow.Decimal(2, 9), '10000000'],
    [new arrow.Decimal(2, 9), NaN],
    [new arrow.Utf8(), 1],
    [new arrow.Utf8(), 'half \ud83d'],
    [new arrow.Bool(), 'true'],
    [new arrow.FixedSizeBinary(2), new Uint8Array(3)],
    [new arrow.DateDay(), '2023-02-29'],
    [new arrow.DateDay(), new Date(1)],
    [new arrow.TimeMillisecond(), '00:00:00.0001'],
    [new arrow.TimestampMillisecond(), new PreciseDate(0, 1)],
    [new arrow.TimestampMillisecond(), new Date(NaN)],
    [new arrow.TimestampNanosecond(), new Date('9999-12-31')],
    [new arrow.TimestampSecond('Europe/Paris'), '2024-01-01T00:00:00'],
    [new arrow.FixedSizeList(2, field('item', new arrow.Int8())), [1]],
    [new arrow.List(new arrow.Field('item', new arrow.Int8(), false)), [null]],
  ])('%s refuses %o', (type, value) => {
    expect(() => column([null, value], type)).toThrow(/^Column "x", row 2: /);
  });

  test('a whole schema refuses a key that it lacks, and a null that it forbids', () => {
    const schema = new arrow.Schema([new arrow.Field('id', new arrow.Int32(), false)]);
    expect(() => batchFromRows([{ id: 1, more: 2 }], { schema })).toThrow(
      /"more", row 1: the schema has no such/,
    );
    expect(() => batchFromRows([{ id: 1 }, {}], { schema })).toThrow(/"id", row 2: there is no value/);
  });
});

describe('errors', () => {
  test('name the path into a nested column, and count rows after firstRow', () => {
    const rows = [{ a: [{ b: 1 }, { b: 2 }] }, { a: [] }, { a: [{ b: 'x' }] }];
    expect(() => batchFromRows(rows, { firstRow: 100 })).toThrow(
      /^Column "a\[\]\.b", row 103: 'x' does not go with the numbers/,
    );
  });

  test.each([[null], [5], [[1]], [new Map()]])('%o is not a row', (row) => {
    expect(() => batchFromRows([{}, row])).toThrow(/row 2: a row must be a plain object/);
  });

  test.each([[new Set([1])], [() => 1], [Symbol('s')]])('%o is not a value', (value) => {
    expect(() => column([value])).toThrow(/"x", row 1: .* cannot be stored/);
  });

  test('stop at the limits of depth and width', () => {
    const loop = {};
    loop.self = loop;
    expect(() => column([loop])).toThrow(/contain themselves/);
    const tree = { children: [] };
    tree.children.push(tree, tree);
    expect(() => column([tree])).toThrow(/contain themselves/);
    expect(() => column(Array.from({ length: 50_000 }, (_, i) => ({ [`id${i}`]: 1 })))).toThrow(
      /over 10000 different keys/,
    );
  });

  test('say what there is, for a missing column or row', () => {
    expect(() => columnValues(column([1]), 'y')).toThrow('The columns are: x.');
    for (const index of [1, -1, 0.5]) expect(() => takeRows(column([1]), [index])).toThrow('no row at index');
  });
});

test('text is whole across decoding windows, and bytes that are not UTF-8 spoil only their own value', () => {
  const values = Array.from({ length: 9000 }, (_, i) =>
    i % 7 ? (i < 4000 ? 'plain text é' : '東京😀').repeat(i % 5) + (i >> 2) : null,
  );
  expect(columnValues(column(values), 'x')).toStrictEqual(values);
  const damaged = column(['é', 'a-b', 'ü']);
  damaged.data.children[0].values[3] = 0x96;
  expect(columnValues(damaged, 'x')).toStrictEqual(['é', 'a\uFFFDb', 'ü']);
});

test.each(['constructor', '__proto__', 'a"\n`${b}`', '7'])(
  'very wide rows keep every key, also %j',
  (odd) => {
    for (const width of [150, 1500]) {
      const names = [odd, ...Array.from({ length: width }, (_, c) => `c${c}`)];
      const rows = [0, 1].map((i) =>
        Object.fromEntries(names.map((name, c) => [name, c % 2 ? c + i : `${c}é${i}`])),
      );
      expect(JSON.stringify(rowsFromBatch(batchFromRows(rows)))).toBe(JSON.stringify(rows));
    }
  },
);

test('wide rows may each lack, add, reorder or inherit keys', () => {
  const names = Array.from({ length: 140 }, (_, c) => `c${c}`);
  const row = fc.tuple(fc.shuffledSubarray(names, { minLength: 120 }), fc.nat(), fc.boolean());
  const property = fc.property(fc.array(row, { minLength: 2 }), (specs) => {
    const rows = specs.map(([keys, n, inherits]) =>
      Object.assign(
        inherits ? Object.create({ inherited: n }) : {},
        Object.fromEntries(keys.map((key, c) => [key, n + c])),
      ),
    );
    const batch = batchFromRows(rows);
    for (const name of [...names, 'inherited'].filter((name) => rows.some((row) => name in row)))
      expect(columnValues(batch, name)).toEqual(rows.map((row) => row[name] ?? null));
  });
  fc.assert(property, { seed: 3, numRuns: 30 });
});

test.each([
  [new arrow.DateDay(), '2024-02-29'],
  [new arrow.TimestampMillisecond('UTC'), '2024-02-29T01:02:03.004Z'],
])('the bytes of a %s column are its text and no more', (type, text) => {
  const { bytes } = textSpansOf(column([text, text], type).data.children[0]);
  expect(bytes.toString()).toBe(text + text);
});

test('a time far beyond a day keeps its minutes', () => {
  const micros = (2_400_000_000n * 3600n + 25n * 60n + 4n) * 1_000_000n;
  const x = arrow.makeData({ type: new arrow.TimeMicrosecond(), data: BigInt64Array.of(micros) });
  expect(columnValues(new arrow.RecordBatch({ x }), 'x')).toEqual(['2400000000:25:04']);
});
