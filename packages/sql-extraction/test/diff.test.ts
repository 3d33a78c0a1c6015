import { getBytes, joinKey, memoryStore, outputPath } from '@quarrykit/objectstore';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { diffRuns, extract } from '../dist/index.js';
import { column, fixedSource, table } from './fixed-connector.js';

const store = memoryStore();
/** Gives every object in pieces that end in the middle of lines and of characters. */
const inPieces = {
  ...store,
  async *get(key, options) {
    const bytes = await getBytes(store, key, options);
    for (let start = 0; start < bytes.length; start += 331) yield bytes.subarray(start, start + 331);
  },
};

async function runOf(results, id = '1', more = {}, connector = {}) {
  const connection = { connection_qualified_name: `t/c/${id}` };
  const summary = await extract({ ...fixedSource(results, connector), store, connection, ...more });
  return { store: inPieces, key: outputPath({ ...summary, app: 'quarrykit' }) };
}

const withColumns = (columns) => ({
  table: [table('t', { has_columns: false })],
  column: columns.map(([name, remarks]) => column('t', name, { remarks })),
});

test('in any order, of one connection or two, it finds what comparing two maps finds', async () => {
  const columns = fc.uniqueArray(
    fc.tuple(fc.constantFrom(...'abcdefgh', 'é/%2F'), fc.constantFrom('x', '字'.repeat(200))),
    {
      selector: ([name]) => name,
      size: 'max',
      maxLength: 9,
    },
  );
  const property = fc.asyncProperty(columns, columns, fc.constantFrom('1', '12'), async (one, other, id) => {
    const [before, after] = [new Map(one), new Map(other)];
    const expected = [...new Set([...before.keys(), ...after.keys()])]
      .filter((name) => before.get(name) !== after.get(name))
      .map((name) => `${name} ${!before.has(name) ? 'added' : after.has(name) ? 'changed' : 'removed'}`);
    const { differences } = await diffRuns(
      await runOf(withColumns(one)),
      await runOf(withColumns(other), id),
    );
    const found = [...differences].filter(({ typeName }) => typeName === 'Column');
    expect(found.map(({ place, change }) => `${place.part} ${change}`).sort()).toEqual(expected.sort());
  });
  await fc.assert(property, { seed: 1, numRuns: 20 });
});

test("a connector's own references differ only if their targets do", async () => {
  const runTo = (id, target) => {
    const withTwin = (entity) => {
      const twin = { typeName: 'Table', uniqueAttributes: { qualifiedName: `t/c/${id}/d/s/${target}` } };
      return { ...entity, attributes: { ...entity.attributes, twins: [twin] } };
    };
    return runOf(withColumns([]), id, {}, { entities: { table: withTwin } });
  };
  const staging = await runTo('1', 't');
  expect((await diffRuns(staging, await runTo('2', 't'))).counts.changed).toBe(0);
  expect((await diffRuns(staging, await runTo('2', 'u'))).counts.changed).toBe(1);
});

test('a broken line is an error that names its file', async () => {
  const [whole, broken] = [await runOf(withColumns([['a', 'x']])), await runOf(withColumns([['a', 'x']]))];
  await store.put(joinKey(broken.key, 'transformed/column/chunk-0-part0.json'), '{"typeName":\n');
  await expect(diffRuns(whole, broken)).rejects.toThrow(
    /chunk-0-part0\.json has a line that is not an entity/,
  );
});

test('what one run was not shown is no difference, but the rest of its entity is compared', async () => {
  const view = (more) => table('v', { table_type: 'VIEW', ...more });
  const whole = await runOf({
    table: [
      table('t', { primary_key: ['a', 'b'] }),
      view({ view_definition: 'select a from t', view_inputs: [{ name: 't' }] }),
    ],
    column: [column('t', 'a'), column('t', 'b'), column('v', 'a')],
  });
  const narrow = await runOf(
    {
      table: [table('t', { may_hide_columns: true, remarks: 'new' }), view()],
      column: [column('t', 'a'), column('v', 'a')],
    },
    '2',
  );
  for (const runs of [
    [whole, narrow],
    [narrow, whole],
  ]) {
    const { differences, notes } = await diffRuns(...runs);
    expect([...differences].map(({ attributes }) => Object.keys(attributes))).toEqual([['description']]);
    expect(notes.at(-1)).toMatch(/^Compared in part.*: 4 entities in d\.s\.$/);
  }
});
