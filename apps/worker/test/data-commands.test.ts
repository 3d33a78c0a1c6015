import { startMinio } from '@quarrykit/test-servers';
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { afterAll, describe, expect, test } from 'vitest';
import { quarrykit, scratch } from './quarrykit.js';

const minio = await startMinio();
afterAll(() => minio?.stop());

const lines =
  '{"n":9007199254740993,"u":18000000000000000001,"a":[{"n":-9007199254740993}],"s":"é"}\n{"n":1,"u":2,"a":[],"s":null}\n';

/** A folder with these files, in which to run the command. */
function folderWith(files, env = {}) {
  const cwd = scratch();
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(cwd, name)), { recursive: true });
    writeFileSync(join(cwd, name), content);
  }
  return {
    run: (...args) => quarrykit(args, { cwd, env }),
    read: (name) => readFileSync(join(cwd, name)),
    names: () => readdirSync(cwd).sort(),
  };
}

describe('convert', () => {
  test('keeps every digit from JSON Lines to Parquet and back, and leaves nothing else behind', async () => {
    const { run, read, names } = folderWith({ 'in.jsonl': lines });
    expect(await run('convert', 'in.jsonl', 'out.PARQUET')).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(/^Wrote 2 rows to out.PARQUET/),
    });
    await run('convert', 'out.PARQUET', 'back.jsonl.gz');
    expect(String(gunzipSync(read('back.jsonl.gz')))).toBe(lines);
    expect(names()).toEqual(['back.jsonl.gz', 'in.jsonl', 'out.PARQUET']);
  });

  test('joins a folder into one file, with chosen columns', async () => {
    const { run, read } = folderWith({
      'in/y=1/a.json': '{"a":1,"b":2}',
      'in/y=2/a.json': '{"a":3}',
      'in/_SUCCESS': '',
    });
    const { stdout } = await run('convert', 'in', 'out', '--to', 'jsonl', '--columns', 'y,a', '--json');
    expect(String(read('out'))).toBe('{"y":1,"a":1}\n{"y":2,"a":3}\n');
    expect(JSON.parse(stdout)).toEqual({ output: 'out', format: 'jsonl', rows: 2, bytes: 28 });
  });

  test('passes mixed types between JSON files, but keeps the old output when Parquet refuses them', async () => {
    const { run, read, names } = folderWith({ 'in.json': '[{"x":1},\n{"x":"a"}]', 'out.parquet': 'old' });
    await run('convert', 'in.json', 'out.jsonl');
    expect(String(read('out.jsonl'))).toBe('{"x":1}\n{"x":"a"}\n');
    expect(await run('convert', 'in.json', 'out.parquet')).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/in\.json/),
    });
    expect([String(read('out.parquet')), names()]).toEqual(['old', ['in.json', 'out.jsonl', 'out.parquet']]);
  });

  test('converts an empty file', async () => {
    const { run, read } = folderWith({ 'in.jsonl': '' });
    await run('convert', 'in.jsonl', 'out.parquet');
    expect((await run('convert', 'out.parquet', 'back.jsonl')).code).toBe(0);
    expect(read('back.jsonl')).toHaveLength(0);
  });

  test.each([
    [['a/1.json', 'out.xyz'], /out\.xyz.*--to.*parquet, jsonl/],
    [['a', 'out.jsonl'], /both .* files.*--from/],
    [['absent', 'out.jsonl'], /no files at .*absent/],
    [['a/2.parquet', 'out.jsonl'], /2\.parquet as Parquet/],
    [['a/1.json', 'out.parquet', '--compression', 'zip'], /compression.*snappy, zstd/],
  ])('explains what is wrong with %j', async (args, message) => {
    const { run } = folderWith({ 'a/1.json': lines, 'a/2.parquet': 'not Parquet' });
    expect(await run('convert', ...args)).toEqual({
      code: 1,
      stdout: '',
      stderr: expect.stringMatching(message),
    });
  });
});

describe('inspect', () => {
  test('shows the columns, the files and the first rows, with control characters spelled out', async () => {
    const { run } = folderWith({
      'in/1.json': '{"id":1,"a\\u001bb":"x"}\n',
      'in/2.json': '{"id":2.5}\n{"id":3}\n',
    });
    expect((await run('inspect', 'in', '--rows', '2')).stdout.split('\n')).toEqual([
      'in: jsonl, 3 rows in 2 files, 44 B',
      '',
      'Columns',
      '  id      Float64',
      '  a\\x1bb  Utf8',
      '',
      'Files',
      '  1.json  24 B',
      '  2.json  20 B',
      '',
      'First rows',
      '  {"id":1,"a\\u001bb":"x"}',
      '  {"id":2.5}',
      '',
    ]);
  });

  test('still counts and shows rows that have no common schema', async () => {
    const { stdout } = await folderWith({ 'in.jsonl': '{"x":1}\n{"x":"a"}' }).run(
      'inspect',
      'in.jsonl',
      '--json',
    );
    expect(JSON.parse(stdout)).toMatchObject({
      rows: 2,
      warnings: [expect.stringMatching(/no common schema/)],
      firstRows: [{ x: 1 }, { x: 'a' }],
    });
  });
});

test.skipIf(!minio)('both commands take s3:// URIs', async () => {
  const folder = `${await minio.createBucket()}/a b+c`;
  const { run, read } = folderWith({ 'in.jsonl': lines }, minio.env);
  await run('convert', 'in.jsonl', `${folder}/rows.parquet`, '--compression', 'zstd');
  const { stdout } = await run('inspect', folder, '--json');
  expect(JSON.parse(stdout)).toMatchObject({ format: 'parquet', rows: 2, files: [{ name: 'rows.parquet' }] });
  expect(stdout).toContain('"n":9007199254740993');
  await run('convert', `${folder}/rows.parquet`, 'back.jsonl');
  expect(String(read('back.jsonl'))).toBe(lines);
});
