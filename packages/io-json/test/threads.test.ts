import { readFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { repaysWorkers } from '@quarrykit/io-core';
import { Decimal } from 'apache-arrow';
import { beforeAll, describe, expect, test } from 'vitest';
import { read, readTable, readThroughArrow, saved } from './files.js';

const ROWS = 3000;
const padding = 'é'.repeat(500);
const lineOf = (id) => `{"id":${id},"x":${id},"tags":[{"k":"${padding}"}],"o":{},"none":null}`;

/** Three blocks of lines, some of them replaced. */
const linesWith = (changes = {}) => Array.from({ length: ROWS }, (_, id) => changes[id] ?? lineOf(id));

describe('a file that is decoded on threads', () => {
  beforeAll(() => void repaysWorkers(600_000));

  test.each([
    ['as Windows saves it', (lines) => `\uFEFF${lines.join('\r\n\r\n')}`],
    ['gzipped', (lines) => gzipSync(lines.join('\n'), { level: 0 })],
    ['that is an array', (lines) => `[${lines.join(',\n')}]`],
  ])('gives every row in order: %s', async (_, save) => {
    const lines = linesWith({ 2500: lineOf(2500).replace('2500', '9007199254740993') });
    const path = saved(save(lines));
    expect(await readThroughArrow(path)).toEqual(await read(path));
  });

  test('widens types and keeps late keys', async () => {
    const table = await readTable(saved(linesWith({ 2500: '{"x":2.5,"late":"a"}' }).join('\n')));
    const [x, late] = [table.getChild('x'), table.getChild('late')];
    expect([x.get(7), x.get(2500), late.get(2500), late.nullCount]).toEqual([7, 2.5, 'a', ROWS - 1]);
  });

  test('takes "NaN" among numbers for a number, and repeats no row', async () => {
    const rows = await readThroughArrow(saved(linesWith({ 2500: '{"id":2500,"x":"NaN"}' }).join('\n\n')));
    expect(rows.map(({ id }) => id)).toEqual([...new Array(ROWS).keys()]);
    expect(rows[2500].x).toBeNaN();
  });

  test('takes columns and declared types', async () => {
    const path = saved(linesWith({ 2500: '{"x":12345678901234567.89}' }).join('\n'));
    const rows = await readThroughArrow(path, { columns: ['x'], schema: { x: new Decimal(2, 20) } });
    expect([rows[1], rows[2500]]).toEqual([{ x: '1.00' }, { x: '12345678901234567.89' }]);
  });

  test.each(['{"x":', '{"x":"a"}', '{"none":1,"o":[]}'])('names the line of %s', async (line) => {
    await expect(readTable(saved(linesWith({ 2500: line }).join('\n\n')))).rejects.toThrow('line 5001 of');
  });
});

describe('a file of wide lines', () => {
  beforeAll(() => void repaysWorkers(600_000));

  const members = (id) => Array.from({ length: 150 }, (_, c) => `"c${c}":${c % 2 ? `"é${id}"` : id + c}`);
  const fileWith = (last) =>
    saved([...Array.from({ length: 2000 }, (_, id) => `{${members(id)}}`), `{${last}}`].join('\n'));

  test.each([
    ['the same keys', members(1)],
    ['its keys in another order', members(1).reverse()],
  ])('gives every row where the last has %s', async (_, last) => {
    const path = fileWith(last);
    const rows = readFileSync(path, 'utf8')
      .split('\n')
      .map((line) => JSON.parse(line));
    expect(await read(path)).toEqual(rows);
    expect(await readThroughArrow(path)).toEqual(rows);
  });

  test.each([read, readTable])('names the line of a value that is not JSON', async (readAll) => {
    await expect(readAll(fileWith(members(1).with(9, '"c9":oops')))).rejects.toThrow('line 2001 of');
  });
});
