import { execFileSync } from 'node:child_process';
import { mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { DataframeType, PreciseDate, writeFile } from '@quarrykit/io-core';
import { JsonFileReader, jsonl } from '@quarrykit/io-json';
import { parquet, ParquetFileReader, ParquetFileWriter } from '@quarrykit/io-parquet';
import { programPath } from '@quarrykit/test-servers';
import { Field, Float64, Int32, Schema, Utf8 } from 'apache-arrow';
import { describe, expect, test, vi } from 'vitest';
import {
  dataKeysIn,
  formats,
  keysIn,
  minioForFile,
  newFolder,
  placesWith,
  readAll,
  users,
} from './setting.js';

const minio = await minioForFile();
const python = programPath('python');
const { arrow } = DataframeType;

const writeParquet = (options: ConstructorParameters<typeof ParquetFileWriter>[0], ...writes: object[]) =>
  ParquetFileWriter.use(options, (writer) => writer.writeBatches(writes));

describe.each(placesWith(minio))('one schema for a Parquet folder in $place', ({ newStore }) => {
  const path = 'out';
  async function schemasIn(store: ReturnType<typeof newStore>) {
    const schemaOf = async (path: string) =>
      (await readAll(new ParquetFileReader({ path, store, dataframeType: arrow }))).schema;
    return new Set(
      (await Promise.all((await dataKeysIn(store)).map(schemaOf))).map(({ fields }) => fields.join(', ')),
    );
  }

  test.each([null, 1])('%s, then 2.5, is a double in every file', async (first) => {
    const store = newStore();
    await writeParquet({ path, store, chunkSize: 1 }, { x: first }, { x: 2.5 });
    expect(await schemasIn(store)).toEqual(new Set(['x: Float64']));
    expect(await readAll(new ParquetFileReader({ path, store }))).toEqual([{ x: first }, { x: 2.5 }]);
  });

  test('an append that widens rewrites the earlier files', async () => {
    const store = newStore();
    await writeParquet({ path, store }, { x: 1 });
    await writeParquet({ path, store, mode: 'append' }, { x: 2.5, y: 'new' });
    expect(await schemasIn(store)).toEqual(new Set(['x: Float64, y: Utf8']));
    expect(await readAll(new ParquetFileReader({ path, store }))).toEqual([
      { x: 1, y: null },
      { x: 2.5, y: 'new' },
    ]);
  });

  test("a second writer takes the folder's schema, or fails and points to `schema`", async () => {
    const store = newStore();
    await writeParquet({ path, store, chunkStart: 0 }, { x: 2.5, y: 1 });
    await writeParquet({ path, store, chunkStart: 1 }, { x: 1 });
    await expect(writeParquet({ path, store, chunkStart: 2 }, { y: 1.5 })).rejects.toThrow(
      /"y" is Float64 here and Int64 there.*`schema`/,
    );
    expect(await schemasIn(store)).toEqual(new Set(['x: Float64, y: Int64']));
  });

  test('writers that race with different schemas never both win', async () => {
    for (let round = 0; round < 4; round++) {
      const store = newStore();
      const writes = [1, 'a', true, 2.5].map((x, chunkStart) =>
        writeParquet({ path, store, chunkStart }, { x }),
      );
      const outcomes = await Promise.allSettled(writes);
      expect(outcomes.some(({ status }) => status === 'fulfilled')).toBe(true);
      for (const it of outcomes) if (it.status === 'rejected') expect(it.reason.code).toBe('SCHEMA_MISMATCH');
      expect((await schemasIn(store)).size).toBe(1);
    }
  });

  test('a single file appears whole or not at all', async () => {
    const store = newStore();
    const path = 'a/users.parquet';
    expect(await writeFile(parquet, { path, store }, users(3))).toMatchObject({ rowCount: 3 });
    await expect(writeFile(parquet, { path, store }, [...users(70_000), { id: 'x' }])).rejects.toThrow(
      'row 70001',
    );
    expect(await keysIn(store)).toEqual([path]);
    expect(await readAll(new ParquetFileReader({ path, store }))).toEqual(users(3));
  });
});

describe('schemas', () => {
  test('a key first seen on row 300,001 is kept', async () => {
    const rows = [...Array.from({ length: 300_000 }, (_, id) => ({ id })), { id: 0.5, late: 'here' }];
    const [folder, file, lines] = [newFolder(), `${newFolder()}/one.parquet`, `${newFolder()}/one.jsonl.gz`];
    await writeParquet({ path: folder }, rows);
    await writeFile(jsonl, { path: lines }, rows);
    await using json = new JsonFileReader({ path: lines, dataframeType: arrow });
    await writeFile(parquet, { path: file }, json.scan().batches());

    for (const reader of [
      json,
      ...[folder, file].map((path) => new ParquetFileReader({ path, dataframeType: arrow })),
    ]) {
      const table = await readAll(reader);
      expect([table.numRows, table.getChild('late')?.nullCount]).toEqual([300_001, 300_000]);
      expect([table.get(299_999)?.id, table.get(300_000)?.late]).toEqual([299_999, 'here']);
    }
  });

  test.each([[parquet, ParquetFileReader] as const, [jsonl, JsonFileReader] as const])(
    "other tools' files are unified, or refused by name",
    async (format, Reader) => {
      const path = newFolder();
      const put = (name: string, rows: object[]) =>
        writeFile(format, { path: join(path, name + format.extensions[0]) }, rows);
      await put('part-2', [{ x: null }]);
      await put('part-10', [{ x: 2.5, y: 'b' }]);
      const table = await readAll(new Reader({ path, dataframeType: arrow }));
      expect(table.toArray().map((row) => row.toJSON())).toEqual([
        { x: null, y: null },
        { x: 2.5, y: 'b' },
      ]);
      await put('part-11', [{ x: 'text' }]);
      await expect(readAll(new Reader({ path, dataframeType: arrow }))).rejects.toThrow(/part-11.*"x"/);
      expect(await readAll(new Reader({ path, columns: ['y'] }))).toEqual([
        { y: null },
        { y: 'b' },
        { y: null },
      ]);
    },
  );

  test('a clash between two writes names the column and the row', async () => {
    const late = [{ x: null }, { x: null }, { x: 'a' }];
    await expect(writeParquet({ path: newFolder() }, [{ x: 1 }], late)).rejects.toThrow(/row 4: Column "x"/);
  });

  test('a whole schema given to a reader decides the columns', async () => {
    const schema = new Schema([new Field('x', new Float64(), true)]);
    for (const { Reader, Writer } of formats) {
      const path = newFolder();
      await Writer.use({ path }, (writer) => writer.write({ x: 1, y: 2 }));
      expect(await readAll(new Reader({ path, schema }))).toEqual([{ x: 1 }]);
      await expect(readAll(new Reader({ path, schema, columns: ['y'] }))).rejects.toThrow('no column "y"');
    }
  });

  test('declared types replace inference, and outlast a write of no rows', async () => {
    const schema = { id: new Int32(), score: new Float64(), note: new Utf8() };
    for (const rows of [[{ id: 1, score: 2 }], []]) {
      const path = newFolder();
      await writeParquet({ path, schema }, rows);
      const table = await readAll(new ParquetFileReader({ path, dataframeType: arrow }));
      expect(table.schema.fields.join(', ')).toBe('id: Int32, score: Float64, note: Utf8');
    }
  });
});

describe.each(formats)('$format folders', ({ Reader, Writer, extension }) => {
  test('rows are taken as they were at the call', async () => {
    const path = newFolder();
    const row = { id: 0, tags: [{ n: 0 }] };
    await Writer.use({ path }, async (writer) => {
      for (const rows = [row]; row.id < 100; row.tags[0]!.n = ++row.id) await writer.write(rows);
    });
    expect(await readAll(new Reader({ path }))).toEqual(
      users(100).map(({ id }) => ({ id, tags: [{ n: id }] })),
    );
  });

  test("Spark's layout gives partition columns and only data files", async () => {
    const path = newFolder();
    const format = extension === '.json' ? jsonl : parquet;
    for (const name of [
      'year=2024/zip=007/part-0',
      'year=2025/zip=__HIVE_DEFAULT_PARTITION__/part-0',
      '_temporary/0/part-1',
    ])
      await writeFile(format, { path: join(path, name + extension) }, [{ id: 1 }]);
    for (const name of ['_SUCCESS', `year=2024/.part-0${extension}.crc`, `._fork${extension}`])
      writeFileSync(join(path, name), 'x');

    const rows = [
      { id: 1, year: 2024, zip: '007' },
      { id: 1, year: 2025, zip: null },
    ];
    expect(await readAll(new Reader({ path }))).toEqual(rows);
    expect(await readAll(new Reader({ path, columns: ['year'] }))).toEqual([{ year: 2024 }, { year: 2025 }]);
    expect(await readAll(new Reader({ path, filter: [['zip', 'is null']] }))).toEqual([rows[1]]);
    const table = await readAll(new Reader({ path, dataframeType: arrow, columns: ['zip'] }));
    expect([...table.getChild('zip')!]).toEqual(['007', null]);
  });

  test('many writes over many partitions keep each row, in order within its partition', async () => {
    const path = newFolder();
    const rows = Array.from({ length: 6000 }, (_, id) => ({ id, tags: [`t${id}`], day: id % 5 }));
    const writes = Array.from({ length: 20 }, (_, i) => rows.slice(300 * i, 300 * (i + 1)));
    await Writer.use({ path, partitionBy: ['day'] }, (writer) => writer.writeBatches(writes));
    expect(await readAll(new Reader({ path }))).toEqual(rows.toSorted((a, b) => a.day - b.day));
  });

  test('partition values keep their type and text', async () => {
    const path = newFolder();
    const keys = ['2024', '', 'a/b=c %20é', '..', '__HIVE_DEFAULT_PARTITION__', null];
    const rows = keys.map((_key, id) => ({ id, _key, even: id % 2 === 0 }));
    await Writer.use({ path, partitionBy: ['_key', 'even'] }, (writer) => writer.write(rows));
    const read = await readAll(new Reader({ path }));
    expect(read.sort((a, b) => Number(a.id) - Number(b.id))).toEqual(rows);
    expect(await readAll(new Reader({ path, filter: [['_key', '=', '2024']] }))).toEqual([rows[0]]);
  });

  test('mistakes are named', async () => {
    const path = newFolder();
    const write = (options: object, data: unknown) =>
      Writer.use({ path, ...options }, (it) => it.write(data as object));
    await expect(write({ chunkSize: 0 }, [])).rejects.toThrow('chunkSize');
    await expect(write({ compression: 'rar' }, [])).rejects.toThrow('compression');
    await expect(write({ typename: '../up' }, [])).rejects.toThrow('".."');
    await expect(write({}, 'text')).rejects.toMatchObject({ code: 'INVALID_DATA' });
    await expect(write({ partitionBy: ['yaer'] }, users(1))).rejects.toThrow('"yaer"');
    await expect(write({ partitionBy: ['id', 'name'] }, users(1))).rejects.toThrow('every column');
    await expect(write({ partitionBy: ['id'] }, users(10_001))).rejects.toMatchObject({
      code: 'TOO_MANY_PARTITIONS',
    });
    await expect(readAll(new Reader({ path }))).rejects.toMatchObject({ code: 'NOT_FOUND' });
    mkdirSync(path, { recursive: true });
    writeFileSync(join(path, 'data.csv'), 'a');
    await expect(readAll(new Reader({ path }))).rejects.toThrow('data.csv');

    await write({}, users(2));
    await expect(readAll(new Reader({ path, columns: ['nmae'] }))).rejects.toThrow('no column "nmae"');
    await expect(readAll(new Reader({ path, filter: [['nmae', '=', 'a']] }))).rejects.toThrow(
      'no column "nmae"',
    );
    await expect(readAll(new Reader({ path, filter: [['id', '=', '1']] }))).rejects.toMatchObject({
      code: 'INVALID_FILTER',
    });
    expect(() => new Reader({ path, filter: [['id', '==', 1]] as never })).toThrow('filter');
  });
});

test('timestamps keep their nanoseconds when written a row at a time', async () => {
  const path = newFolder();
  const rows = users(100).map(({ id }) => ({ at: new PreciseDate(id, 7), bytes: Uint8Array.of(id) }));
  await writeParquet({ path }, ...rows);
  const read = await readAll(new ParquetFileReader<(typeof rows)[0]>({ path }));
  expect(read.map(({ at, bytes }) => [at.toISOString(), bytes[0]])).toEqual(
    rows.map(({ at }, id) => [at.toISOString(), id]),
  );
});

test.skipIf(!python)('pyarrow and DuckDB read our folders, beside an unfinished write', async () => {
  const path = newFolder();
  await writeParquet(
    { path, chunkSize: 1, partitionBy: ['city'] },
    { x: 1, city: 'São Paulo' },
    { x: 2.5, city: 'a/b' },
  );
  const unfinished = new ParquetFileWriter({ path, chunkSize: 1, mode: 'append' });
  await unfinished.write(users(5));
  await vi.waitUntil(() => readdirSync(path).includes('_attempts'), 30_000);
  const script = `
import sys, json, duckdb, pyarrow.parquet as pq
arrow = [[row["x"], row["city"]] for row in pq.read_table(sys.argv[1]).sort_by("x").to_pylist()]
duck = duckdb.execute("select x, city from read_parquet(?) order by x", [sys.argv[1] + "/**/*.parquet"]).fetchall()
print(json.dumps([arrow, duck]))`;
  const expected = [
    [1, 'São Paulo'],
    [2.5, 'a/b'],
  ];
  expect(JSON.parse(String(execFileSync(python!, ['-c', script, path])))).toEqual([expected, expected]);
  await unfinished.abort();
});
