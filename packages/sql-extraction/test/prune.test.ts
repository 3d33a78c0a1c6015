import { mkdirSync, mkdtempSync, readdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { listObjects, memoryStore, stateStore } from '@quarrykit/objectstore';
import { expect, onTestFinished, test } from 'vitest';
import { extract, pruneRuns } from '../dist/index.js';
import { column, fixedSource, table } from './fixed-connector.js';

const catalog = { table: [table('t')], column: [column('t', 'c')] };
const runOn = (store, more = {}, results = catalog) => extract({ ...fixedSource(results), store, ...more });
const outputs = (runs) => runs.map(({ output }) => output).sort();
const keysIn = async (store) => (await listObjects(store, '')).map(({ key }) => key);

test('old runs go with their arguments, and known state stays', async () => {
  const store = memoryStore();
  const runs = [await runOn(store), await runOn(store), await runOn(store)];
  const before = await keysIn(store);
  const planned = await pruneRuns({ store, keep: 2, dryRun: true });
  expect(await keysIn(store)).toEqual(before);
  expect(await pruneRuns({ store, keep: 2 })).toEqual(planned);
  expect(outputs(planned.pruned)).toEqual([runs[0].output]);
  expect(await keysIn(store)).toEqual(before.filter((key) => !key.includes(runs[0].workflowId)));
  expect((await runOn(store)).changes).toEqual({ added: 0, changed: 0, removed: 0 });
});

test('the newest run of each connection, database and prefix outlives any age', async () => {
  const store = memoryStore();
  const old = await runOn(store);
  await runOn(store);
  await runOn(store, { connection: { connection_qualified_name: 't/c/2' } });
  await runOn(store, { outputPrefix: 'elsewhere' });
  await runOn(store, { url: 'fixed://host/e' }, { database: [{ database_name: 'e' }], schema: [] });
  expect((await pruneRuns({ store, finishedBefore: new Date(0) })).pruned).toEqual([]);
  const { pruned, kept } = await pruneRuns({ store, finishedBefore: new Date(Date.now() + 1000) });
  expect([outputs(pruned), kept.length]).toEqual([[old.output], 4]);
});

test('a narrowed run does not take the place of one that read more', async () => {
  const store = memoryStore();
  const both = { ...catalog, schema: ['s', 'z'].map((schema_name) => ({ catalog_name: 'd', schema_name })) };
  const only = (schema) => runOn(store, { metadata: { 'include-filter': { d: [schema] } } }, both);
  const prune = async () => outputs((await pruneRuns({ store, keep: 1 })).pruned);
  const [whole, first] = [await runOn(store, {}, both), await only('s')];
  expect(await prune()).toEqual([]);
  const second = await only('z');
  expect(await prune()).toEqual([whole.output]);
  // A schema that is gone keeps no run.
  await runOn(store);
  expect(await prune()).toEqual(outputs([first, second]));
});

test('a named workflow keeps its arguments, and only an inline credential goes, with its last workflow', async () => {
  const store = memoryStore();
  const state = stateStore(store, 'quarrykit');
  await runOn(store, { workflowId: 'nightly' });
  const [own, sharing, borrowing, newest] = [
    await runOn(store),
    await runOn(store),
    await runOn(store),
    await runOn(store),
  ];
  for (const guid of ['own', 'shared', 'unused']) await state.put('credentials', guid, { inline: true });
  await state.put('credentials', 'mine', {});
  await state.merge('workflows', borrowing.workflowId, { credential_guid: 'mine' });
  await state.merge('workflows', own.workflowId, { credential_guid: 'own' });
  await state.merge('workflows', newest.workflowId, { credential_guid: 'named' });
  for (const id of [sharing.workflowId, 'nightly'])
    await state.merge('workflows', id, { credential_guid: 'shared' });
  expect((await pruneRuns({ store, keep: 1 })).pruned).toHaveLength(4);
  expect(await state.list('workflows')).toEqual([newest.workflowId, 'nightly']);
  expect(await state.list('credentials')).toEqual(['mine', 'shared', 'unused']);
});

test('a run is safe up to its last write', async () => {
  const store = memoryStore();
  await runOn(store);
  const seen = [];
  const put = async (key, ...rest) => {
    if (key.endsWith('known.jsonl') || key.endsWith('findings')) {
      await runOn(store);
      seen.push((await pruneRuns({ store, keep: 1 })).unfinished);
    }
    return store.put(key, ...rest);
  };
  const slow = await runOn({ ...store, put }, {}, { table: [table('u')], column: [column('u', 'c')] });
  expect(seen.length).toBeGreaterThanOrEqual(2);
  for (const unfinished of seen) expect(outputs(unfinished)).toEqual([slow.output]);
});

test('a run is safe while it is uploaded', async () => {
  const [store, upstream] = [memoryStore(), memoryStore()];
  let meanwhile;
  const put = async (...args) => {
    await (meanwhile ??= runOn(store).then(() => pruneRuns({ store, keep: 1 })));
    return upstream.put(...args);
  };
  const { output } = await runOn(store, { uploadTo: { ...upstream, put } });
  expect(await meanwhile).toMatchObject({ pruned: [], unfinished: [{ output }] });
  expect(outputs((await pruneRuns({ store, keep: 1 })).pruned)).toEqual([output]);
});

test.each([
  ['families-table-0', 'comparison'],
  ['verdicts-table-0', 'findings'],
])('a run is pruned though a late attempt put back %s and %s', async (...notes) => {
  const store = memoryStore();
  const { output } = await runOn(store, { workflowId: 'w', runId: 'r' });
  await runOn(store);
  for (const note of notes) await store.put(`artifacts/apps/quarrykit/workflows/w/r/_notes-v1/${note}`, '');
  expect(await pruneRuns({ store, keep: 1 })).toMatchObject({ pruned: [{ output }], unfinished: [] });
  expect(await keysIn(store)).not.toContainEqual(expect.stringContaining('/w/r/'));
});

test('a manifest without its data does not take the place of a run', async () => {
  const store = memoryStore();
  await runOn(store);
  const { output } = await runOn(store, { workflowId: 'w', runId: 'r' });
  await store.delete((await keysIn(store)).filter((key) => /\/w\/r\/.*\//.test(key)));
  expect(await pruneRuns({ store, keep: 1 })).toMatchObject({ pruned: [], unfinished: [{ output }] });
});

test('a prune that is cut short leaves no manifest, and the next one finishes', async () => {
  const store = memoryStore();
  const { workflowId } = await runOn(store);
  await runOn(store);
  const left = async () => (await keysIn(store)).filter((key) => key.includes(workflowId));
  const remove = (keys) =>
    keys.some((key) => key.includes('/transformed/'))
      ? Promise.reject(new Error('Down'))
      : store.delete(keys);
  await expect(pruneRuns({ store: { ...store, delete: remove }, keep: 1 })).rejects.toThrow('Down');
  expect(await left()).not.toContainEqual(expect.stringMatching(/\/manifest\.json$/));
  expect((await pruneRuns({ store, keep: 1 })).pruned).toHaveLength(1);
  expect(await left()).toEqual([]);
});

test('nothing behind a link is deleted', async () => {
  const store = mkdtempSync(join(tmpdir(), 'quarrykit-prune-'));
  onTestFinished(() => rmSync(store, { recursive: true }));
  const [old, newest] = [await runOn(store), await runOn(store)];
  mkdirSync(join(store, 'mine'));
  writeFileSync(join(store, 'mine/notes'), 'x');
  symlinkSync(join(store, 'mine'), join(old.output, 'mine'));
  symlinkSync(newest.output, join(newest.output, '../latest'));
  expect(outputs((await pruneRuns({ store, keep: 1 })).pruned)).toEqual([old.output]);
  expect(readdirSync(join(store, 'mine'))).toEqual(['notes']);
  expect(readdirSync(newest.output)).toContain('manifest.json');
});
