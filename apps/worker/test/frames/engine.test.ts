import { mkdirSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { duckdb, sql } from '@quarrykit/dataframe-duckdb';
import { polars } from '@quarrykit/dataframe-polars';
import {
  DataFrameDecoder,
  DataFrameEncoder,
  DataFrameTransformerEngine,
  DataframeType,
  writeFile,
} from '@quarrykit/io-core';
import { csv, CsvFileWriter } from '@quarrykit/io-csv';
import { jsonl, JsonFileWriter } from '@quarrykit/io-json';
import { parquet, ParquetFileReader, ParquetFileWriter } from '@quarrykit/io-parquet';
import { getJson, putJson } from '@quarrykit/objectstore';
import { describe, expect, test } from 'vitest';
import { collect, minioForFile, newFolder, readAll, users } from '../io/setting.js';

const minio = await minioForFile();
// A test's process is killed, and so never removes the files of frames that are still open.
mkdirSync((process.env.TMPDIR = newFolder()));
const { rows, arrow } = DataframeType;
const newEngine = (rawDataPrefix = newFolder()) =>
  new DataFrameTransformerEngine({ rawDataPrefix, storeOptions: minio?.options }).register(
    parquet,
    jsonl,
    csv,
  );
const engine = newEngine();

async function fileOf(format, data = users(3), name = `t${format.extensions[0]}`) {
  const path = join(newFolder(), name);
  await writeFile(format, { path }, data);
  return path;
}

describe('reading', () => {
  test('needs a type, and opening leaves the frame as it was', async () => {
    const frame = engine.dataFrame({ uri: '/no/such/folder' });
    frame.open(rows);
    await expect(frame.all()).rejects.toMatchObject({ code: 'NO_DATAFRAME_TYPE' });
    await expect(collect(frame.iter())).rejects.toThrow(/frame\.open/);
  });

  test.for([parquet, jsonl, csv])(
    'selects from $name, by extension, and from a wrapped value',
    async (format) => {
      const options = { columns: ['name'], filter: [['id', '>', 0]], chunkSize: 1 };
      for (const frame of [engine.dataFrame({ uri: await fileOf(format) }), engine.wrap(users(3))]) {
        expect(await collect(frame.open(rows, options).iter())).toEqual([
          [{ name: 'user 1' }],
          [{ name: 'user 2' }],
        ]);
        await expect(frame.open(rows, { columns: ['nmae'] }).all()).rejects.toThrow(/no column "nmae"/);
      }
    },
  );

  test.for([parquet, jsonl, csv])('holds $name to the declared columns', async (format) => {
    const uri = await fileOf(format);
    for (const frameWith of [
      (columns) => engine.dataFrame({ uri, columns }),
      (columns) => engine.wrap(users(3), { columns }),
    ]) {
      expect((await frameWith({ id: 'int8' }).open(arrow).all()).schema.fields.map(String)).toEqual([
        'id: Int8',
      ]);
      const missing = frameWith({ id: 'int64', age: 'int64' });
      await expect(missing.open(rows).all()).rejects.toThrow(/declared column "age"/);
      await expect(engine.toLiteral(missing)).rejects.toThrow(/declared column "age"/);
      await expect(frameWith({ name: 'int64' }).open(rows).all()).rejects.toThrow(/"name".*user 0/);
      await expect(engine.toLiteral(frameWith({ name: 'int64' }))).rejects.toThrow(/"name".*user 0/);
    }
  });

  test("takes a folder's format from its files, and never another than the one named", async () => {
    const path = newFolder();
    await CsvFileWriter.use({ path }, (writer) => writer.write(users(2)));
    expect(await engine.dataFrame({ uri: path }).open(rows).all()).toEqual(users(2));
    await expect(engine.dataFrame({ uri: path, format: 'orc' }).open(rows).all()).rejects.toThrow(
      /no decoder for rows on file in orc.*Registered: .*parquet/,
    );
    await JsonFileWriter.use({ path }, (writer) => writer.write(users(2)));
    await expect(engine.dataFrame({ uri: path }).open(rows).all()).rejects.toThrow(/both/);
  });
});

describe('literals', () => {
  test('of a table are small plain JSON', async () => {
    expect(await engine.toLiteral(users(3), { hash: 'h' })).toEqual({
      kind: 'quarrykit.dataframe',
      version: 1,
      uri: expect.stringMatching(/[0-9a-f]{32}$/),
      format: 'parquet',
      columns: [
        { name: 'id', type: 'int64' },
        { name: 'name', type: 'string' },
      ],
      rowCount: 3,
      hash: 'h',
    });
  });

  test.for(['parquet', 'jsonl', 'csv'])('of no rows at all read back from %s', async (format) => {
    const frame = engine.fromLiteral(await engine.toLiteral([], { format }));
    expect([await frame.open(rows).all(), (await frame.preview()).text]).toEqual([[], '0 rows']);
  });

  test('of a reference copy nothing, and hold its absolute path', async () => {
    const uri = await fileOf(parquet);
    const literal = await engine.toLiteral(engine.dataFrame({ uri: relative('.', uri) }));
    expect(literal).toMatchObject({ uri, format: 'parquet', rowCount: 3 });
    expect(await engine.toLiteral(engine.fromLiteral(literal))).toEqual(literal);
    await expect(engine.toLiteral(engine.dataFrame({ uri: `${uri}x` }))).rejects.toMatchObject({
      code: 'NOT_FOUND',
    });
  });

  test.runIf(minio)('of a local file or folder are uploaded when the raw data is remote', async () => {
    const remote = newEngine(minio.newUri());
    const file = await fileOf(csv);
    for (const uri of [file, join(file, '..')]) {
      const literal = await remote.toLiteral(remote.dataFrame({ uri }));
      expect(literal.uri).toMatch(/^s3:/);
      expect(await remote.fromLiteral(literal).open(rows).all()).toEqual(users(3));
    }
  });

  test('convert to another format, and keep a selection', async () => {
    const frame = engine.dataFrame({ uri: await fileOf(parquet) });
    const converted = await engine.toLiteral(frame, { format: 'csv' });
    expect(readdirSync(converted.uri)).toContain('chunk-0-part0.csv');
    const selected = await engine.toLiteral(frame.open(rows, { filter: [['id', '=', 1]] }));
    expect(await engine.fromLiteral(selected).open(rows).all()).toEqual(users(1, 1));
    const uri = join(newFolder(), 'one.jsonl');
    expect(await engine.toLiteral(engine.wrap(users(1), { uri }))).toMatchObject({ uri, format: 'jsonl' });
  });

  test('refuse a password, an unknown version, and rows that are not stored', async () => {
    for (const uri of ['warehouse://ann:hunter2@db/t', 'warehouse://db/t?user=ann&password=hunter2'])
      await expect(engine.toLiteral(engine.dataFrame({ uri }))).rejects.toThrow(/^(?!.*hunter2).*password/);
    expect(() => engine.fromLiteral({ kind: 'quarrykit.dataframe', version: 2, uri: 'a' })).toThrow(
      /upgrade/,
    );
    expect(() => JSON.stringify(engine.wrap([]))).toThrow(/toLiteral/);
  });
});

describe('handlers', () => {
  class Grid {
    constructor(cells) {
      this.cells = cells;
    }
  }
  class GridEncoder extends DataFrameEncoder {
    async encode({ cells }, { location }) {
      await putJson(location().store, location().key, cells);
      return { rowCount: cells.length };
    }
  }
  class GridDecoder extends DataFrameDecoder {
    async decode({ location }) {
      return new Grid(await getJson(location().store, location().key));
    }
  }
  const giving = (value, where) => ({ type: rows, ...where, decode: async () => [{ value }] });

  test.runIf(minio)('store a class of their own', async () => {
    const where = { protocol: 's3://', format: 'grid' };
    const own = newEngine(minio.newUri()).register(
      new GridEncoder(Grid, where),
      new GridDecoder(Grid, where),
    );
    const frame = own.fromLiteral(await own.toLiteral(new Grid([[1]])));
    expect([frame.format, await frame.open(Grid).all()]).toEqual(['grid', new Grid([[1]])]);
    await expect(frame.open(Grid, { columns: ['a'] }).all()).rejects.toThrow(/cannot be applied/);
    await expect(own.toLiteral(new Grid([]), { format: 'csv' })).rejects.toMatchObject({
      code: 'NO_HANDLER',
    });
  });

  test('are found exactly, then for any protocol, and serve every backend', async () => {
    const own = newEngine().register(
      giving('any', { format: 'x' }),
      giving('exact', { protocol: 'aa', format: 'x' }),
    );
    const read = (uri, type) => own.dataFrame({ uri, format: 'x' }).open(type).all();
    expect([await read('aa://t', rows), await read('bb://t', rows)]).toEqual([
      [{ value: 'exact' }],
      [{ value: 'any' }],
    ]);
    expect((await read('aa://t', polars)).toRecords()).toEqual([{ value: 'exact' }]);
  });

  test('are not registered twice unless overridden', async () => {
    const own = newEngine().register(giving(1, { format: 'x' }));
    for (const item of [giving(2, { format: 'x' }), giving(2, { format: 'csv' }), csv, arrow])
      expect(() => own.register(item)).toThrow(expect.objectContaining({ code: 'DUPLICATE_HANDLER' }));
    own.register(giving(2, { format: 'x' }), { override: true });
    expect(await own.dataFrame({ uri: 'aa://t', format: 'x' }).open(rows).all()).toEqual([{ value: 2 }]);
    expect(() => own.register({})).toThrow(/Only a format/);
  });

  test("may be a type's default", async () => {
    const encoder = (protocol) => ({
      type: rows,
      protocol,
      format: 'x',
      encode: async () => ({ uri: `${protocol}://t` }),
    });
    const own = newEngine().register(encoder('aa'), { defaultForType: true });
    expect(await own.toLiteral([])).toMatchObject({ uri: 'aa://t', format: 'x' });
    expect(() => own.register(encoder('bb'), { defaultStorageForType: true })).toThrow(/default protocol/);
    expect(() => own.register(encoder(undefined), { defaultForType: true })).toThrow(/no protocol/);
  });
});

describe('backends', () => {
  test.for([polars, duckdb])('$name is a dataframeType of readers and writers', async (dataframeType) => {
    const [first, second] = [join(newFolder(), 'a[1]*', 'k=1'), newFolder()];
    await ParquetFileWriter.use({ path: first, chunkSize: 2 }, (writer) => writer.write(users(5)));
    const frame = await readAll(new ParquetFileReader({ path: first, dataframeType }));
    await ParquetFileWriter.use({ path: second, dataframeType }, (writer) => writer.write(frame));
    expect(await readAll(new ParquetFileReader({ path: second }))).toEqual(users(5));
  });

  test('a writer does not take a frame for a row', async () => {
    for (const frame of [engine.wrap(users(1)), await engine.wrap(users(1)).open(polars).all()])
      await expect(fileOf(jsonl, frame)).rejects.toMatchObject({ code: 'INVALID_DATA' });
  });

  test.runIf(minio)('DuckDB joins frames on S3 and on disk, into a writer', async () => {
    const remote = newEngine(minio.newUri());
    const a = remote.fromLiteral(await remote.toLiteral(users(3)));
    const b = engine.dataFrame({ uri: await fileOf(csv) }).open(rows, { filter: [['id', '<', 2]] });
    const uri = await fileOf(jsonl, sql('select a.* from a join b using (id) order by id', { a, b }));
    expect(await engine.dataFrame({ uri }).open(rows).all()).toEqual(users(2));
  });

  test('DuckDB reads local Parquet in place, and only when asked', async () => {
    const uri = await fileOf(parquet);
    const frame = await engine.dataFrame({ uri }).open(duckdb).all();
    rmSync(uri);
    await expect(frame.toRows()).rejects.toThrow(/No files found/);
  });
});

test('a preview shows the first rows, and keeps text as text', async () => {
  const folder = newFolder();
  mkdirSync(folder);
  writeFileSync(join(folder, 't.csv'), 'id,<b>\n1,注文\n20,"<i>\x1b[2J"\n3,\n');
  const { text, html } = await engine.dataFrame({ uri: folder }).preview({ rows: 2 });
  expect(text).toBe(
    ['id  <b>', '──  ────────────', ' 1  注文', '20  <i>\\u001b[2J', 'First 2 rows'].join('\n'),
  );
  expect(html).toContain('<th>&#60;b&#62;</th>');
  expect(html).not.toMatch(/<[bi]>/);
});
