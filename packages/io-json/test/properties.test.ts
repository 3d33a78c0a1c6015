import { deepStrictEqual } from 'node:assert';
import { batchFromRows, rowsFromBatch } from '@quarrykit/io-core';
import * as arrow from 'apache-arrow';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { jsonl } from '../src/index.js';
import { jsonText } from '../src/write/values.js';
import { decodeInChunks } from './files.js';

const check = (...args) => fc.assert(fc.asyncProperty(...args), { seed: 11, numRuns: 150 });
const textOf = (bytes) => Buffer.from(bytes).toString();

const awkward = fc.constantFrom(...'"\\\n\0\x1f\x7f {}[],:é€😀\u2028a', 'NaN ', '9007199254740993');
const text = fc.oneof(fc.string({ unit: awkward, size: 'medium' }), fc.string({ unit: 'binary' }));
const key = fc.oneof(fc.constantFrom('a', 'b', 'c', '', '__proto__', 'constructor', 'toJSON'), text);
const objectOf = (value) => fc.array(fc.tuple(key, value), { maxLength: 4 }).map(Object.fromEntries);
const rowsOf = (leaf) => {
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      leaf,
      leaf,
      fc.array(tie('value'), { maxLength: 3 }),
      objectOf(tie('value')),
    ),
  }));
  return fc.array(objectOf(value));
};
const plain = fc.oneof(
  text,
  fc.boolean(),
  fc.constant(null),
  fc.integer(),
  fc.maxSafeInteger(),
  fc.integer().map((n) => n / 7),
  fc.tuple(fc.integer({ min: -2e15, max: 2e15 }), fc.nat(9)).map(([n, places]) => n / 10 ** places),
  fc.tuple(fc.integer({ min: -999, max: 999 }), fc.nat(9)).map(([n, places]) => n / 10 ** places),
);
const bigint = fc
  .bigInt({ min: -(2n ** 70n), max: 2n ** 70n })
  .filter((n) => !Number.isSafeInteger(Number(n)));
const double = fc.double({ noNaN: true, noDefaultInfinity: true });
const neighbours = fc.constantFrom(2n ** 60n, 2n ** 60n + 1n, 2 ** 60, `:${2n ** 60n + 2n}`);

test('plain rows are written as JSON.stringify writes them', () =>
  check(rowsOf(fc.oneof(plain, fc.constantFrom('\ud800', 'a\udc00'))), async (rows) => {
    expect(textOf(jsonl.encodeRows(rows))).toBe(rows.map((row) => `${JSON.stringify(row)}\n`).join(''));
  }));

test('numbers are spelled as JSON.stringify spells them', () => {
  const around = (n) => [n, n * (1 + 2 ** -52), n * (1 - 2 ** -53), -n];
  const expectSame = (numbers) => {
    const row = { numbers: numbers.flatMap(around).filter((n) => n !== 0 && Math.abs(n) < 2 ** 53) };
    expect(textOf(jsonl.encodeRows([row])).split(',')).toEqual(`${JSON.stringify(row)}\n`.split(','));
  };
  for (const n of [0.5, 1.5, 0.000001, 0.0000011, 1e10]) expect(jsonText(n)).toBe(String(n));
  expectSame(Array.from({ length: 90 }, (_, i) => [2 ** (i - 30), Number(`1e${i - 30}`)]).flat());
  const mantissa = fc.noBias(fc.integer({ min: 0, max: 2 ** 53 - 1 }));
  const number = fc.oneof(
    fc.tuple(mantissa, fc.nat(80)).map(([n, shift]) => n / 2 ** shift),
    fc.tuple(mantissa, fc.nat(23)).map(([n, shift]) => Math.floor(n / 2 ** shift)),
    fc.tuple(fc.nat(), fc.nat(40)).map(([n, shift]) => n / 2 ** shift),
    fc
      .tuple(mantissa, fc.nat(16), fc.nat(22))
      .map(([n, cut, places]) => Number(`0${String(n).slice(cut)}e-${places}`)),
  );
  return check(fc.array(number, { minLength: 200 }), async (numbers) => expectSame(numbers));
});

test('nested rows with any integers and doubles come back exactly', () =>
  check(
    rowsOf(fc.oneof(plain, bigint, double, neighbours)),
    fc.integer({ min: 1, max: 5000 }),
    async (rows, size) => {
      deepStrictEqual(await decodeInChunks(jsonl.encodeRows(rows), size), rows);
    },
  ));

test('an array gives the rows that JSON.parse finds in it', () =>
  check(rowsOf(plain), fc.nat(3), fc.integer({ min: 1, max: 50 }), async (rows, indent, size) => {
    deepStrictEqual(await decodeInChunks(JSON.stringify(rows, null, indent), size), rows);
  }));

test('an array that is cut anywhere is an error', () =>
  check(rowsOf(plain), fc.nat(), async (rows, cut) => {
    const bytes = Buffer.from(JSON.stringify(rows));
    const part = bytes.subarray(0, 1 + (cut % (bytes.length - 1)));
    await expect(decodeInChunks(part, 64)).rejects.toMatchObject({ code: 'INVALID_JSON' });
  }));

async function expectSameAsRows(batch) {
  const pieces = [];
  for await (const piece of jsonl.encode([batch], { schema: batch.schema, compression: 'none' }))
    pieces.push(piece);
  expect(textOf(Buffer.concat(pieces))).toBe(textOf(jsonl.encodeRows(rowsFromBatch(batch))));
}

test("copying from Arrow's buffers writes the same bytes as going through rows", () => {
  const row = fc.record({
    'te"xt': fc.option(text),
    unescaped: fc.option(fc.stringMatching(/^[a-zé😀\x7f]{0,20}$/u)),
    n: fc.option(fc.double()),
    measured: fc.option(fc.integer().map((n) => n / 7)),
    i: fc.option(
      fc.oneof(fc.nat(), fc.maxSafeInteger(), fc.bigInt({ min: -(2n ** 63n), max: 2n ** 63n - 1n })),
    ),
    flag: fc.option(fc.boolean()),
    empty: fc.option(fc.constant({})),
    at: fc.option(fc.date({ noInvalidDate: true })),
    nested: fc.option(fc.array(fc.option(fc.record({ s: fc.option(text), list: fc.array(fc.boolean()) })))),
  });
  return check(fc.array(row, { minLength: 10, maxLength: 80, size: 'max' }), fc.nat(9), (rows, start) =>
    expectSameAsRows(batchFromRows(rows).slice(start)),
  );
});

test('so does copying text in its other layouts', () => {
  const schema = { large: new arrow.LargeUtf8(), view: new arrow.Utf8View() };
  const row = fc.record({ large: fc.option(text), view: fc.option(text) });
  return check(fc.array(row, { minLength: 4 }), fc.nat(3), (rows, start) =>
    expectSameAsRows(batchFromRows(rows, { schema }).slice(start)),
  );
});

test.each([
  new arrow.Int64(),
  new arrow.Uint64(),
  new arrow.DateMillisecond(),
  new arrow.TimestampSecond(),
  new arrow.TimestampMillisecond('UTC'),
  new arrow.TimestampMicrosecond(),
  new arrow.TimestampNanosecond('Asia/Tokyo'),
])('so does spelling any 64 bits as %s', (type) => {
  const bits = fc.tuple(fc.noBias(fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n)), fc.nat(63));
  const slots = fc.array(
    bits.map(([n, shift]) => n >> BigInt(shift)),
    { minLength: 4, maxLength: 16 },
  );
  return check(slots, fc.uint8Array({ minLength: 2 }), fc.nat(3), (values, nullBitmap, start) => {
    const data = arrow.makeData({ type, data: type.ArrayType.from(values), nullBitmap });
    return expectSameAsRows(new arrow.RecordBatch({ value: data }).slice(start));
  });
});
