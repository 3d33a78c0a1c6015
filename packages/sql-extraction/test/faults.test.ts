import { inspect } from 'node:util';
import { listObjects, memoryStore, QuarrykitError } from '@quarrykit/objectstore';
import { afterEach, expect, test, vi } from 'vitest';
import { diffRuns, extract, preflight, readEntities, readManifest } from '../dist/index.js';
import { extractCatalog } from '../dist/testing/index.js';
import { column, fixedSource, table } from './fixed-connector.js';

afterEach(() => vi.useRealTimers());

const oneTable = { table: [table('t')], column: [column('t', 'c')] };

test.each([
  [
    { column: [{ table_catalog: 'd', table_schema: 's', table_name: 't' }] },
    /column query has no column column_name/,
  ],
  [{ column: [column('t', null)] }, /gave a null column_name/],
  [{ column: [column('t', 'c', { is_nullable: 'maybe' })] }, /'maybe' as is_nullable/],
  [
    { table: [table('t', { primary_key: 'id' })] },
    /gave d\.s\.t a primary_key that is not a JSON list of names/,
  ],
  [{ table: [table('t'), table('t')] }, /gave d\.s\.t twice/],
])('bad result %# is named, and leaves no output', async (results, message) => {
  const store = memoryStore();
  await expect(extract({ ...fixedSource({ ...oneTable, ...results }), store })).rejects.toThrow(message);
  expect(await listObjects(store, 'artifacts')).toEqual([]);
});

test('a fetch gets six attempts, each wait twice the last', async () => {
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'Date'] });
  const times = [];
  const failing = () => {
    times.push(Date.now());
    throw new QuarrykitError('DOWN', 'It is down.', { retryable: true });
  };
  let outcome;
  extract({ ...fixedSource({ ...oneTable, column: failing }), store: memoryStore() }).catch(
    (error) => (outcome = error),
  );
  while (!outcome) await new Promise(setImmediate).then(() => vi.advanceTimersToNextTimerAsync());
  expect(outcome.code).toBe('DOWN');
  expect(times.slice(1).map((time, index) => time - times[index])).toEqual([1000, 2000, 4000, 8000, 16000]);
});

test("a driver's error cannot leak the password", async () => {
  const connect = ({ url }) =>
    Promise.reject(Object.assign(new Error(`bad url ${url}`), { password: 'canary' }));
  const error = await preflight(fixedSource(oneTable, { connect })).catch((thrown) => thrown);
  expect(error.message).toBe('The fixed connector could not connect: bad url ***');
  expect(inspect(error, { depth: 10 })).not.toContain('canary');
});

test('what only some fetches saw is set aside, with everything in it and every reference to it', async () => {
  const key = (target_table, target) => ({ columns: ['c'], target_table, target_columns: [target] });
  const { paths, at, manifest } = await extractCatalog(
    fixedSource({
      table: [
        table('dropped'),
        table('kept', { foreign_keys: [key('dropped', 'c'), key('kept', 'renamed')] }),
        table('t', { table_schema: 'late' }),
      ],
      column: [column('kept', 'c'), column('created', 'c'), column('t', 'c', { table_schema: 'late' })],
    }),
  );
  expect([...paths('Table'), ...paths('Column')]).toEqual(['d/s/kept', 'd/s/kept/c']);
  expect(at('d/s').attributes.tableCount).toBe(1);
  expect(at('d/s/kept/c').attributes.isForeign).toBe(true);
  expect(at('d/s/kept/c').attributes).not.toHaveProperty('foreignKeyFrom');
  expect(manifest.setAside.map((name) => name.split('/').slice(3).join('.')).sort()).toEqual([
    'd.late',
    'd.s.created',
    'd.s.dropped',
  ]);
  expect(manifest.warnings).toHaveLength(3);
});

test('an old server and a failed check of the connector both stop the run', async () => {
  const old = fixedSource(
    { ...oneTable, version: [{ version: 'Acme 9.6.2 (beta)' }] },
    { minimumVersion: '12' },
  );
  await expect(extractCatalog(old)).rejects.toThrow(
    "The server's version is 9.6.2, and the connector needs 12 or later.",
  );
  const checks = { licence: () => ({ success: false, message: 'No licence.' }) };
  await expect(extractCatalog(fixedSource(oneTable, { checks }))).rejects.toThrow('No licence.');
});

test('a finished run is never written over, nor is an unfinished one read', async () => {
  const options = { ...fixedSource(oneTable), store: memoryStore(), workflowId: 'w', runId: 'r' };
  const run = { store: options.store, key: 'artifacts/apps/quarrykit/workflows/w/r' };
  await expect(readManifest(run)).rejects.toMatchObject({ code: 'RUN_NOT_FINISHED' });
  await extract(options);
  await expect(extract(options)).rejects.toMatchObject({ code: 'RUN_EXISTS' });
  expect(await readManifest(run)).toMatchObject({
    status: 'complete',
    scopes: [{ database: 'd', schemas: ['s'] }],
  });
});

test('a manifest that arrives after its run was discarded is not read as a small catalog', async () => {
  const store = memoryStore();
  let arrive;
  const put = (key, body, options) => {
    if (!key.endsWith('/manifest.json')) return store.put(key, body, options);
    arrive = () => store.put(key, body);
    return Promise.reject(new QuarrykitError('STALLED', 'Given up on'));
  };
  const options = { ...fixedSource(oneTable), store: { ...store, put }, workflowId: 'w', runId: 'r' };
  await expect(extract(options)).rejects.toThrow('Given up on');
  await arrive();
  const run = { store, key: 'artifacts/apps/quarrykit/workflows/w/r' };
  for (const read of [() => readEntities(run).next(), () => diffRuns(run, run)])
    await expect(read()).rejects.toThrow(/database holds 0 entities, but its run wrote 1/);
});
