import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { scopeOf } from '../src/scope.js';

const literal = (name) => name.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');

describe('the include filter', () => {
  test.each([
    ['{"^d$":["^s$"]}', ['s']],
    [{ d: ['s'] }, ['s']],
    [{ d: 's' }, ['s']],
    [{ d: { s: {} } }, ['s']],
    [{ d: ['s|my_s'] }, ['s', 'my_s']],
    [{ d: '*' }, ['s', 'my_s', 's2']],
    [{ d: [] }, ['s', 'my_s', 's2']],
    [{ d: {} }, ['s', 'my_s', 's2']],
  ])('%j keeps %j, in that database alone', (filter, kept) => {
    const scope = scopeOf({ 'include-filter': filter });
    expect(['s', 'my_s', 's2'].filter((schema) => scope.has('d', schema))).toEqual(kept);
    expect(['d2', 'my_d', 'D'].filter((database) => scope.has(database, 's'))).toEqual([]);
  });

  test.each([undefined, '', ' ', '{}', {}])('%j leaves the scope to the URL', (filter) => {
    const metadata = { 'include-filter': filter };
    expect(scopeOf(metadata).has('any', 'thing')).toBe(true);
    expect(['a.c', 'abc'].map((name) => scopeOf(metadata, { database: 'a.c' }).has(name, 's'))).toEqual([
      true,
      false,
    ]);
    expect(['s', 't'].map((name) => scopeOf(metadata, { schema: 's' }).has('def', name))).toEqual([
      true,
      false,
    ]);
  });

  test("may name databases other than the URL's", () => {
    const scope = scopeOf({ 'include-filter': { other: [] } }, { database: 'home' });
    expect([scope.has('other'), scope.has('home')]).toEqual([true, false]);
  });

  test('selects exactly the name that it spells, whatever the name holds', () => {
    const name = fc.string({ unit: fc.constantFrom(...`ab.*|$^'";\n(){}📦`), minLength: 1, maxLength: 4 });
    const property = fc.property(name, name, name, name, (database, schema, otherDatabase, otherSchema) => {
      const scope = scopeOf({ 'include-filter': JSON.stringify({ [literal(database)]: [literal(schema)] }) });
      expect(scope.has(database, schema)).toBe(true);
      expect(scope.has(otherDatabase, schema)).toBe(otherDatabase === database);
      expect(scope.has(database, otherSchema)).toBe(otherSchema === schema);
    });
    fc.assert(property, { seed: 1, numRuns: 500 });
  });
});

test('exclude wins, and takes a database only when it takes all its schemas', () => {
  const scope = scopeOf({ 'include-filter': { '.*': ['s', 't'] }, 'exclude-filter': { a: ['s'], b: [] } });
  expect([scope.has('a'), scope.has('a', 's'), scope.has('a', 't'), scope.has('b')]).toEqual([
    true,
    false,
    true,
    false,
  ]);
});

test.each([
  ['^tmp_\\d{3}$', ['tmp_001']],
  ['tmp', ['tmp']],
  ['tmp_.*', ['tmp_001', 'tmp_keep']],
  ['^tmp_', ['tmp_001', 'tmp_keep']],
  ['_x$', ['my_tmp_x']],
  ['', []],
])('the temp table regex %j drops %j', (regex, dropped) => {
  const scope = scopeOf({ 'temp-table-regex': regex });
  expect(['tmp', 'tmp_001', 'tmp_keep', 'my_tmp_x'].filter((name) => !scope.has('d', 's', name))).toEqual(
    dropped,
  );
});

test.each([
  ['{shop', /not valid JSON/],
  ['["shop"]', /must be an object/],
  ['null', /must be an object/],
  ['{"shop":[1]}', /list of schemas/],
  ['{"shop":null}', /list of schemas/],
  ['{"shop":{"public":["orders"]}}', /names tables/],
  ['{"shop":["("]}', /"\(", which is not a regular expression/],
  ['{"*":[]}', /write \.\* in place of \*/],
  ['{"a)|(b":[]}', /not a regular expression/],
  ['{"shop":["[[:digit:]]+"]}', /POSIX class/],
])('the filter %s is refused with its reason', (filter, reason) => {
  expect(() => scopeOf({ 'exclude-filter': filter })).toThrow(reason);
});
