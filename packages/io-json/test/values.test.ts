import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { batchFromRows, PreciseDate, rowsFromBatch } from '@quarrykit/io-core';
import * as arrow from 'apache-arrow';
import { describe, expect, test } from 'vitest';
import { newFolder, read, readTable, readThroughArrow, saved, textsIn, written } from './files.js';

const typeOf = (table, name) => String(table.schema.fields.find((field) => field.name === name).type);

describe('numbers', () => {
  test.each([
    '{"n":9007199254740993}',
    '{"n":18000000000000000001}',
    '{"a":[{"n":-9007199254740993}]}',
    '{"n":9007199254740993,"m":9007199254740992,"s":"n:9007199254740993"}',
  ])('%s keeps its digits through rows and through Arrow', async (line) => {
    const path = saved(line);
    expect(await textsIn(await written(await read(path)))).toStrictEqual([`${line}\n`]);
    expect(await textsIn(await written(await readTable(path)))).toStrictEqual([`${line}\n`]);
  });

  test('an integer is a bigint only when a number would not be exact', async () => {
    const line =
      '{"a":9007199254740991,"b": 9007199254740992,"c":1e17,"d":12345678901234567.5,"e":",100000000000000001"}';
    expect(await read(saved(line))).toStrictEqual([
      { a: 9007199254740991, b: 9007199254740992n, c: 1e17, d: 12345678901234568, e: ',100000000000000001' },
    ]);
  });

  test('large floats that JavaScript wrote in full share a column with fractions', async () => {
    const rows = [{ x: 2 ** 60 }, { x: 0.5 }];
    expect(await readThroughArrow(saved(JSON.stringify(rows)))).toStrictEqual(rows);
  });

  test('an integer that a float column would round is refused', async () => {
    await expect(readTable(saved('{"x":0.5}\n{"x":9007199254740993}'))).rejects.toThrow(/"x", line 2 of/);
  });

  test("Python's bare NaN and Infinity are numbers, and the same words in text are left alone", async () => {
    const path = saved(
      '{"x":NaN,"s":"a NaN, \\"NaN"}\n{"x": -Infinity,"s":"b"}\n{"x":Infinity,"s":":NaN"}\n',
    );
    expect(await read(path)).toStrictEqual([
      { x: NaN, s: 'a NaN, "NaN' },
      { x: -Infinity, s: 'b' },
      { x: Infinity, s: ':NaN' },
    ]);
  });

  test('quoted NaN and Infinity are numbers among numbers, however late those come, and text among text', async () => {
    const rows = Array.from({ length: 40_000 }, () => ({
      x: NaN,
      list: [-Infinity],
      title: 'Infinity',
      only: 'NaN',
    }));
    rows.push({ x: 2.5, list: [1], title: 'Dune', only: 'NaN' });
    const path = await written(rows);
    for (const result of [await read(path), await readThroughArrow(path)]) {
      expect([result[0], result.at(-2), result.at(-1)]).toStrictEqual([rows[0], rows[0], rows.at(-1)]);
    }
  });
});

describe('columns', () => {
  const many = (line) => `${line}\n`.repeat(300_000);

  test('a key first seen late, or in a later file, is kept and null elsewhere', async () => {
    const folder = newFolder();
    writeFileSync(join(folder, '1.json'), `${many('{"a":1}')}{"a":2,"late":"x"}\n`);
    writeFileSync(join(folder, '2.json'), '{"other":true}\n');
    const rows = await readThroughArrow(folder);
    expect([rows[0], ...rows.slice(-2)]).toStrictEqual([
      { a: 1, late: null, other: null },
      { a: 2, late: 'x', other: null },
      { a: null, late: null, other: true },
    ]);
    expect((await read(folder)).at(-2)).toMatchObject({ a: 2, late: 'x' });
  });

  test.each(['null', '1'])('%s and then 2.5 make one column of doubles', async (first) => {
    const table = await readTable(saved(`${many(`{"x":${first}}`)}{"x":2.5}`));
    expect(typeOf(table, 'x')).toBe('Float64');
    expect([table.getChild('x').at(0), table.getChild('x').at(-1)]).toStrictEqual([JSON.parse(first), 2.5]);
  });

  test.each([2, 131_072, 300_000])(
    'text after %i numbers is read as rows, and refused by Arrow',
    async (count) => {
      const path = saved(`\n${'{"x":1}\n'.repeat(count)}${'{"x":"a"}\n'.repeat(5)}`);
      expect((await read(path)).slice(-6, -4)).toStrictEqual([{ x: 1 }, { x: 'a' }]);
      const error = await readTable(path, { chunkSize: 131_072 }).catch((thrown) => thrown);
      expect(error.code).toBe('TYPE_MISMATCH');
      expect(error.message).toContain('Column "x"');
      expect(error.message).toContain(`line ${count + 2} of ${path}`);
    },
  );

  test('a mixed column can be left out, or declared as text', async () => {
    const path = saved('{"id":1,"x":1.50}\n{"id":2,"x":"a"}\n{"id":3,"x":{"k":[true]}}');
    expect(await readThroughArrow(path, { columns: ['id'] })).toStrictEqual([
      { id: 1 },
      { id: 2 },
      { id: 3 },
    ]);
    const rows = await read(path, { schema: { x: new arrow.Utf8() } });
    expect(rows.map((row) => row.x)).toStrictEqual(['1.50', 'a', '{"k":[true]}']);
  });

  test('any key is an ordinary column', async () => {
    const line =
      '{"__proto__":{"__proto__":9007199254740993},"constructor":1,"a\\"b":2,"a\\nb":3,"":4,"toJSON":5}\n';
    for (const data of [
      await read(saved(line)),
      await readTable(saved(line)),
      await readThroughArrow(saved(line)),
    ]) {
      expect(await textsIn(await written(data))).toStrictEqual([line]);
    }
  });

  test('lists of objects, empty lists and empty objects survive Arrow', async () => {
    const text = '{"tags":[{"k":"v"},{"k":"w"}],"o":{}}\n{"tags":[],"o":null}\n';
    expect(await textsIn(await written(await readTable(saved(text))))).toStrictEqual([text]);
  });

  test('text is never guessed to be a date', async () => {
    expect(typeOf(await readTable(saved('{"at":"2024-01-01T00:00:00Z"}')), 'at')).toBe('Utf8');
  });
});

describe('values that JSON has no type for', () => {
  const entry = new arrow.Struct([
    new arrow.Field('key', new arrow.Int32()),
    new arrow.Field('value', new arrow.Binary(), true),
  ]);
  const schema = {
    price: new arrow.Decimal(4, 30),
    zoned: new arrow.TimestampNanosecond('UTC'),
    local: new arrow.TimestampMicrosecond(),
    day: new arrow.DateDay(),
    time: new arrow.TimeMillisecond(),
    bytes: new arrow.Binary(),
    ratio: new arrow.Float64(),
    map: new arrow.Map_(new arrow.Field('entries', entry)),
  };
  const row = {
    price: '-0.0001',
    zoned: new PreciseDate(Date.UTC(2020, 1, 2), 7),
    local: new Date('1969-12-31T23:59:59.500Z'),
    day: '2024-02-29',
    time: '23:59:01.250',
    bytes: new Uint8Array([0, 255, 1]),
    ratio: NaN,
    map: new Map([[7, new Uint8Array([1])]]),
  };
  const line =
    '{"price":"-0.0001","zoned":"2020-02-02T00:00:00.000000007Z","local":"1969-12-31T23:59:59.500",' +
    '"day":"2024-02-29","time":"23:59:01.250","bytes":"AP8B","ratio":"NaN","map":{"7":"AQ=="}}\n';

  test('are spelled alike from a batch and from its rows', async () => {
    const batch = batchFromRows([row], { schema });
    expect(await textsIn(await written(batch))).toStrictEqual([line]);
    expect(await textsIn(await written(rowsFromBatch(batch)))).toStrictEqual([line]);
  });

  test('come back when they are declared', async () => {
    const rows = await read(saved(line), { schema });
    expect(rows).toStrictEqual([row]);
    expect(rows[0].zoned.nanoseconds).toBe(7);
  });

  test('a declared decimal keeps digits that a double would lose', async () => {
    const path = saved('{"price":12345678901234567890.0001}');
    expect(await read(path, { schema: { price: schema.price } })).toStrictEqual([
      { price: '12345678901234567890.0001' },
    ]);
  });

  test.each([
    ['bytes', '"not base64!"'],
    ['day', '"02/03/2024"'],
    ['price', '0.00001'],
  ])('a declared %s column refuses %s', async (name, value) => {
    const path = saved(`{}\n{"${name}":${value}}`);
    await expect(read(path, { schema })).rejects.toThrow(`Column "${name}", line 2 of ${path}`);
  });
});
