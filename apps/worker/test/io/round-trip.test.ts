import { DataframeType, type Condition } from '@quarrykit/io-core';
import { JsonFileReader, JsonFileWriter } from '@quarrykit/io-json';
import { ParquetFileReader, ParquetFileWriter } from '@quarrykit/io-parquet';
import { getBytes, memoryStore } from '@quarrykit/objectstore';
import { DateDay, Decimal } from 'apache-arrow';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { formats, newFolder, readAll, users } from './setting.js';

const runs = { seed: 20_270_102, numRuns: 25 };
const text = fc.string({ unit: 'binary', maxLength: 6 });
const key = fc.oneof(text, fc.constantFrom('constructor', 'a"b', 'a\nb', ''));
const int64 = fc
  .bigInt(-(2n ** 63n), 2n ** 63n - 1n)
  .map((n) => (Number.isSafeInteger(Number(n)) ? Number(n) : n));
const leaves = [text, fc.boolean(), fc.integer(), int64, fc.double({ min: -1e12, max: 1e12, noNaN: true })];

/** An arbitrary for the values of one random type, any of which may be null. */
function columns(depth: number): fc.Arbitrary<fc.Arbitrary<unknown>> {
  const leaf = fc.constantFrom<fc.Arbitrary<unknown>>(...leaves);
  const nested = () => [
    columns(depth - 1).map((item) => fc.array(item, { maxLength: 3 })),
    structs(depth - 1),
  ];
  return fc.oneof(leaf, ...(depth > 0 ? nested() : [])).map((values) => fc.option(values, { freq: 4 }));
}

function structs(depth: number): fc.Arbitrary<fc.Arbitrary<object>> {
  return fc
    .uniqueArray(fc.tuple(key, columns(depth)), { minLength: 1, maxLength: 4, selector: ([name]) => name })
    .map((fields) =>
      fc
        .tuple(...fields.map(([, values]) => values))
        .map((values) => Object.fromEntries(fields.map(([name], i) => [name, values[i]]))),
    );
}

const writes = structs(2).chain((row) => fc.array(fc.array(row, { maxLength: 5 }), { maxLength: 4 }));
const chunkSize = fc.integer({ min: 1, max: 8 });

describe.each(formats)('$format', ({ Reader, Writer }) => {
  test('random nested rows come back, however they are cut into writes and files', () =>
    fc.assert(
      fc.asyncProperty(writes, chunkSize, async (writes, chunkSize) => {
        const path = newFolder();
        await Writer.use({ path, chunkSize }, (writer) => writer.writeBatches(writes));
        expect(await readAll(new Reader({ path }))).toEqual(writes.flat());
      }),
      runs,
    ));

  test('a filter keeps the rows that a plain loop keeps, whatever it skips', async () => {
    const path = newFolder();
    const rows = users(60).map(({ id }) => ({
      id,
      x: id % 7 === 0 ? null : Math.floor(id / 10) + 0.5,
      part: id % 5 === 0 ? null : id % 3,
    }));
    await Writer.use({ path, chunkSize: 5, partitionBy: ['part'] }, (writer) => writer.write(rows));
    const plain = {
      '=': (a, [b]) => a === b,
      '!=': (a, [b]) => a !== b,
      '<': (a, [b]) => a < b!,
      '<=': (a, [b]) => a <= b!,
      '>': (a, [b]) => a > b!,
      '>=': (a, [b]) => a >= b!,
      in: (a, list) => list.includes(a),
      'not in': (a, list) => !list.includes(a),
      'is null': () => false,
      'is not null': () => true,
    } satisfies Record<string, (value: number, operands: number[]) => boolean>;
    const operands = fc.array(
      fc.integer({ min: -1, max: 12 }).map((n) => n / 2),
      { minLength: 1, maxLength: 3 },
    );
    const condition = fc.tuple(
      fc.constantFrom('id', 'x', 'part'),
      fc.constantFrom(...(Object.keys(plain) as (keyof typeof plain)[])),
      operands,
    );

    await fc.assert(
      fc.asyncProperty(fc.array(condition, { minLength: 1, maxLength: 2 }), async (conditions) => {
        const filter = conditions.map(
          ([column, op, list]) => [column, op, op.endsWith('in') ? list : list[0]] as Condition,
        );
        const passes = (row: (typeof rows)[0]) =>
          conditions.every(([column, op, list]) =>
            row[column] === null ? op === 'is null' : plain[op](row[column], list),
          );
        const found = await readAll(new Reader({ path, filter, columns: ['id'] }));
        expect(found.map(({ id }) => Number(id)).sort((a, b) => a - b)).toEqual(
          rows.filter(passes).map(({ id }) => id),
        );
      }),
      { ...runs, numRuns: 50 },
    );
  });

  test('a filter compares decimals, dates, big integers and text by value', async () => {
    const path = newFolder();
    const schema = { price: new Decimal(2, 9), day: new DateDay() };
    const rows = [
      { id: 0, price: '9.50', day: '2024-01-31', big: 9007199254740993n, text: '\uFFFD' },
      { id: 1, price: '10.00', day: '2024-02-01', big: 9007199254740995n, text: '😀' },
    ];
    await Writer.use({ path, schema, chunkSize: 1 }, (writer) => writer.write(rows));
    const conditions: Condition[] = [
      ['price', '>', '9.6'],
      ['price', 'in', [10, 3]],
      ['day', '>=', '2024-02-01'],
      ['day', '=', new Date('2024-02-01')],
      ['big', '>', 9007199254740993n],
      ['text', '>', '\uFFFD'],
    ];
    for (const condition of conditions)
      expect(await readAll(new Reader({ path, schema, filter: [condition], columns: ['id'] }))).toEqual([
        { id: 1 },
      ]);
  });
});

test('random nested rows survive JSON to Arrow to Parquet', () =>
  fc.assert(
    fc.asyncProperty(writes, chunkSize, async (writes, chunkSize) => {
      const [json, parquet] = [newFolder(), newFolder()];
      await JsonFileWriter.use({ path: json, chunkSize }, (writer) => writer.writeBatches(writes));
      await using reader = new JsonFileReader({ path: json, dataframeType: DataframeType.arrow });
      await ParquetFileWriter.use({ path: parquet, chunkSize: 3 }, (writer) =>
        writer.writeBatches(reader.readBatches()),
      );
      expect(await readAll(new ParquetFileReader({ path: parquet }))).toEqual(writes.flat());
    }),
    runs,
  ));

test('integers beyond a double keep their digits from JSON through Parquet and back', async () => {
  const store = memoryStore();
  const line = '{"n":9007199254740993,"u":18000000000000000001,"a":[{"n":-9007199254740993}]}\n';
  await store.put('in.jsonl', line);
  const rows = await readAll(new JsonFileReader({ path: 'in.jsonl', store }));
  await ParquetFileWriter.use({ path: 'middle', store }, (writer) => writer.write(rows));
  const table = await readAll(
    new ParquetFileReader({ path: 'middle', store, dataframeType: DataframeType.arrow }),
  );
  await JsonFileWriter.use({ path: 'out', store }, (writer) => writer.write(table));
  expect(String(await getBytes(store, 'out/chunk-0-part0.json'))).toBe(line);
});
