import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { decodeInChunks, read, readTable, readThroughArrow, saved } from './files.js';

const rows = [
  { id: 1, text: 'né à Zürich \u2028 😀', nested: { list: [{ k: '}' }] } },
  { id: 2, text: 'a "quote", a \\ and {[', nested: null },
  { id: 3, text: 'ends in \\', nested: { list: [] } },
];
const lines = rows.map((row) => JSON.stringify(row));
const clean = `${lines.join('\n')}\n`;

const layouts = {
  'clean lines': clean,
  'a byte-order mark and CRLF': `\uFEFF${lines.join('\r\n')}\r\n`,
  'a byte-order mark on every line, as in joined files': lines.map((line) => `\uFEFF${line}\n`).join(''),
  'lone carriage returns': lines.join('\r'),
  'blank and indented lines': `\n \n  ${lines.join(' \t\n\n\r\n')}\n\n`,
  'no final newline': lines.join('\n'),
  'an array on one line': JSON.stringify(rows),
  'an array on many lines': `\uFEFF${JSON.stringify(rows, null, 2).replaceAll('\n', '\r\n')}`,
  'an array with an object on each line': `[\n${lines.join(',\n')}\n]\n`,
  'indented objects, as jq prints them': rows.map((row) => JSON.stringify(row, null, 2)).join('\n'),
  gzip: gzipSync(clean),
  'joined gzip files': Buffer.concat(lines.map((line) => gzipSync(`${line}\n`))),
  'a gzipped array': gzipSync(JSON.stringify(rows)),
};

describe.each(Object.entries(layouts))('a file with %s', (_, content) => {
  test('gives the same rows, also through Arrow', async () => {
    expect(await read(saved(content))).toStrictEqual(rows);
    expect(await readThroughArrow(saved(content))).toStrictEqual(rows);
  });

  test('gives them wherever its read buffers end', async () => {
    for (const size of [1, 2, 3, 7, 80, 81, 82, 83])
      expect(await decodeInChunks(content, size)).toStrictEqual(rows);
  });
});

test.each(['a.json', 'a.ndjson', 'a.jsonl.gz', 'a.json.gz'])(
  'a folder that holds %s is read',
  async (name) => {
    const path = saved(name.endsWith('.gz') ? gzipSync(clean) : clean, name);
    expect(await read(path.slice(0, -name.length - 1))).toStrictEqual(rows);
  },
);

test.each(['', '\uFEFF', '\r\n \n', '[]', '[\n]\n', gzipSync('')])('%j has no rows', async (content) => {
  expect(await read(saved(content))).toStrictEqual([]);
  expect((await readTable(saved(content))).numRows).toBe(0);
});

test('lines and arrays many read buffers long are whole', async () => {
  const long = [{ text: 'short' }, { text: 'é"\\😀'.repeat(200_000) }, { text: 'short' }];
  expect(await read(saved(long.map((row) => JSON.stringify(row)).join('\n')))).toStrictEqual(long);
  expect(await read(saved(JSON.stringify(long)))).toStrictEqual(long);
});

describe('a file that cannot be read names its physical line', () => {
  const good = '{"a":1}\r\n\r\n';
  test.each([
    ['a cut line', `${good}{"a":2\n{"a":3}\n`, 3, /not valid JSON/],
    ['a cut last line', `${good}{"a":"x`, 3, /not valid JSON/],
    ['a cut first line', `{"a":\n${good}`, 1, /never closed/],
    ['a fault far down', `${good.repeat(50_000)}{a:1}\n`, 100_001, /not valid JSON/],
    ['a fault after a bare NaN', `${good}{"a":NaN}\n{"a":NaN,}\n`, 4, /not valid JSON/],
    ['a bare word as a key', `${good}{NaN:1}\n`, 3, /not valid JSON/],
    [
      'a long number with a leading zero',
      `${good}{"a":NaN,"b":012345678901234567890}\n`,
      3,
      /not valid JSON/,
    ],
    ["Python's repr", `${good}{'a': None}\n`, 3, /not valid JSON/],
    ['two rows on a line', `${good}{"a":1},{"a":2}\n`, 3, /not valid JSON/],
    ['a row that is not an object', `${good}[1,2]\n`, 3, /must be a JSON object/],
    ['a null row', `${good}null\n`, 3, /must be a JSON object/],
    ['a title', `Export of Monday\n${good}`, 1, /found "Export of Monday"/],
    ['an array of numbers', '[\n1]', 2, /must be a JSON object/],
    ['an array with no comma', '[{"a":1}\n{"a":2}]', 2, /expected , or ]/],
    ['an array with a last comma', '[{"a":1},\n]', 2, /expected {/],
    ['a cut array', '[{"a":1},\n{"a":2}\n', 3, /cut short/],
    ['a fault inside an indented object', '[\n {\n  "a": 1\n  "b": 2\n }\n]', 4, /not valid JSON/],
    ['a line break in a string', '[{"a":"x\ny"}]', 1, /string is not closed/],
    ['Windows-1252', Buffer.from(`${good}{"a":"café"}\n`, 'latin1'), 3, /Save the file as UTF-8/],
    ['UTF-16', Buffer.from(`\uFEFF${good}`, 'utf16le'), 1, /Save the file as UTF-8/],
    ['UTF-16 with no mark', Buffer.from(good, 'utf16le'), 1, /Save the file as UTF-8/],
  ])('%s', async (_, content, line, reason) => {
    const path = saved(content);
    const error = await read(path).catch((thrown) => thrown);
    expect(error.code).toBe('INVALID_JSON');
    expect(error.message).toContain(`line ${line} of ${path}:`);
    expect(error.message).toMatch(reason);
  });
});

test('a cut gzip file is an error, not fewer rows', async () => {
  const path = saved(gzipSync(clean).subarray(0, -5), 'cut.jsonl.gz');
  await expect(read(path)).rejects.toThrow(/cut\.jsonl\.gz: its gzip data is damaged or cut short/);
});

test('nesting is read up to its limit, and refused past it', async () => {
  const nested = (depth) => saved(`{"a":${'['.repeat(depth - 1)}9007199254740993${']'.repeat(depth - 1)}}\n`);
  expect((await read(nested(500)))[0].a.flat(Infinity)).toStrictEqual([9007199254740993n]);
  await expect(read(nested(200_000))).rejects.toMatchObject({
    code: 'LIMIT_EXCEEDED',
    message: expect.stringContaining('line 1 of'),
  });
  await expect(readTable(nested(100))).rejects.toThrow(/line 1 of .* nested over 64 deep/);
});
