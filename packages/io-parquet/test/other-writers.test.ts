import { columnValues, nanosecondsOf, type ColumnBounds } from '@quarrykit/io-core';
import { readFileSync, writeFileSync } from 'node:fs';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { divide, gather } from '../src/division.js';
import { readSchema } from '../src/file-schema.js';
import { parseFooter } from '../src/footer.js';
import { decoded, rewritten, withFooter, python, pythonPath, rowsOf, sourceOf, writtenBy } from './files.js';

describe.skipIf(!pythonPath)('files from other writers', () => {
  const everyType = `
    D = decimal.Decimal
    columns = {str(kind): pa.array([value, None], kind) for kind, value in [
      (pa.null(), None), (pa.bool_(), True), (pa.int8(), -128), (pa.uint16(), 65535), (pa.uint64(), 2**64 - 1),
      (pa.float16(), 1.5), (pa.float32(), 0.1), (pa.large_string(), 'é'), (pa.large_binary(), b'\\xff'),
      (pa.binary(3), b'abc'), (pa.decimal128(9, 2), D('-7.05')), (pa.decimal128(18, 0), D(10**17)),
      (pa.decimal128(30, 4), D('-0.0001')), (pa.decimal256(60, 1), D('-0.1')), (pa.decimal32(5, 1), D('-0.1')),
      (pa.date32(), 1), (pa.date64(), 86400000), (pa.time32('s'), 1), (pa.time64('ns'), 7), (pa.duration('us'), 5),
      (pa.timestamp('s'), 1), (pa.timestamp('s', 'Europe/Paris'), 1),
      (pa.timestamp('ns', 'Asia/Tokyo'), 7), (pa.uuid(), b'0123456789abcdef'),
      (pa.json_(), '{}'), (pa.dictionary(pa.int32(), pa.string()), 'a'), (pa.list_(pa.null()), [None]),
      (pa.large_list(pa.string()), ['a', None]),
      (pa.map_(pa.string(), pa.list_(pa.int8())), [('k', [1])]), (pa.struct({'a.b': pa.int8()}), {'a.b': 1})]}
    table = pa.table({**columns, 'pairs': pa.array([[1, 2], [3, None]], pa.list_(pa.int8(), 2))})`;

  test('text that is read as a dictionary does not clash with dictionaries that the file declares', () => {
    const file = writtenBy(`
    kinds = pa.array([b'a', b'b']).dictionary_encode()
    pq.write_table(pa.table({'text': ['x', 'y'], **{f'kind{i}': kinds for i in range(40)}}), path)`);
    return expect(rowsOf(file, { preferDictionaries: true })).resolves.toMatchObject([
      { text: 'x' },
      { text: 'y' },
    ]);
  });

  test.each(['string', 'large_string', 'string_view'])(
    'rows share the entries of a %s column',
    async (type) => {
      const file = writtenBy(`
    text = pa.${type}()
    pq.write_table(pa.table({'a': pa.array(['é', None, 'é'], text), 'b': pa.array([['x'], [], None], pa.list_(text))}), path)`);
      const [{ schema }] = await decoded(file, { preferDictionaries: true });
      const [plain] = await decoded(file);
      expect(String(schema.fields[0].type.dictionary)).toBe(String(plain.schema.fields[0].type));
      expect(await rowsOf(file, { preferDictionaries: true })).toEqual([
        { a: 'é', b: ['x'] },
        { a: null, b: [] },
        { a: 'é', b: null },
      ]);
    },
  );

  test.each(['', 'store_schema=False', 'store_decimal_as_integer=True, data_page_version="2.0"'])(
    'every type survives a rewrite: %s',
    async (options) => {
      const file = writtenBy(`${everyType}\n    pq.write_table(table, path, ${options})`);
      const copy = await rewritten(file);
      writeFileSync(`${copy}.original`, file);
      const differing = `
        a, b = pq.read_table(path + '.original'), pq.read_table(path)
        for name in a.column_names:
          if not a[name].equals(b[name]): print(name, a[name].type, b[name].type)`;
      expect(python(differing, copy)).toBe('');
    },
  );

  test('dictionaries of booleans, decimals and fixed bytes are read as their values', async () => {
    const file = writtenBy(`
      columns = {'b': pa.array([True]), 'd': pa.array([decimal.Decimal('1.5')]), 'f': pa.array([b'ab'], pa.binary(2))}
      pq.write_table(pa.table({name: column.dictionary_encode() for name, column in columns.items()}), path)`);
    expect(await rowsOf(file)).toEqual([{ b: true, d: '1.5', f: Uint8Array.of(97, 98) }]);
  });

  test('categories that differ between row groups survive, though together they outgrow their indices', async () => {
    const file = writtenBy(`
      parts = [pa.DictionaryArray.from_arrays(pa.array(range(100), pa.int8()), [f'{k}{i}' for i in range(100)]) for k in 'abc']
      pq.write_table(pa.table({'c': pa.chunked_array(parts)}), path, row_group_size=100)`);
    expect(await rowsOf(readFileSync(await rewritten(file)))).toEqual(await rowsOf(file));
  });

  test('small row groups are decoded together, and give the rows that each gives alone', async () => {
    const file = writtenBy(`
      rows = [{'id': i, 'name': None if i % 3 else f'é{i % 7}', 'tags': [i] * (i % 4)} for i in range(60)]
      pq.write_table(pa.Table.from_pylist(rows), path, row_group_size=7)`);
    const only = (kept) => {
      let next = 0;
      return { mayMatch: () => kept.includes(next++) };
    };
    const groups = [...new Array(9).keys()];
    const alone = await Promise.all(groups.map((group) => rowsOf(file, only([group]))));
    const agrees = async (kept, batchSize, preferDictionaries) => {
      const rows = await rowsOf(file, { ...only(kept), batchSize, preferDictionaries });
      expect(rows).toEqual(kept.flatMap((group) => alone[group]));
    };
    await fc.assert(
      fc.asyncProperty(fc.subarray(groups), fc.integer({ min: 1, max: 70 }), fc.boolean(), agrees),
      { seed: 3, numRuns: 40 },
    );
    expect((await decoded(file)).map(({ numRows }) => numRows)).toEqual([60]);
  });

  test('small row groups stay apart where their text may be far larger than it is stored', async () => {
    const file = writtenBy(
      `pq.write_table(pa.table({'text': pa.array(['x' * 2 ** 18]).dictionary_encode().take([0] * 3000)}), path, row_group_size=1000, store_schema=False)`,
    );
    const unsized = (chunk) => ({ ...chunk, metadata: { ...chunk.metadata, sizes: undefined } });
    const footer = parseFooter(file);
    const groups = footer.rowGroups.map((group) => ({ ...group, columns: group.columns.map(unsized) }));
    expect(gather(groups, readSchema(footer).columns)).toHaveLength(3);
  });

  test('lists are cut into more runs where their text may be far larger than it is stored', () => {
    const stepOf = (item) => {
      const rows = `select list_transform(range(80), j -> ${item}) from range(100000)`;
      const footer = parseFooter(writtenBy(`import duckdb; duckdb.sql("${rows}").write_parquet(path)`));
      return divide(footer.rowGroups, readSchema(footer).columns).step;
    };
    expect(stepOf('j % 2')).toBe(100_000);
    expect(stepOf('(j % 2)::text')).toBeLessThan(50_000);
  });

  test('two columns of one name are refused, and the others can still be read', async () => {
    const file = writtenBy(`pq.write_table(pa.table([[1], [2], [3]], names=['a', 'a', 'b']), path)`);
    await expect(rowsOf(file)).rejects.toThrow('two of its columns are named "a"');
    expect(await rowsOf(file, { columns: ['b'] })).toEqual([{ b: 3 }]);
  });

  test('view columns are read in their plain forms', async () => {
    const file = writtenBy(
      `pq.write_table(pa.table({'v': pa.array(['a', 'b' * 20], pa.string_view())}), path)`,
    );
    const [batch] = await decoded(file);
    expect([String(batch.schema.fields[0].type), columnValues(batch.slice(1), 'v')]).toEqual([
      'Utf8',
      ['b'.repeat(20)],
    ]);
  });

  test("DuckDB's UUID and JSON types survive, and an interval keeps its months", async () => {
    const file = writtenBy(
      `import duckdb; duckdb.sql("select uuid() u, '{}'::json j, interval 3 month i").write_parquet(path)`,
    );
    expect((await rowsOf(file))[0].i).toEqual(Uint8Array.of(3, ...new Uint8Array(11)));
    const types = `import duckdb; print(*duckdb.read_parquet(path).types[:2])`;
    expect(python(types, await rewritten(file))).toBe('UUID JSON\n');
  });

  test.each(['1.0', '2.0'])('one large row group of version %s pages is read in parts', async (version) => {
    const source = sourceOf(
      writtenBy(`
        ids = range(300_000)
        pq.write_table(pa.table({
          'id': ids,
          'text': [None if i % 7 == 0 else str(i).rjust(120) for i in ids],
          'list': [[i] * (i % 3) for i in ids],
          'struct': [{'kind': str(i % 5)} for i in ids],
        }), path, compression='none', data_page_version='${version}')`),
    );
    const rows = await rowsOf(source);
    const expected = (id: number) => ({
      id,
      text: id % 7 === 0 ? null : String(id).padStart(120),
      list: new Array(id % 3).fill(id),
      struct: { kind: String(id % 5) },
    });
    expect(rows).toHaveLength(300_000);
    expect(rows.find((row, id) => JSON.stringify(row) !== JSON.stringify(expected(id)))).toBeUndefined();
    expect(source.largestRead).toBeLessThan(source.size / 3);
    expect(source.bytesRead).toBeLessThan(source.size * 1.01);
  });

  test.each([10_000, 30_000])(
    'the columns of %i wide rows are decoded apart, and joined again',
    async (count) => {
      const file = writtenBy(`
      import numpy
      pq.write_table(pa.table({f'c{c}': numpy.arange(${count}) * 1000 + c for c in range(220)}), path)`);
      const batches = await decoded(file, { batchSize: 4000 });
      for (const c of [0, 110, 219]) {
        const values = batches.flatMap((batch) => columnValues(batch, `c${c}`));
        expect(values).toEqual(Array.from({ length: count }, (_, row) => row * 1000 + c));
      }
    },
  );

  test('chunk sizes that an early parquet-mr understated are corrected', async () => {
    const file = withFooter(
      writtenBy(`pq.write_table(pa.table({'a': ['x'], 'b': ['y']}), path)`),
      ({ rowGroups }) => ({
        createdBy: Buffer.from('parquet-mr'),
        rowGroups: rowGroups.map((group) => ({
          ...group,
          columns: group.columns.map(({ metadata, ...chunk }) => ({
            ...chunk,
            metadata: { ...metadata, compressedSize: metadata.compressedSize - 13n },
          })),
        })),
      }),
    );
    expect(await rowsOf(file)).toEqual([{ a: 'x', b: 'y' }]);
  });

  describe('INT96 timestamps', () => {
    const int96 = (array: string, metadata = 'None') =>
      writtenBy(`
        table = pa.table({'id': [1], 't': ${array}}, metadata=${metadata})
        with pq.ParquetWriter(path, table.schema, use_deprecated_int96_timestamps=True, store_schema=False) as writer:
          writer.write_table(table)
          writer.add_key_value_metadata(table.schema.metadata or {})`);

    test('keep their nanoseconds', async () => {
      const [{ t }] = await rowsOf(int96(`pa.array([-7], pa.timestamp('ns'))`));
      expect([t.getTime(), nanosecondsOf(t)]).toEqual([-1, 999_993]);
    });

    test.each(['None', `{'org.apache.spark.version': '3.5.0'}`])(
      'keep far years, also nested: %s',
      async (metadata) => {
        const file = int96('[[datetime.datetime(9999, 12, 31), None, datetime.datetime(1, 1, 1)]]', metadata);
        expect((await rowsOf(file))[0].t).toEqual([new Date('9999-12-31'), null, new Date('0001-01-01')]);
      },
    );
  });

  describe('statistics', () => {
    async function boundsIn(file: Uint8Array, names: string[]) {
      let bounds: Record<string, ColumnBounds | undefined> = {};
      await decoded(file, {
        mayMatch: (boundsOf) =>
          Boolean((bounds = Object.fromEntries(names.map((name) => [name, boundsOf(name)])))),
      });
      return bounds;
    }

    test('give bounds as the values appear in rows, and none that could mislead', async () => {
      const file = writtenBy(`
        nan, D = float('nan'), decimal.Decimal
        pq.write_table(pa.table({
          'unsigned': pa.array([1, 2**64 - 1], pa.uint64()), 'small': pa.array([-3, None], pa.int8()),
          'decimal': [D('-7.05'), D('300.00')], 'date': pa.array([0, 1], pa.date32()), 'flag': [False, True],
          'time': pa.array([0, 1000], pa.timestamp('us')), 'text': ['a', 'é'], 'emoji': ['\\uff5e', '😀'],
          'nan': [5.0, nan], 'none': pa.array([None, None], pa.int8()), 'list': [[1], [2]],
        }), path)`);
      const whole = { hasNulls: false, allNull: false };
      const expected = {
        unsigned: { ...whole, min: 1, max: 2n ** 64n - 1n },
        small: { hasNulls: true, allNull: false, min: -3, max: -3 },
        decimal: { ...whole, min: '-7.05', max: '300.00' },
        date: { ...whole, min: '1970-01-01', max: '1970-01-02' },
        flag: { ...whole, min: false, max: true },
        time: { ...whole, min: new Date(0), max: new Date(1) },
        text: { ...whole, min: 'a', max: 'é' },
        emoji: { ...whole, min: '\uff5e', max: '😀' },
        nan: { ...whole, min: 5, max: 5 },
        none: { hasNulls: true, allNull: true },
        list: undefined,
        absent: undefined,
      };
      expect(await boundsIn(file, Object.keys(expected))).toEqual(expected);
      const unordered = withFooter(file, () => ({ columnOrders: undefined }));
      expect(await boundsIn(unordered, ['unsigned'])).toEqual({ unsigned: whole });
    });
  });
});
