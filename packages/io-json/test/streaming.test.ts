import { gzipSync } from 'node:zlib';
import { expect, test, vi } from 'vitest';
import { jsonl } from '../src/index.js';
import { decodeInChunks } from './files.js';

/** A file that never ends, and counts its open streams. */
function endless(first: Buffer, rest: Buffer) {
  const source = {
    name: 'endless',
    size: Number.MAX_SAFE_INTEGER,
    open: 0,
    read: async ({ start, end }) => first.subarray(start, end),
    async *stream() {
      source.open++;
      try {
        for (yield first; ;) yield rest;
      } finally {
        source.open--;
      }
    },
  };
  return source;
}

const lines = Buffer.from('{"x":1}\n{"x":"NaN"}\n'.repeat(100));

test.each([
  ['lines', lines, lines],
  ['an array', Buffer.from('[{"x":1},'), Buffer.from('{"x":"NaN"},')],
  ['gzip', gzipSync(lines), gzipSync(lines)],
])(
  'the first rows of %s come before the rest is read, and stopping closes the file',
  async (_, first, rest) => {
    const source = endless(first, rest);
    const batches = jsonl.decodeRows(source, { batchSize: 2 });
    expect((await batches.next()).value).toStrictEqual([{ x: 1 }, { x: NaN }]);
    await batches.return(undefined);
    await vi.waitFor(() => expect(source.open).toBe(0));
  },
);

test('a signal stops a read that yields no rows', async () => {
  const source = endless(Buffer.from('{}\n'), Buffer.from('\n'.repeat(1000)));
  const batches = jsonl.decode(source, { batchSize: 2, signal: AbortSignal.timeout(10) });
  await expect(batches.next()).rejects.toMatchObject({ name: 'TimeoutError' });
});

test('a line with no end is refused at the limit', async () => {
  const batches = jsonl.decodeRows(endless(Buffer.from('{}\n{"a":"'), Buffer.alloc(2 ** 20, 'x')), {
    batchSize: 2,
  });
  await expect(batches.next()).rejects.toThrow('line 2 of endless: its record is over 256 MiB');
});

test('a failure of the store is passed on, also through gzip', async () => {
  const source = endless(gzipSync(lines), lines);
  const failure = new Error('connection reset');
  source.stream = async function* () {
    yield gzipSync(lines).subarray(0, 20);
    throw failure;
  };
  await expect(jsonl.decodeRows(source, { batchSize: 2 }).next()).rejects.toBe(failure);
});

test('a string of millions of escapes does not hinder the numbers beside it', async () => {
  const text = '"'.repeat(12_000_000);
  const [row] = await decodeInChunks(`{"s":${JSON.stringify(text)},"x":NaN,"n":9007199254740993}`, 2 ** 20);
  expect([row.s === text, row.x, row.n]).toStrictEqual([true, NaN, 9007199254740993n]);
});
