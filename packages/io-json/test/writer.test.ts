import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { gunzipSync } from 'node:zlib';
import { batchFromRows } from '@quarrykit/io-core';
import { localStore, memoryStore, withPrefix } from '@quarrykit/objectstore';
import { describe, expect, test } from 'vitest';
import { JsonFileReader, JsonFileWriter, jsonl } from '../src/index.js';
import { newFolder, read, textsIn, written } from './files.js';

const rows = Array.from({ length: 25 }, (_, id) => ({ id, name: `né ${id}` }));
const text = rows.map((row) => `${JSON.stringify(row)}\n`).join('');

test.each([
  ['rows', (writer) => writer.write(rows)],
  ['a batch', (writer) => writer.write(batchFromRows(rows))],
  ['lines', (writer) => writer.writeLines(Buffer.from(text))],
])('one write of %s is cut into files of chunkSize rows', async (_, fill) => {
  const path = newFolder();
  const statistics = await JsonFileWriter.use({ path, chunkSize: 10 }, fill);
  const texts = await textsIn(path);
  expect(texts.map((file) => file.split('\n').length - 1)).toStrictEqual([10, 10, 5]);
  expect(texts.join('')).toBe(text);
  expect(statistics.totalRecordCount).toBe(25);
});

test('gzip files are named for it, and read back', async () => {
  const path = await written(rows, { compression: 'gzip' });
  expect(gunzipSync(readFileSync(join(path, 'chunk-0-part0.json.gz'))).toString()).toBe(text);
  expect(await read(path)).toStrictEqual(rows);
});

test('an object is asked for its toJSON, and an undefined key is left out', async () => {
  const money = { toJSON: () => '1.50' };
  const row = {
    gone: undefined,
    money,
    url: new URL('s3://lake/a'),
    list: [undefined],
    vector: new Float32Array([1.5]),
  };
  expect(await textsIn(await written(row))).toStrictEqual([
    '{"money":"1.50","url":"s3://lake/a","list":[null],"vector":[1.5]}\n',
  ]);
});

describe('nothing is published after', () => {
  const loop = {};
  loop.self = loop;
  const write = (value) => (writer) => writer.write([{ a: 1 }, { a: { b: value } }]);
  test.each([
    ['a Set', write(new Set([1])), /Column "a.b", row 2: Set/],
    ['a function', write(() => 1), /Column "a.b", row 2/],
    ['an invalid Date', write(new Date(NaN)), /Column "a.b", row 2: Invalid Date/],
    ['an object that contains itself', write(loop), /contain themselves/],
    ['a row that is not an object', (writer) => writer.write([{}, 5]), /row 2: a row must be a plain object/],
    ['a line with no end', (writer) => writer.writeLines(Buffer.from('{}\n{}')), /Line 2/],
    ['a blank line', (writer) => writer.writeLines(Buffer.from('{}\n\n{}\n')), /Line 2/],
  ])('%s', async (_, fill, message) => {
    const path = newFolder();
    await expect(JsonFileWriter.use({ path }, fill)).rejects.toThrow(message);
    expect(readdirSync(path).filter((name) => name.startsWith('chunk'))).toStrictEqual([]);
  });
});

test('the format gzips batches itself when asked', async () => {
  const batch = batchFromRows(rows);
  const bytes = await buffer(jsonl.encode([batch], { schema: batch.schema, compression: 'gzip' }));
  expect(gunzipSync(bytes).toString()).toBe(text);
});

test('a batch of many slices, or of no columns, is written whole', async () => {
  const many = Array.from({ length: 40_000 }, (_, id) => ({
    id,
    text: id % 3 ? 'x'.repeat(id % 200) : null,
    quoted: `"${id}`,
  }));
  const [file] = await textsIn(await written(batchFromRows(many)));
  expect(file === many.map((row) => `${JSON.stringify(row)}\n`).join('')).toBe(true);
  expect(await textsIn(await written(batchFromRows([{}, {}])))).toStrictEqual(['{}\n{}\n']);
});

describe('lines whose memory is used again once they are written', () => {
  /** Writes 40 blocks of 1,000 numbered lines, and gives how many buffers that took. */
  async function writeBlocks(options) {
    const spare: Buffer[] = [];
    let made = 0;
    await JsonFileWriter.use({ path: 'out', chunkSize: 10_500, ...options }, async (writer) => {
      for (let first = 0; first < 40_000; first += 1000) {
        const block = spare.pop() ?? (made++, Buffer.alloc(300_000, ' '));
        for (let line = 0; line < 1000; line++)
          block.write(`${`{"n":${first + line}}`.padEnd(299)}\n`, 300 * line);
        await writer.writeLines(block, () => spare.push(block));
      }
    });
    await using reader = new JsonFileReader({ store: options.store, path: 'out' });
    expect((await reader.read()).map(({ n }) => n)).toEqual([...Array(40_000).keys()]);
    return made;
  }

  test('reach a folder whole, in few buffers', async () => {
    expect(await writeBlocks({ store: localStore(newFolder()) })).toBeLessThan(20);
  });

  test('reach any other store whole, and are compressed whole', async () => {
    await writeBlocks({ store: memoryStore() });
    await writeBlocks({ store: localStore(newFolder()), compression: 'gzip' });
  });

  test('are not given back by an earlier call with the same bytes', async () => {
    const path = newFolder();
    const text = '{"n":1}\n'.repeat(10_000);
    const block = Buffer.from(text);
    await JsonFileWriter.use({ path }, async (writer) => {
      await writer.writeLines(block);
      await writer.writeLines(block, () => block.fill(' '));
    });
    expect((await textsIn(path)).join('') === text + text).toBe(true);
  });

  test('are left alone while a store of your own holds them', async () => {
    const inner = withPrefix(localStore(newFolder()), 'inner');
    const put = async (key, body, options) =>
      inner.put(
        key,
        body[Symbol.asyncIterator] ? Buffer.concat(await Readable.from(body).toArray()) : body,
        options,
      );
    expect(await writeBlocks({ store: { ...inner, put } })).toBe(40);
  });
});
