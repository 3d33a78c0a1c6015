import { batchFromRows } from '@quarrykit/io-core';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { runsOf } from '../src/raw/runs.js';
import { TextColumn } from '../src/raw/text-column.js';

// Joined, several of these spell the same bytes as others do.
const name = fc.constantFrom('', 'a', 'aa', 'aaa', 'ab', 'b', 'é', 'a longer name');
const stretches = fc.array(fc.tuple(name, fc.constantFrom(1, 2, 255, 256, 257, 600)), {
  minLength: 1,
  maxLength: 8,
});
const batchOf = (names) => batchFromRows(['before', ...names].map((name) => ({ name }))).slice(1);

test('runs end exactly where the text changes', () => {
  const property = fc.property(stretches, (given) => {
    const names = given.flatMap(([text, count]) => Array(count).fill(text));
    const starts = names.flatMap((text, row) => (text === names[row - 1] ? [] : [row]));
    expect(runsOf(batchOf(names), ['name'])).toEqual(
      starts.map((start, i) => ({ start, end: starts[i + 1] ?? names.length, values: [names[start]] })),
    );
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

test('a text first occurs within its own group', () => {
  const property = fc.property(fc.array(fc.array(name, { minLength: 1 }), { minLength: 1 }), (groups) => {
    let end = 0;
    const ranges = groups.map(({ length }) => ({ start: end, end: (end += length) }));
    const firsts = new TextColumn(batchOf(groups.flat()), 'name').firstOccurrences(ranges);
    expect([...firsts]).toEqual(
      groups.flatMap((names, g) => names.map((text) => ranges[g].start + names.indexOf(text))),
    );
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});
