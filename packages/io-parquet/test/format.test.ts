import { batchFromRows, columnValues, rowsFromBatch } from '@quarrykit/io-core';
import { Field, Int32, LargeUtf8, RecordBatch, Schema, Utf8, vectorFromArray } from 'apache-arrow';
import fc from 'fast-check';
import { isUtf8 } from 'node:buffer';
import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { describe, expect, test } from 'vitest';
import { parseFooter } from '../src/footer.js';
import { parquet } from '../src/index.js';
import { decoded, encoded, rowsOf, sourceOf, withFooter } from './files.js';

const rowsTo = (length: number) =>
  Array.from({ length }, (_, id) => ({
    id,
    name: id % 3 ? `name ${id}` : null,
    even: id % 2 === 0,
    none: null,
  }));

describe('encoding', () => {
  test.each(parquet.compressions)('round-trips with %s', async (compression) => {
    const batch = batchFromRows(rowsTo(100));
    const file = await encoded([batch], batch.schema, compression);
    expect(await rowsOf(file)).toEqual(rowsTo(100));
    const codecs = { none: 0, snappy: 1, gzip: 2, brotli: 4, zstd: 6, lz4: 7 };
    expect(parseFooter(file).rowGroups[0].columns[0].metadata.codec).toBe(codecs[compression]);
  });

  test('gathers small batches into one row group', async () => {
    const batch = batchFromRows(rowsTo(900));
    const file = await encoded(Array.from({ length: 300 }, (_, i) => batch.slice(3 * i, 3 * i + 3)));
    expect(parseFooter(file).rowGroups).toHaveLength(1);
    expect(await rowsOf(file)).toEqual(rowsTo(900));
  });

  test('cuts a long batch into row groups', async () => {
    const file = await encoded([batchFromRows(rowsTo(300_000))]);
    expect(parseFooter(file).rowGroups.length).toBeGreaterThan(2);
    const rows = await rowsOf(file);
    expect(JSON.stringify(rows) === JSON.stringify(rowsTo(300_000))).toBe(true);
  });

  test('bounds a row group by bytes when rows are large', async () => {
    const text = 'x'.repeat(2 ** 20);
    const file = await encoded([batchFromRows(Array.from({ length: 40 }, (_, i) => ({ text: i + text })))]);
    expect(
      Math.max(...parseFooter(file).rowGroups.map(({ rowCount }) => Number(rowCount))),
    ).toBeLessThanOrEqual(11);
  });

  test('keeps the values of batches whose dictionaries differ', async () => {
    const first = new RecordBatch({ kind: vectorFromArray(new Array(2000).fill('a')).data[0] });
    const type = first.schema.fields[0].type;
    const second = new RecordBatch({ kind: vectorFromArray(new Array(2000).fill('b'), type).data[0] });
    const kinds = (await decoded(await encoded([first, second]))).flatMap((batch) =>
      columnValues(batch, 'kind'),
    );
    expect(kinds.join('')).toBe('a'.repeat(2000) + 'b'.repeat(2000));
  });

  test('writes no dictionary for a column whose values do not repeat', async () => {
    const file = await encoded([
      batchFromRows(Array.from({ length: 1000 }, (_, id) => ({ id, kind: id % 100 }))),
    ]);
    const { columns } = parseFooter(file).rowGroups[0];
    expect(columns.map(({ metadata }) => metadata.dictionaryPageOffset !== undefined)).toEqual([false, true]);
  });

  test('writes a file without rows, which keeps its schema', async () => {
    const file = await encoded([], new Schema([new Field('id', new Int32()), new Field('name', new Utf8())]));
    const { schema, rowCount } = await parquet.describe(sourceOf(file));
    expect([schema.names, rowCount, await rowsOf(file)]).toEqual([['id', 'name'], 0, []]);
  });

  test('round-trips any slices of random nested rows', async () => {
    const plain = fc.constantFrom<fc.Arbitrary<unknown>>(
      fc.constant(null),
      fc.boolean(),
      fc.integer(),
      fc.bigInt({ min: 2n ** 53n + 1n, max: 2n ** 63n - 1n }),
      fc.double().filter((value) => !Number.isInteger(value)),
      fc.string({ unit: 'grapheme' }),
      fc.uint8Array(),
      fc.date({ min: new Date('0001-01-01'), max: new Date('9999-12-31'), noInvalidDate: true }),
    );
    const structOf = (shape: fc.Arbitrary<fc.Arbitrary<unknown>>) =>
      fc
        .dictionary(fc.string({ maxLength: 3 }), shape, { minKeys: 1, maxKeys: 3 })
        .map((fields) => fc.record(fields, { noNullPrototype: true }));
    const shapeOf = (depth: number): fc.Arbitrary<fc.Arbitrary<unknown>> =>
      (depth === 0
        ? plain
        : fc.oneof(
            plain,
            structOf(shapeOf(depth - 1)),
            shapeOf(depth - 1).map((item) => fc.array(item, { maxLength: 3 })),
          )
      ).map((value) => fc.option(value));
    const tables = structOf(shapeOf(3)).chain((row) => fc.array(row, { minLength: 1, maxLength: 30 }));
    await fc.assert(
      fc.asyncProperty(tables, fc.nat(), fc.boolean(), async (rows, cut, both) => {
        const batch = batchFromRows(rows);
        const start = cut % rows.length;
        const slices = both ? [batch.slice(0, start), batch.slice(start)] : [batch.slice(start)];
        expect(await rowsOf(await encoded(slices))).toEqual(rows.slice(both ? 0 : start));
      }),
      { seed: 1, numRuns: 300 },
    );
  });
});

describe('decoding', () => {
  test('reads only the bytes of the columns asked for', async () => {
    const rows = Array.from({ length: 20_000 }, (_, id) => ({ id, 'a.b': id, blob: randomBytes(100) }));
    const source = sourceOf(await encoded([batchFromRows(rows)]));
    expect((await rowsOf(source, { columns: ['a.b', 'absent'] })).at(-1)).toEqual({ 'a.b': 19_999 });
    expect(source.bytesRead).toBeLessThan(source.size / 8);
  });

  test('gives any choice of columns, whether or not the source fills the room that it is offered', async () => {
    // Between chosen columns there are gaps that are read across, and gaps that are not.
    const sizes = { a: 1, b: 400, c: 2, d: 1, e: 400, f: 3 };
    const rowOf = (names, i) =>
      Object.fromEntries(names.map((name) => [name, `${name}${i}`.repeat(sizes[name])]));
    const rowsOf = (names) => Array.from({ length: 20 }, (_, i) => rowOf(names, i));
    const file = await encoded([batchFromRows(rowsOf(Object.keys(sizes)))], undefined, 'none');
    const filling = {
      ...sourceOf(file),
      async read({ start, end }, room = new Uint8Array(end - start)) {
        room.set(file.subarray(start, end));
        return room;
      },
    };
    const choice = fc.subarray(Object.keys(sizes), { minLength: 1 });
    const property = fc.asyncProperty(
      choice,
      fc.constantFrom(sourceOf(file), filling),
      async (columns, source) => {
        const batches = await decoded(source, { columns });
        expect(batches.flatMap((batch) => rowsFromBatch(batch))).toEqual(rowsOf(columns));
      },
    );
    await fc.assert(property, { seed: 2, numRuns: 40 });
  });

  test.each([new Utf8(), new LargeUtf8()])('takes %s only where each value is UTF-8', async (type) => {
    // Enough of these fill the dictionary, so that the rest are in plain pages.
    const unique = Array.from({ length: 1100 }, (_, i) => Buffer.from(String(i).padEnd(130)));
    const texts = fc.array(fc.option(fc.string({ unit: fc.constantFrom(...'aé€😀'), maxLength: 3 })));
    await fc.assert(
      fc.asyncProperty(texts, fc.nat(1), fc.nat(1), async (texts, moved, dropped) => {
        // Bytes of the last value go to the one before it, or are lost.
        const last = Buffer.from(texts.at(-1) ?? 'é');
        const values = [
          ...texts.map((text) => (text === null ? null : Buffer.from(text))),
          last.subarray(0, moved),
          last.subarray(moved + dropped),
        ];
        const plain = await encoded([batchFromRows([...unique, ...values].map((x) => ({ x })))]);
        const rows = rowsOf(
          withFooter(plain, ({ schema: [root, x] }) => ({ schema: [root, { ...x, convertedType: 0 }] })),
          { described: new Schema([new Field('x', type, true)]) },
        );
        if (values.some((bytes) => bytes && !isUtf8(bytes))) await expect(rows).rejects.toThrow('not UTF-8');
        else expect((await rows).slice(unique.length)).toEqual(values.map((x) => ({ x: x && x.toString() })));
      }),
      { seed: 1, numRuns: 40 },
    );
  });

  test('counts rows when the file has none of the columns', async () => {
    const batches = await decoded(await encoded([batchFromRows(rowsTo(5))]), { columns: ['absent'] });
    expect(batches.flatMap((batch) => rowsFromBatch(batch))).toEqual([{}, {}, {}, {}, {}]);
  });

  test('passes on a failure of the source as it is', async () => {
    const failure = Object.assign(new Error('connection reset'), { code: 'ECONNRESET' });
    const source = { ...sourceOf(new Uint8Array(100)), read: () => Promise.reject(failure) };
    await expect(rowsOf(source)).rejects.toBe(failure);
  });

  test('stops when aborted', async () => {
    const file = await encoded([batchFromRows(rowsTo(5))]);
    await expect(rowsOf(file, { signal: AbortSignal.abort(new Error('enough')) })).rejects.toThrow(
      /^enough$/,
    );
  });

  test('names a damaged file, and reads the next', async () => {
    const file = await encoded([batchFromRows(rowsTo(50))], undefined, 'none');
    const named = { code: 'INVALID_FILE', message: expect.stringContaining('sample.parquet') };
    for (const length of [0, 3, 11, file.length - 1]) {
      await expect(rowsOf(file.subarray(0, length))).rejects.toMatchObject(named);
    }
    await fc.assert(
      fc.asyncProperty(fc.nat(file.length - 1), fc.nat(255), async (position, byte) => {
        // Without checksums, a changed value cannot be noticed. Anything that is noticed must name the file.
        await decoded(Uint8Array.from(file).with(position, byte)).catch((error) =>
          expect(error).toMatchObject(named),
        );
        expect(await rowsOf(file)).toHaveLength(50);
      }),
      { seed: 1, numRuns: 150 },
    );
  });
});

test('worker threads do not keep the process alive, nor let it end before they answer', () => {
  const script = `
    import { batchFromRows } from '@quarrykit/io-core';
    import { parquet } from '@quarrykit/io-parquet';
    const batch = batchFromRows(Array.from({ length: 80000 }, (_, id) => ({ id, note: 'x'.repeat(100) })));
    process.once('worker', () => console.log('A thread started'));
    let last;
    for await (last of parquet.encode([batch], { schema: batch.schema, compression: 'snappy' }));
    console.log(String(last.subarray(-4)));
    setTimeout(() => console.log('still alive'), 3000).unref();`;
  const options = { cwd: import.meta.dirname, encoding: 'utf8' } as const;
  expect(execFileSync(process.execPath, ['--input-type=module', '-e', script], options)).toBe(
    'A thread started\nPAR1\n',
  );
});
