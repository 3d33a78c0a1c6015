import { getBytes, memoryStore, QuarrykitError } from '@quarrykit/objectstore';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { diffRuns, extract } from '../dist/index.js';
import { byKey, joinMembers } from '../src/changes/families.js';
import { applyPatch, findPatch } from '../src/changes/patch.js';
import { column, fixedSource, table } from './fixed-connector.js';

const connection = { connection_qualified_name: 't/c/1' };
const stateKey = 'persistent-artifacts/apps/quarrykit/connection/t%2Fc%2F1/known.jsonl';
const tables = (...names) => ({
  table: names.map((name) => table(name)),
  column: names.map((name) => column(name, 'c')),
});
const runOn = (store, results, more) => extract({ ...fixedSource(results, more), store, connection });
const none = { added: 0, changed: 0, removed: 0 };

test('a patch turns what was known into what was seen, once or twice over', () => {
  const members = fc.dictionary(fc.constantFrom('', 'a', 'b', 'c'), fc.constantFrom('x', 'y'), {
    minKeys: 1,
  });
  const catalog = fc
    .dictionary(fc.constantFrom('t', 'u', 'v'), members)
    .map((parents) =>
      Object.entries(parents).map(([parent, own]) => [
        'column',
        'Column',
        parent,
        joinMembers(Object.entries(own)),
      ]),
    );
  const flat = (families) =>
    [...families.values()]
      .flatMap(([, , parent, own]) => own.match(/[a-c]?\/[xy]/g).map((each) => parent + each))
      .sort();
  const property = fc.property(catalog, catalog, (before, now) => {
    const known = byKey(before);
    const patch = findPatch(known, byKey(now), () => true);
    for (let round = 0; round < 2; round++) {
      applyPatch(known, patch);
      expect(flat(known)).toEqual(flat(byKey(now)));
    }
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

// Stored state is compared with what later releases compute. If this fails, every user's next run reports all as changed.
test('fingerprints are those of format version 1', async () => {
  const store = memoryStore();
  await runOn(store, {
    table: [table('t', { primary_key: ['id'], remarks: 'r', row_count: 5 })],
    column: [
      column('t', 'id', { ordinal_position: 1, data_type: 'int' }),
      column('t', 'x', { ordinal_position: 2 }),
    ],
  });
  const [header, ...families] = (await getBytes(store, stateKey)).toString().trim().split('\n');
  expect(JSON.parse(header).formatVersion).toBe(1);
  expect(families.map((line) => JSON.parse(line))).toMatchInlineSnapshot(`
    [
      [
        "database",
        "Database",
        "t/c/1",
        "d/l9Fw4VUO",
      ],
      [
        "schema",
        "Schema",
        "t/c/1/d",
        "s/l9Fw4VUO",
      ],
      [
        "table",
        "Table",
        "t/c/1/d/s",
        "t/i2rjYqcd",
      ],
      [
        "column",
        "Column",
        "t/c/1/d/s/t",
        "id/1t8wu0wnBiVJJyeVEm.1t8wu0wnBi.VJJyeVEm/x/2t0Q3p4hmV",
      ],
    ]
  `);
});

test('so are the fingerprints of descriptions, with or without escapes', async () => {
  const store = memoryStore();
  await runOn(store, {
    table: [table('t', { primary_key: ['c0'] })],
    column: ['clé', '', 'a/b 100%', '"q"\n'].map((remarks, index) => column('t', `c${index}`, { remarks })),
  });
  const columns = (await getBytes(store, stateKey)).toString().trim().split('\n').at(-1);
  expect(JSON.parse(columns)[3]).toMatchInlineSnapshot(
    `"c0/tl9Fw4VUOVJJyeVEmr1AEIpDO.tl9Fw4VUOr1AEIpDO.VJJyeVEm/c1/tl9Fw4VUO3Sns9SSw/c2/tl9Fw4VUO6mLbaCUq/c3/tl9Fw4VUOULxnFlvT"`,
  );
});

test.each([{}, { entities: { column: (entity) => entity } }])(
  'a table that becomes a view takes its columns along (%#)',
  async (more) => {
    const store = memoryStore();
    await runOn(store, tables('a', 'b'), more);
    const { changes } = await runOn(
      store,
      { ...tables('a', 'b'), table: [table('a'), table('b', { table_type: 'VIEW' })] },
      more,
    );
    expect(changes).toEqual({ added: 2, changed: 1, removed: 1 });
  },
);

test('what is set aside, unreadable or no longer asked for is not removed', async () => {
  const store = memoryStore();
  const all = tables('a', 'b', 'c');
  await runOn(store, all);
  expect((await runOn(store, { ...all, column: tables('a', 'b').column })).changes).toEqual(none);
  expect((await runOn(store, { ...all, column: null })).changes.removed).toBe(0);
  const broken = table('c', { warning: 'broken', has_columns: false });
  expect(
    (await runOn(store, { table: [table('a'), table('b'), broken], column: tables('a', 'b').column })).changes
      .removed,
  ).toBe(0);
  expect((await runOn(store, all)).changes.added).toBe(0);
});

test.each(['FUNCTION', 'PROCEDURE'])(
  'a %s that went while it was read is set aside',
  async (procedure_type) => {
    const store = memoryStore();
    const row = { procedure_catalog: 'd', procedure_schema: 's', procedure_name: 'f', procedure_type };
    await runOn(store, { procedure: [{ ...row, procedure_definition: 'body' }] });
    expect(await runOn(store, { procedure: [{ ...row, is_dropped: true }] })).toMatchObject({
      changes: none,
      warnings: ['d.s.f was created or dropped during the run, and is left out.'],
    });
  },
);

test('a run that fails leaves known state as it was', async () => {
  const store = memoryStore();
  await runOn(store, tables('a'));
  const put = (key, ...rest) =>
    /\d\/manifest\.json$|[a-f]\/manifest\.json$/.test(key)
      ? Promise.reject(new QuarrykitError('FULL', 'No room.'))
      : store.put(key, ...rest);
  await expect(runOn({ ...store, put }, tables('a', 'b'))).rejects.toThrow('No room.');
  expect((await runOn(store, tables('a', 'b'))).changes).toEqual({ ...none, added: 2 });
});

test('runs at once each have their effect, and none is taken for a removal', async () => {
  const store = memoryStore();
  await runOn(store, tables('a'));
  const names = ['b', 'c', 'd', 'e'];
  const summaries = await Promise.all(names.map((name) => runOn(store, tables('a', name))));
  expect(summaries.map(({ changes }) => changes)).toEqual(names.map(() => ({ ...none, added: 2 })));
  expect((await runOn(store, tables('a', ...names))).changes).toEqual(none);
});

test('a slow run does not remove what a later one found', async () => {
  const store = memoryStore();
  await runOn(store, tables('a'));
  const procedure = () => runOn(store, tables('a', 'new')).then(() => []);
  const slow = await runOn(store, { ...tables('a'), procedure });
  expect(slow).toMatchObject({ changes: none, warnings: [expect.stringContaining('another run')] });
});

test('what may be hidden stays known, and what is gone from inside what is shown is removed', async () => {
  const store = memoryStore();
  const schema = (schema_name, more) => ({ catalog_name: 'd', schema_name, ...more });
  const all = {
    schema: [schema('s'), schema('other')],
    table: [
      table('a/b'),
      table('some'),
      table('hidden', { table_type: 'VIEW' }),
      table('t', { table_schema: 'other' }),
    ],
    column: [
      ...['a/b', 'some', 'hidden'].flatMap((name) => [column(name, 'c'), column(name, 'gone')]),
      column('t', 'c', { table_schema: 'other' }),
    ],
    procedure: ['FUNCTION', 'PROCEDURE'].map((procedure_type) => ({
      procedure_catalog: 'd',
      procedure_schema: 's',
      procedure_name: 'some',
      procedure_type,
    })),
  };
  const first = await runOn(store, all);
  const narrow = await runOn(store, {
    database: [{ database_name: 'd', may_hide_schemas: true }],
    schema: [schema('s', { may_hide_tables: true, may_hide_routines: 'YES' })],
    table: [table('a/b'), table('some', { may_hide_columns: true })],
    column: [column('a/b', 'c'), column('some', 'c')],
    procedure: [],
  });
  expect(narrow).toMatchObject({ changes: { added: 0, removed: 1 }, warnings: [] });
  const located = ({ workflowId, runId }) => ({
    store,
    key: `artifacts/apps/quarrykit/workflows/${workflowId}/${runId}`,
  });
  const { differences } = await diffRuns(located(first), located(narrow));
  expect([...differences].filter(({ change }) => change === 'removed')).toMatchObject([
    { qualifiedName: 't/c/1/d/s/a%2Fb/gone' },
  ]);
  expect((await runOn(store, all)).changes.added).toBe(1);
});

test('state with whole fingerprints alone gains their parts, and no change is reported', async () => {
  const store = memoryStore();
  const keyed = { primary_key: ['c'], may_hide_columns: false };
  const all = { table: [table('t', keyed)], column: [column('t', 'c'), column('t', 'secret')] };
  await runOn(store, all);
  const detailed = (await getBytes(store, stateKey)).toString();
  const wholes = detailed.replace(/\.[\w.-]+/g, '');
  expect(wholes).not.toBe(detailed);
  await store.put(stateKey, wholes);

  expect((await runOn(store, all)).changes).toEqual(none);
  const narrow = { table: [table('t', { may_hide_columns: true })], column: [column('t', 'c')] };
  expect((await runOn(store, narrow)).changes).toEqual(none);
  expect((await runOn(store, { ...all, table: [table('t')] })).changes).toEqual({ ...none, changed: 2 });
});

test('an account that is always shown part of a table hears of its keys and its column count', async () => {
  const store = memoryStore();
  const shown = (names, primary_key?) => ({
    table: [table('t', { primary_key, may_hide_columns: true })],
    column: names.map((name) => column('t', name)),
  });
  await runOn(store, shown(['a']));
  expect((await runOn(store, shown(['a'], ['a']))).changes).toEqual({ ...none, changed: 2 });
  expect((await runOn(store, shown(['a']))).changes).toEqual({ ...none, changed: 2 });
  expect((await runOn(store, shown(['a', 'b']))).changes).toEqual({ ...none, added: 1, changed: 1 });
});

test('a column that joins a key is changed, also for an account that is shown less', async () => {
  const store = memoryStore();
  const columns = [column('t', 'a')];
  await runOn(store, { table: [table('t', { may_hide_columns: false })], column: columns });
  const keyed = table('t', { primary_key: ['a'], may_hide_columns: true });
  expect((await runOn(store, { table: [keyed], column: columns })).changes).toEqual({ ...none, changed: 1 });
});

test.each([1, 1.5, -2.25, 1.5e-7])(
  'a column at position %d is changed with its type, key or position',
  async (position) => {
    const store = memoryStore();
    const changesOf = async (ordinal_position, data_type, primary_key?) => {
      const columns = [column('t', 'a', { ordinal_position, data_type })];
      return (await runOn(store, { table: [table('t', { primary_key })], column: columns })).changes;
    };
    await changesOf(position, 'int');
    expect(await changesOf(position, 'int')).toEqual(none);
    expect(await changesOf(position, 'text')).toEqual({ ...none, changed: 1 });
    expect(await changesOf(position, 'text', ['a'])).toEqual({ ...none, changed: 2 });
    expect(await changesOf(position * 1.1, 'text', ['a'])).toEqual({ ...none, changed: 1 });
  },
);
