import { listObjects, memoryStore } from '@quarrykit/objectstore';
import { RecordBatchReader, RecordBatchStreamWriter, tableFromArrays } from 'apache-arrow';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import {
  columnValues,
  type DataframeType,
  FileReader,
  FileWriter,
  type Format,
  type ReaderOptions,
  type WriterOptions,
} from '../src/index.js';

/** The least that a format can be: no `describe`, and no shortcuts. */
const format: Format = {
  name: 'arrow',
  extensions: ['.arrows'],
  compressions: ['none'],
  async *decode(source) {
    yield* await RecordBatchReader.from(source.stream());
  },
  async *encode(batches) {
    yield* await RecordBatchStreamWriter.writeAll(batches);
  },
};

async function write(options: WriterOptions, ...writes: object[]) {
  const writer = new FileWriter(format, options);
  await writer.writeBatches(writes);
  return writer.close();
}

async function read<Frame>(options: ReaderOptions<Frame>) {
  await using reader = new FileReader(format, options);
  return await reader.read();
}

test('a format of two methods gets chunking, widening and filters', async () => {
  const options = { path: 'out', store: memoryStore(), chunkSize: 2 };
  expect(await write(options, [{ x: 1 }, { x: 2 }], { x: 2.5, y: 'a' })).toMatchObject({ chunkCount: 2 });
  expect(await read({ ...options, filter: [['x', '>', 1]] })).toEqual([
    { x: 2, y: null },
    { x: 2.5, y: 'a' },
  ]);
});

test("a backend's frames go in and come out", async () => {
  const sets: DataframeType<Set<unknown>> = {
    name: 'sets',
    is: (value): value is Set<unknown> => value instanceof Set,
    async from(scan) {
      const values = new Set();
      for await (const batch of scan.batches())
        for (const value of columnValues(batch, 'member')) values.add(value);
      return values;
    },
    toBatches: (set) => tableFromArrays({ member: [...set] }).batches,
  };
  const options = { path: 'out', store: memoryStore(), dataframeType: sets };
  await write(options, new Set([1.5, 2.5]));
  expect(await read(options)).toEqual(new Set([1.5, 2.5]));
  await expect(write({ path: 'out', store: memoryStore() }, new Set([1.5]))).rejects.toThrow('dataframeType');
});

test('any text can name a partition, and stays inside the folder', () => {
  const text = fc.oneof(
    fc.string({ unit: 'binary', maxLength: 8 }),
    fc.string({ unit: fc.constantFrom(...'./\\_=%20') }),
  );
  return fc.assert(
    fc.asyncProperty(text.filter(Boolean), fc.option(text), async (column, value) => {
      const options = { path: 'out', store: memoryStore() };
      const row = { 'the id': 1, [column]: value };
      await write({ ...options, partitionBy: [column] }, row);
      expect(await read(options)).toEqual([row]);
      for (const { key } of await listObjects(options.store, '')) expect(key).toMatch(/^out\/[^/]+\/[^/]+$/);
    }),
    { seed: 3, numRuns: 100 },
  );
});

test('a manifest of a later version is refused', async () => {
  const options = { path: 'out', store: memoryStore() };
  await write(options, { x: 1 });
  await options.store.put('out/_slots/_arrow-part-0.manifest', '{"version":2}');
  await expect(read(options)).rejects.toMatchObject({ code: 'UNKNOWN_VERSION' });
  await expect(write({ ...options, mode: 'append' }, { x: 2 })).rejects.toMatchObject({
    code: 'UNKNOWN_VERSION',
  });
});
