import {
  batchFromRows,
  DataframeType,
  PreciseDate,
  writeFile,
  type Filter,
  type ReaderOptions,
} from '@quarrykit/io-core';
import { Decimal, Timestamp, TimeUnit, Utf8 } from 'apache-arrow';
import fc from 'fast-check';
import { execFileSync } from 'node:child_process';
import { mkdirSync, readdirSync, readFileSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

import { describe, expect, test } from 'vitest';
import { parseFooter } from '../src/footer.js';
import { parquet, ParquetFileReader, ParquetFileWriter } from '../src/index.js';
import { encoded, newFolder, python, pythonPath, rowsOf, sourceOf } from './files.js';

async function written(writes: object[], options = {}) {
  const path = newFolder();
  await ParquetFileWriter.use({ path, ...options }, (writer) => writer.writeBatches(writes));
  return path;
}

async function read(path: string, options: Partial<ReaderOptions> = {}) {
  await using reader = new ParquetFileReader({ path, ...options });
  return await reader.read();
}

const dataFiles = (path: string) => readdirSync(path).filter((name) => name.endsWith('.parquet'));
const ids = (length: number) => Array.from({ length }, (_, id) => ({ id }));

describe('values', () => {
  test.each([
    [
      'integers past 2^53',
      [{ n: 9007199254740993n, u: 18000000000000000001n, a: [{ n: -9007199254740993n }] }],
    ],
    ['numbers that are not finite', [{ x: NaN }, { x: -Infinity }, { x: -0 }]],
    ['lists of objects, and empty lists', [{ tags: [{ k: 'v' }, { k: 'w' }] }, { tags: [] }]],
    ['a list that is always empty', [{ tags: [] }]],
    ['awkward keys', [JSON.parse('{"__proto__":1,"constructor":2,"a\\"b":3,"a\\nb":4,"":5,"a.b":6}')]],
  ])('%s come back as they were', async (_, rows) => {
    expect((await read(await written([rows]))).map(Object.entries)).toEqual(rows.map(Object.entries));
  });

  test('decimals are exact', async () => {
    const rows = [{ small: '-7.05', large: '-0.0001' }];
    expect(
      await read(await written([rows], { schema: { small: new Decimal(2, 9), large: new Decimal(4, 30) } })),
    ).toEqual(rows);
  });

  test('a timestamp keeps its unit, zone and digits, also by way of rows', async () => {
    const schema = {
      zoned: new Timestamp(TimeUnit.NANOSECOND, 'UTC'),
      local: new Timestamp(TimeUnit.MICROSECOND),
    };
    const first = await written([{ zoned: '2020-02-02T00:00:00.000000007Z', local: '2020-02-02T10:00:00' }], {
      schema,
    });
    const path = await written([await read(first)]);
    const [{ zoned, local }] = await read(path);
    expect([zoned.toISOString(), local]).toEqual([
      '2020-02-02T00:00:00.000000007Z',
      new Date('2020-02-02T10:00Z'),
    ]);
    expect(zoned).toBeInstanceOf(PreciseDate);
    const { fields } = await new ParquetFileReader({ path }).schema();
    expect(fields.map(({ type }) => String(type))).toEqual(Object.values(schema).map(String));
  });

  test('an object with no keys is refused by name, and nothing is published', async () => {
    const path = newFolder();
    const writing = ParquetFileWriter.use({ path }, (writer) => writer.write({ id: 1, options: {} }));
    await expect(writing).rejects.toThrow(/column "options"/);
    await expect(read(path)).rejects.toMatchObject({ code: 'NOT_FOUND' });
  });

  test('a column of numbers and text is refused by column and row', async () => {
    await expect(written([[{ mixed: 1 }, { mixed: 'a' }]])).rejects.toThrow(/mixed.*row 2|row 2.*mixed/is);
  });
});

test('text that is stored as a dictionary gives the same rows, and plain text in Arrow', async () => {
  const rows = Array.from({ length: 1000 }, (_, id) => ({
    id,
    kind: [null, 'é', ''][id % 3],
    tags: [`t${id % 2}`],
  }));
  const path = newFolder();
  await ParquetFileWriter.use({ path, chunkSize: 600 }, (writer) => writer.write(rows));
  await using reader = new ParquetFileReader({ path, columns: ['tags', 'id'], filter: [['kind', '=', 'é']] });
  expect(await reader.read()).toEqual(
    rows.filter(({ kind }) => kind === 'é').map(({ tags, id }) => ({ tags, id })),
  );
  await using tables = new ParquetFileReader({ path, dataframeType: DataframeType.arrow });
  expect(String((await tables.read()).getChild('kind').type)).toBe('Utf8');
});

describe('folders', () => {
  test('one write is cut into files, which are read in numeric order', async () => {
    const path = newFolder();
    const statistics = await ParquetFileWriter.use({ path, chunkSize: 10 }, (writer) =>
      writer.write(ids(115)),
    );
    expect(statistics).toMatchObject({ totalRecordCount: 115, chunkCount: 12 });
    await using reader = new ParquetFileReader({ path });
    const sizes = [];
    for await (const rows of reader.readBatches()) sizes.push(rows.length);
    expect(sizes).toEqual([...new Array(11).fill(10), 5]);
    expect(await reader.read()).toEqual(ids(115));
  });

  test('a key that first appears late is kept', async () => {
    const rows = await read(await written([ids(300_000), { id: -1, late: 'x' }]));
    expect([rows.length, rows[0], rows.at(-1)]).toEqual([
      300_001,
      { id: 0, late: null },
      { id: -1, late: 'x' },
    ]);
  });

  test("Spark's marker files are passed over, and its folders become columns", async () => {
    const path = newFolder();
    mkdirSync(join(path, 'year=2024'));
    await writeFile(parquet, { path: join(path, 'year=2024', 'part-00000.snappy.parquet') }, ids(1));
    for (const name of ['_SUCCESS', 'year=2024/.part-00000.snappy.parquet.crc'])
      writeFileSync(join(path, name), 'x');
    expect(await read(path)).toEqual([{ id: 0, year: 2024 }]);
  });

  test('a file without rows gives none, and keeps its columns', async () => {
    const path = join(newFolder(), 'empty.parquet');
    await writeFile(parquet, { path, schema: { name: new Utf8() } }, []);
    expect(await read(path)).toEqual([]);
    const table = await new ParquetFileReader({ path, dataframeType: DataframeType.arrow }).read();
    expect(table.schema.names).toEqual(['name']);
  });

  test('a file that is replaced between its footer and its pages is not read as a mix of both', async () => {
    const path = join(newFolder(), 'file.parquet');
    await writeFile(parquet, { path }, [{ id: 1 }]);
    await using reader = new ParquetFileReader({ path });
    await reader.schema();
    await writeFile(parquet, { path }, [{ id: 2 }]);
    await expect(reader.read()).rejects.toMatchObject({ code: 'CHANGED_WHILE_READING' });
  });

  test('a truncated file is named, and the next read works', async () => {
    const [broken, whole] = [await written([ids(100)]), await written([ids(100)])];
    const file = join(broken, dataFiles(broken)[0]);
    truncateSync(file, 200);
    await expect(read(file)).rejects.toThrow(file);
    expect(await read(whole)).toEqual(ids(100));
  });

  test.skipIf(!pythonPath)('pyarrow and DuckDB read a folder whose types widened on the way', async () => {
    const writes = [
      { a: null, b: 1, p: 'x' },
      { a: 2.5, b: 2.5, p: 'y' },
    ];
    const script = `
      import duckdb
      print(pq.read_table(path).to_pylist())
      print(duckdb.sql(f"select a, b, p from '{path}/**/*.parquet' order by b").fetchall())`;
    for (const options of [{ chunkSize: 1 }, { partitionBy: ['p'] }]) {
      expect(python(script, await written(writes, options)).split('\n')).toEqual([
        "[{'a': None, 'b': 1.0, 'p': 'x'}, {'a': 2.5, 'b': 2.5, 'p': 'y'}]",
        "[(None, 1.0, 'x'), (2.5, 2.5, 'y')]",
        '',
      ]);
    }
  });
});

describe('filters', () => {
  test('row groups that cannot match are not read', async () => {
    const source = sourceOf(await encoded([batchFromRows(ids(600_000))]));
    const rows = await rowsOf(source, { mayMatch: (boundsOf) => boundsOf('id')!.min === 0 });
    expect(rows).toHaveLength(131_072);
    expect(source.bytesRead).toBeLessThan(source.size / 3);
  });

  test('skipping never loses a row', async () => {
    const kinds = [
      [NaN, -Infinity, -0, 0.5, 5, Infinity],
      [0, 1, 2n ** 63n, 2n ** 64n - 1n],
      ['', 'a', 'é'.repeat(40), `${'é'.repeat(40)}z`, '\uff5e', '😀', '\u{10ffff}'.repeat(20)],
      [new Date(-1), new Date(0), new PreciseDate(0, 7)],
    ].map((values: unknown[]) =>
      fc.tuple(
        fc.array(fc.constantFrom(null, ...values), { minLength: 1, maxLength: 6 }),
        fc.constantFrom(...values.filter((value) => !Number.isNaN(value))),
      ),
    );
    const operators = fc.constantFrom('=', '!=', '<', '<=', '>', '>=', 'is null', 'is not null');
    await fc.assert(
      fc.asyncProperty(fc.oneof(...kinds), operators, async ([values, operand], operator) => {
        const path = await written([values.map((value) => ({ value }))], { chunkSize: 2 });
        const filter = [['value', operator, operand]] as Filter;
        // The reader does not trust the statistics of a column whose type is declared.
        const schema = await new ParquetFileReader({ path }).schema();
        expect(await read(path, { filter })).toEqual(await read(path, { filter, schema }));
      }),
      { seed: 1, numRuns: 80 },
    );
  });
});

test('memory levels off over 500 reads, half of them stopped early', async () => {
  const path = await written([ids(20_000).map(({ id }) => ({ id, text: `row ${id}`.repeat(4) }))]);
  const script = `
    import { DataframeType } from '@quarrykit/io-core';
    import { ParquetFileReader } from '@quarrykit/io-parquet';
    const sizes = [];
    for (let read = 1; read <= 500; read++) {
      const reader = new ParquetFileReader({ path: process.argv[1], chunkSize: 5000, dataframeType: DataframeType.arrow });
      for await (const table of reader.readBatches()) if (read % 2) break;
      await reader.close();
      if (read % 250 === 0) gc(), sizes.push(process.memoryUsage.rss());
    }
    console.log(sizes[1] - sizes[0]);`;
  const flags = ['--expose-gc', '--input-type=module', '-e', script, path];
  // Each read decodes 1 MB, so a leak would add 250 MB.
  expect(Number(execFileSync(process.execPath, flags, { cwd: import.meta.dirname }))).toBeLessThan(
    100 * 2 ** 20,
  );
});

test('without dictionaries and statistics, a file holds the same rows and filters find them', async () => {
  const rows = Array.from({ length: 1000 }, (_, n) => ({ n, tags: [`tag ${n % 3}`] }));
  const chunksIn = (path: string) =>
    parseFooter(readFileSync(join(path, dataFiles(path)[0]))).rowGroups[0].columns.map(({ metadata }) => ({
      hasDictionary: metadata.dictionaryPageOffset !== undefined,
      hasBounds: metadata.statistics?.max !== undefined,
    }));
  expect(chunksIn(await written([rows]))[1]).toEqual({ hasDictionary: true, hasBounds: true });

  const path = await written([rows], { useDictionary: false, writeStatistics: false });
  expect(chunksIn(path)).toEqual(Array(2).fill({ hasDictionary: false, hasBounds: false }));
  expect(await read(path)).toEqual(rows);
  expect(await read(path, { filter: [['n', '>', 998]] })).toEqual([rows[999]]);
});

test('a slice that starts at any bit is written as its rows', async () => {
  const row = fc.record({
    flag: fc.option(fc.boolean()),
    count: fc.option(fc.integer()),
    size: fc.option(fc.constantFrom(0.5, 2.25)),
    text: fc.option(fc.string()),
    at: fc.option(fc.nat().map((time) => new Date(time))),
    bytes: fc.option(fc.uint8Array()),
  });
  const full = { flag: true, count: 1, size: 0.5, text: '', at: new Date(0), bytes: new Uint8Array() };
  const property = fc.asyncProperty(
    fc.array(row, { minLength: 20, maxLength: 90 }),
    fc.nat(18),
    async (rows, start) => {
      const slice = batchFromRows([...rows, full]).slice(start, rows.length);
      expect(await read(await written([slice]))).toEqual(rows.slice(start));
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 20 });
});
