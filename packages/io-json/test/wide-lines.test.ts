import { rowsFromBatch } from '@quarrykit/io-core';
import { Binary, Decimal, Float64, Utf8 } from 'apache-arrow';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { byBytes, byColumn, byRow } from '../src/read/block.js';
import { rowsByColumn } from '../src/read/columns.js';
import { parse } from '../src/read/parse.js';

const check = (...args) => fc.assert(fc.property(...args), { seed: 5, numRuns: 500 });

/** The batch's columns and rows, or undefined if the text is left to another way of reading. */
function decoded(decode, text, types = new Map(), columns = undefined) {
  try {
    const batch = decode(Buffer.from(text), types, columns);
    return batch && { fields: batch.schema.fields.map(String), rows: rowsFromBatch(batch) };
  } catch (error) {
    expect(error.name).toBe('QuarrykitError');
    return undefined;
  }
}

const awkward = fc.string({ unit: fc.constantFrom(...'"\\\n {}[],:é😀a', ',"b":') });
const name = fc.oneof(fc.constantFrom('a', 'b', '7', '2', '', '__proto__'), awkward);
const text = awkward.map((value) => JSON.stringify(value));
const integer = fc.oneof(fc.integer(), fc.bigInt({ min: 2n ** 60n, max: 2n ** 60n + 3n })).map(String);
const kinds = [
  { values: text },
  { values: integer },
  { values: fc.constantFrom('1', '-0.0', '2.5e300', 'NaN', '-Infinity') },
  { values: fc.constantFrom('true', 'false') },
  { values: fc.array(integer).map((items) => `[${items}]`) },
  { values: fc.tuple(text, integer).map(([a, b]) => `{"a":[${a}],"b":${b}}`) },
  { values: fc.constantFrom('1.10', '12345678901234567.89'), type: new Decimal(2, 20) },
  { values: fc.oneof(text, integer, fc.constantFrom('1.10', '{"b":[]}')), type: new Utf8() },
  { values: integer, type: new Float64() },
  { values: fc.constant('"AAEC"'), type: new Binary() },
];

const tableOf = (columns) =>
  fc
    .tuple(
      fc.array(fc.tuple(...columns.map(([, { values }]) => fc.option(values))), { minLength: 1 }),
      fc.constantFrom('', ' '),
      fc.constantFrom('\n', '\r\n'),
    )
    .map(([rows, space, ending]) => {
      const members = (row) => columns.map(([key], c) => `${JSON.stringify(key)}:${space}${row[c]}`);
      return {
        lines: rows.map((row) => `{${members(row).join(`,${space}`)}}${ending}`).join(''),
        types: new Map(columns.filter(([, { type }]) => type).map(([key, { type }]) => [key, type])),
      };
    });
const table = fc
  .uniqueArray(fc.tuple(name, fc.constantFrom(...kinds)), { minLength: 1, selector: ([key]) => key })
  .chain(tableOf);

test('lines that share their keys give the same batch by column as by row', () =>
  check(table, fc.option(fc.array(name), { nil: undefined, freq: 2 }), ({ lines, types }, columns) => {
    const expected = decoded(byRow, lines, types, columns);
    expect(expected).toBeDefined();
    expect(decoded(byColumn, lines, types, columns)).toEqual(expected);
  }));

test('lines that share their keys give the same rows by column as one by one', () =>
  check(table, ({ lines }) => {
    const { rows } = parse({ texts: lines.trimEnd().split('\n'), lines: [] }, '');
    expect(rowsByColumn(Buffer.from(lines)).map(Object.entries)).toEqual(rows.map(Object.entries));
  }));

test('text that is left as bytes gives the same batch as text that is decoded', () => {
  const word = fc.string({
    unit: fc.constantFrom(...'"\\\n aà\u00a0\u0085注😀'),
    maxLength: 30,
    size: 'max',
  });
  const key = fc.constantFrom('a', 'é', 'Ã©', '注');
  const keyed = (values) => fc.dictionary(key, fc.option(values));
  const rows = fc.oneof(...[word, fc.array(word), keyed(word)].map((values) => fc.array(keyed(values))));
  check(rows, fc.option(fc.array(key), { nil: undefined, freq: 2 }), (rows, columns) => {
    const lines = rows.map((row) => `${JSON.stringify(row)}\n`).join('');
    expect(decoded(byBytes, lines, new Map(), columns)).toEqual(decoded(byRow, lines, new Map(), columns));
  });
});

test.each([
  ['a character is escaped', '{"a":"é\\u00e9"}\n'],
  ['the bytes are not UTF-8', Buffer.from('{"a":"é"}\n', 'latin1')],
])('text is not left as bytes where %s', (_, lines) => {
  expect(decoded(byBytes, lines)).toBeUndefined();
});

test('edited lines give the same batch by column as by row, or none', () => {
  const edit = fc.tuple(
    fc.nat(),
    fc.nat(2),
    fc.constantFrom('', ...'"\\\n ,:[]{}1', ',"a":1', '],[', 'null'),
  );
  check(table, fc.array(edit, { minLength: 1, maxLength: 2 }), ({ lines, types }, edits) => {
    for (const [place, removed, added] of edits) {
      const at = place % lines.length;
      lines = lines.slice(0, at) + added + lines.slice(at + removed);
    }
    const batch = decoded(byColumn, `${lines.trimEnd()}\n`, types);
    if (batch) expect(batch).toEqual(decoded(byRow, `${lines.trimEnd()}\n`, types));
  });
});

test.each([
  ['a value is missing', '{"a":,"b":1}'],
  ['a value runs into the next line', '{"a":[1,"b":1}\n{"a":2],"b":1}'],
  ['a string runs into the next line', '{"a":"x\n","b":1}'],
  ['two rows share a line', '{"a":1}{"a":1}'],
  ['a key comes twice', '{"a":1,"\\u0061":2}'],
  ['a key is added', '{"a":1}\n{"a":1,"b":2}'],
  ['keys change places', '{"a":1,"b":2}\n{"b":1,"a":2}'],
  ['"NaN" may be a number', '{"a":"NaN"}'],
])('no batch is made by column where %s', (_, lines) => {
  expect(decoded(byColumn, `${lines}\n`)).toBeUndefined();
});
