import { join, sep } from 'node:path';
import { pathToFileURL } from 'node:url';
import { inspect } from 'node:util';
import {
  joinKey,
  listObjects,
  localStore,
  memoryStore,
  normalizeKey,
  openStore,
  outputPath,
  resolveLocation,
} from '@quarrykit/objectstore';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';

const seeded = { seed: 7, numRuns: 500 };
const pieces = ['a', 'é', ' ', '%2e', '?', '#', '.', '..', '/', '/', '\\', 'local/tmp/', '😀', '\0'];
const anyPath = fc.array(fc.constantFrom(...pieces), { maxLength: 9 }).map((parts) => parts.join(''));

function unlessRefused<T>(call: () => T) {
  try {
    return call();
  } catch (error) {
    expect(error).toMatchObject({ code: 'INVALID_KEY' });
    return undefined;
  }
}

describe('keys', () => {
  test.each([
    ['./local/tmp/artifacts/apps/a', 'artifacts/apps/a'],
    [join('./local/tmp', 'artifacts'), 'artifacts'],
    ['.\\local\\tmp\\raw\\t', 'raw/t'],
    ['/raw//./t/', 'raw/t'],
    ['./local/tmp', ''],
    ['local/tmpfiles/a..b', 'local/tmpfiles/a..b'],
  ])('%s normalises to %s', (path, key) => expect(normalizeKey(path)).toBe(key));

  test.each(['..', 'a/../b', 'a\\..\\b', './local/tmp/../x', 'half \ud83d'])('%j is refused', (path) => {
    expect(() => normalizeKey(path)).toThrow('cannot be used as a key');
  });

  test('normalising twice changes nothing', () => {
    const property = fc.property(anyPath, (path) => {
      const key = unlessRefused(() => normalizeKey(path));
      if (key !== undefined) expect(normalizeKey(key)).toBe(key);
    });
    fc.assert(property, seeded);
  });

  test('any key is refused, or names its own file inside the store', () => {
    const store = localStore('/data/store');
    const property = fc.property(anyPath, (key) => {
      const path = unlessRefused(() => store.localPath!(key));
      if (key && path) expect(path).toBe(`/data/store${sep}${key}`);
    });
    fc.assert(property, seeded);
  });

  test('where a key is leads back to it, in a folder and in a bucket', () => {
    const property = fc.property(
      anyPath,
      fc.constantFrom('/data/store', 's3://lake/prod', 'gs://lake'),
      (path, root) => {
        const key = unlessRefused(() => joinKey(path));
        if (!key) return;
        const location = openStore(root).locate(key);
        const resolved = resolveLocation(location);
        expect([location, resolved.store.locate(resolved.key)]).toEqual([`${root}/${key}`, location]);
      },
    );
    fc.assert(property, seeded);
  });

  test('listings put numbers of any length in order of value', async () => {
    const numbers = fc.uniqueArray(fc.oneof(fc.bigInt(0n, 120n), fc.bigInt(0n, 10n ** 30n)));
    const property = fc.asyncProperty(numbers, async (values) => {
      const store = memoryStore();
      const keyOf = (value: bigint) =>
        `chunk-${value.toString().padStart(Number(value % 4n), '0')}-part0.json`;
      for (const value of values) await store.put(keyOf(value), '');
      const expected = values.toSorted((a, b) => (a < b ? -1 : 1)).map(keyOf);
      expect((await listObjects(store, '')).map(({ key }) => key)).toEqual(expected);
    });
    await fc.assert(property, { ...seeded, numRuns: 100 });
  });
});

describe('outputPath', () => {
  const ids = { app: 'shop', workflowId: 'wf-1', runId: 'run-2' };

  test('follows the published layout', () => {
    const path = 'artifacts/apps/shop/workflows/wf-1/run-2';
    const prefixes = [undefined, './local/tmp/', '/team/'];
    expect(prefixes.map((prefix) => outputPath({ ...ids, prefix }))).toEqual([path, path, `team/${path}`]);
  });

  test.each(['', '.', '..', 'a/b', 'a\\b', 'a\nb'])('refuses the id %j', (runId) => {
    expect(() => outputPath({ ...ids, runId })).toThrow('The run id');
  });
});

describe('locations', () => {
  test.each([
    ['../elsewhere/a.json', join(process.cwd(), '../elsewhere/a.json'), 'a.json'],
    ['/data/out/', '/data/out', 'out'],
    [pathToFileURL('/data/a b#1').href, '/data/a b#1', 'a b#1'],
    ['file:///data/a#1?', '/data/a#1?', 'a#1?'],
    ['S3://lake/a/b/', 's3://lake/a/b', 'a/b'],
    ['s3://lake', 's3://lake', ''],
  ])('resolves %s', (given, location, key) => {
    const resolved = resolveLocation(given);
    expect([resolved.store.locate(resolved.key), resolved.key]).toEqual([location, key]);
  });

  test.each(['', 's3://', 's3:///a', 's3://key:secret@lake/a', 'ftp://user:secret@host/a', 'file://host/a'])(
    'refuses %j',
    (location) => {
      const refusal = { code: 'INVALID_LOCATION', message: expect.not.stringContaining('secret') };
      expect(() => openStore(location)).toThrow(expect.objectContaining(refusal));
    },
  );

  test.each([{ partSize: 1024 }, { concurrency: 0 }, { maxAttempts: 1.5 }, { endpoint: 'localhost:9000' }])(
    'refuses the option %j',
    (options) => {
      expect(() => openStore('s3://lake', options)).toThrow(`${Object.keys(options)[0]} must be`);
    },
  );

  test('a logged store shows no credentials', () => {
    const store = openStore('s3://lake', { credentials: { accessKeyId: 'id', secretAccessKey: 'hunter2' } });
    expect(inspect(store, { depth: null }) + JSON.stringify(store)).not.toContain('hunter2');
  });
});
