import { listObjects, memoryStore, QuarrykitError } from '@quarrykit/objectstore';
import { expect, test, vi } from 'vitest';
import { extract, readManifest, standardSteps } from '../dist/index.js';
import { fixedSource, table } from './fixed-connector.js';

const keysOf = async (store) => (await listObjects(store, 'artifacts')).map(({ key }) => key);
const run = (names, options) =>
  extract({ ...fixedSource({ table: names.map((name) => table(name)) }), ...options });

/** A store that calls `before` with the key of each put. */
function watched(before) {
  const store = memoryStore();
  const put = async (key, ...rest) => (await before(key, store), store.put(key, ...rest));
  return new Proxy(store, {
    get: (_, name) => (name === 'put' ? put : (store[name]?.bind?.(store) ?? store[name])),
  });
}

test('copies the output under the same keys, the manifest last, through a fault', async () => {
  const [store, puts] = [memoryStore(), []];
  const uploadTo = watched((key) => {
    if (puts.push(key) === 3) throw new QuarrykitError('STORE_UNAVAILABLE', 'Away', { retryable: true });
  });
  const { upload } = await run(['a'], { store, uploadTo });
  const expected = (await keysOf(store)).filter((key) => !key.includes('/_'));
  expect(await keysOf(uploadTo)).toEqual(expected);
  expect(upload.files).toBe(expected.length);
  expect(puts.filter((key) => key.endsWith('manifest.json'))).toEqual([puts.at(-1)]);
});

test('copies again what has gone from upstream before the manifest is due', async () => {
  let hasLost = false;
  const uploadTo = watched(async (key, store) => {
    if (hasLost || !key.includes('transformed/table')) return;
    await vi.waitFor(async () => expect(await keysOf(store)).not.toEqual([]), 30_000);
    hasLost = true;
    await store.delete([(await keysOf(store))[0]]);
  });
  const { upload } = await run(['a'], { store: memoryStore(), uploadTo });
  expect([hasLost, (await keysOf(uploadTo)).length]).toEqual([true, upload.files]);
});

test('a failed upload leaves nothing upstream, and its changes are reported again', async () => {
  const store = memoryStore();
  await run(['a'], { store });
  const uploadTo = watched((key) => {
    if (key.includes('transformed')) throw new QuarrykitError('ACCESS_DENIED', 'Refused');
  });
  const ids = { workflowId: 'w', runId: 'r' };
  await expect(run(['a', 'b'], { store, uploadTo, ...ids })).rejects.toThrow('Refused');
  expect(await keysOf(uploadTo)).toEqual([]);
  expect((await keysOf(store)).filter((key) => key.includes('_notes'))).toEqual([]);
  await expect(readManifest({ store, key: 'artifacts/apps/quarrykit/workflows/w/r' })).resolves.toBeDefined();
  expect((await run(['a', 'b'], { store })).changes.added).toBe(1);
});

test.each(['', '/transformed/table', '/changes/added'])(
  'a run that has lost "%s" is not published upstream',
  async (lost) => {
    const [store, uploadTo] = [memoryStore(), memoryStore()];
    await run(['a'], { store });
    const steps = {
      async uploadToAtlan(context, run) {
        const keys = (await listObjects(store, run.outputPath + lost)).map(({ key }) => key);
        await store.delete(keys.filter((key) => !key.endsWith('/manifest.json')));
        return standardSteps.uploadToAtlan(context, run);
      },
    };
    await expect(run(['a', 'b'], { store, uploadTo, steps })).rejects.toThrow(
      /holds 0 entities, but its run wrote [12]/,
    );
    expect(await keysOf(uploadTo)).toEqual([]);
  },
);
