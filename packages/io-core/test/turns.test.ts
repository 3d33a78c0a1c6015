import { expect, test } from 'vitest';
import { rowsInTurns } from '../src/turns.js';

async function sizesOf(rows) {
  const slices = [];
  for await (const slice of rowsInTurns(rows)) slices.push(slice);
  expect(slices.flat().every((row, i) => row === rows[i])).toBe(true);
  return slices.map(({ length }) => length);
}

const rowsOf = (count, value) => Array.from({ length: count }, (_, id) => ({ id, value }));

test('small rows are taken 10,000 at a time', async () => {
  expect(await sizesOf(rowsOf(25_000, 'a'))).toEqual([10_000, 10_000, 5000]);
});

test.each([
  ['text', 'a'.repeat(100_000)],
  ['bytes', new Uint8Array(100_000)],
  ['nested lists', { vector: new Array(6000).fill(0.5) }],
])('rows with long %s are taken a few at a time, also after a small one', async (_, value) => {
  const sizes = await sizesOf([{}, ...rowsOf(999, value)]);
  expect(Math.max(...sizes)).toBeLessThan(100);
  expect(sizes.reduce((sum, size) => sum + size)).toBe(1000);
});
