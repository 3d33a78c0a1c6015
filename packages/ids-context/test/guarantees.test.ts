import { posix } from 'node:path';
import { addRawFile, runTask, Secrets } from '@quarrykit/ids-context';
import { testContext } from '@quarrykit/ids-context/testing';
import { getBytes, listObjects, localStore, memoryStore } from '@quarrykit/objectstore';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { documentOf, schemaOf, scratch } from './fixtures.js';

const namespaces = ['common', 'private-acme', 'client-acme', 'private-rival'];
const schemas = Object.fromEntries(
  namespaces.map((namespace) => [`${namespace}/scan:v1.0.0`, schemaOf({ namespace })]),
);
const open = (options = {}) => testContext({ content: '', schemas, orgSlug: 'acme', ...options });
const keysIn = async (store, prefix) => (await listObjects(store, prefix)).map(({ key }) => key);

test('no file name escapes its prefix', async () => {
  const { context } = await open();
  const write = (fileName) => context.writeFile({ content: '', fileName, fileCategory: 'TMP' });
  for (const name of ['../x', '/x', 'a/../../x', '..\\x', 'C:\\x', '', '.', 'a/', 'a\0'])
    await expect(write(name), name).rejects.toMatchObject({ code: 'INVALID_PATH' });
  expect((await write('a/..b/c..')).fileKey).toBe('acme/files/TMP/input/a/..b/c..');
  const names = fc.string({ unit: fc.constantFrom('.', '..', '/', '\\', 'a', ' ') });
  const staysInside = fc.asyncProperty(names, (name) =>
    write(name).then(
      ({ fileKey }) => /^acme\/files\/TMP\/input\/./.test(posix.normalize(fileKey.replaceAll('\\', '/'))),
      (error) => error.code === 'INVALID_PATH',
    ),
  );
  await fc.assert(staysInside, { seed: 7, numRuns: 300 });
});

test.for([
  [['common/scan:v1.0.0'], undefined, undefined],
  [['common/scan:v1.0.0'], 'private-acme/scan:v1.0.0', 'IDS_NOT_ALLOWED'],
  [['common/scan:v1.0.0', 'private/scan:v1.0.0'], undefined, 'IDS_NOT_NAMED'],
  [[], undefined, 'NO_ALLOWED_IDS'],
  [null, 'common/scan:v1.0.0', 'IDS_NOT_ALLOWED'],
  [undefined, undefined, 'IDS_NOT_NAMED'],
  [undefined, 'common/scan:v1.0.0', undefined],
  [undefined, 'common/../scan:v1.0.0', 'INVALID_IDS_NAME'],
  [undefined, 'common/other:v1.0.0', 'IDS_NOT_FOUND'],
  [['private-rival/scan:v1.0.0'], undefined, 'IDS_FORBIDDEN'],
])('with allowedIds %j, writing %s gives the error %s', async ([allowedIds, ids, code]) => {
  const { context } = await open({ allowedIds });
  const writing = context.writeFile({ content: documentOf(), fileName: '0.json', fileCategory: 'IDS', ids });
  expect(
    await writing.then(
      () => undefined,
      (error) => error.code,
    ),
  ).toBe(code);
});

test("a bare namespace is the organisation's own, and others' schemas and files are closed", async () => {
  const { context, store } = await open({
    allowedIds: ['private/scan:v1.0.0', 'client-acme/scan:v1.0.0', 'private-acme/scan:v1.0.0'],
  });
  expect([...context.allowedIds]).toHaveLength(2);
  for (const namespace of ['private', 'client']) {
    const data = documentOf({ namespace: `${namespace}-acme` });
    expect(await context.validateIds({ data, namespace, slug: 'scan', version: 'v1.0.0' })).toBe(true);
  }
  await expect(context.validateIds({ data: {}, slug: 'scan' })).rejects.toMatchObject({
    code: 'INVALID_IDS_NAME',
  });
  await expect(context.getIds('private-rival/scan:v1.0.0')).rejects.toMatchObject({ code: 'IDS_FORBIDDEN' });
  const rival = await open({ store, orgSlug: 'rival' });
  await expect(context.readFile({ fileId: rival.input.inputFile.fileId })).rejects.toMatchObject({
    code: 'FILE_FORBIDDEN',
  });
});

test('secrets are resolved, and redacted from logs in any spelling', async () => {
  const secret = 'p"a/s$s w';
  const { context, logs } = await open({
    secrets: { '/a': secret, '/b': '90210' },
    pipelineConfig: { key: { ssm: '/a' } },
  });
  expect(context.pipelineConfig).toEqual({ key: secret });
  expect(await Promise.all([{ ssm: '/b' }, { ssm: '/c' }, 7].map(context.resolveSecret))).toEqual([
    '90210',
    null,
    7,
  ]);
  const circular = { secret };
  circular.self = circular;
  const { log } = context.getLogger();
  [
    secret,
    { [secret]: [90210] },
    new Error(encodeURIComponent(secret)),
    JSON.stringify(secret),
    circular,
  ].forEach(log);
  for (const entry of logs) expect(JSON.stringify(entry)).toContain('[redacted]');
  expect(JSON.stringify(logs)).not.toMatch(/s\$s|s%24s|\b90210\b/);
  expect(logs[2]).toMatchObject({ level: 'error', errorType: 'Error' });
  await expect(open({ pipelineConfig: { key: { ssm: '/c' } } })).rejects.toMatchObject({
    code: 'SECRET_NOT_FOUND',
  });
});

test('a secret is redacted in any part of a URL, and in the base64 of a longer text', async () => {
  const secret = 'Q~8 !é$/@%+x7Zk';
  const secrets = new Secrets(() => secret);
  await secrets.get('key');
  const { password } = Object.assign(new URL('https://example.com'), { password: secret });
  for (const spelling of [String(new URLSearchParams({ '': secret })).slice(1), encodeURI(secret), password])
    expect(secrets.redact(spelling)).toBe('[redacted]');
  for (const user of ['a', 'an', 'ann'])
    expect(secrets.redact(Buffer.from(`${user}:${secret}`).toString('base64'))).toMatch(
      /^.{2,6}\[redacted\].{0,3}$/,
    );
});

test('an input that is added again keeps its version, and all that is not restated', async () => {
  const { store, context } = await open();
  const from = { store: memoryStore(), key: 'a' };
  await from.store.put('a', 'x');
  const add = (more) => addRawFile({ store, from, path: 'a', orgSlug: 'acme', ...more });
  const typeOf = async (file) => (await context.readFile(file)).metadata.ts_source_type;
  const first = await add({ sourceType: 'balance' });
  expect(await add()).toEqual(first);
  expect(await typeOf(await add({ customTags: ['lab'] }))).toBe('balance');
  expect(await typeOf(await add({ sourceType: 'scale' }))).toBe('scale');
});

test('a task that fails publishes nothing, and its error is redacted', async () => {
  const { store, input } = await open();
  const before = await keysIn(store, '');
  async function main(_, context) {
    const { fileKey } = await context.writeFile({ content: 'half', fileName: 'a', fileCategory: 'TMP' });
    throw new Error(`${(await context.readFile({ fileKey })).body} ${context.pipelineConfig.key}`);
  }
  const settings = { secrets: new Secrets(() => 'hunter2'), pipelineConfig: { key: { ssm: 'k' } } };
  const outcome = await runTask({ main }, { store, ...input, orgSlug: 'acme', ...settings });
  expect(outcome).toMatchObject({ status: 'failed', result: { error: { message: 'half [redacted]' } } });
  expect(await keysIn(store, '')).toEqual(before);
});

test.for([
  ['a long name', [], ['é'.repeat(128)]],
  ['a file, then a folder', [], ['plots', 'plots/a.png']],
  ['a folder, then a file', [], ['plots/a.png', 'plots']],
  ["a folder on an earlier run's file", ['plots'], ['plots/a/b.png']],
  ["a file on an earlier run's folder", ['plots/a.png'], ['plots']],
])('%s fails the task before anything is published', async ([, earlier, names]) => {
  const { store, input } = await open({ store: localStore(scratch()) });
  const writeAll = (fileNames) => {
    const main = (_, context) =>
      Promise.all(
        fileNames.map((fileName) => context.writeFile({ content: '', fileName, fileCategory: 'TMP' })),
      );
    return runTask({ main }, { store, ...input, orgSlug: 'acme' });
  };
  await writeAll(earlier);
  expect((await writeAll(['first', ...names])).result.error.code).toBe('INVALID_PATH');
  expect(await keysIn(store, 'acme/files/TMP')).toEqual(
    earlier.map((name) => `acme/files/TMP/input/${name}`),
  );
});

test.for([new Map([['a', 1]]), new Set([1]), Promise.resolve(1), new Float64Array(2), new Blob(['a'])])(
  'a value that JSON would empty or bend is refused, also where the schema allows anything (%#)',
  async (value) => {
    const { context } = await open({ schemas: { 'common/open:v1.0.0': {} } });
    const write = (item) =>
      context.writeFile({ content: { a: [item] }, fileName: '0.json', fileCategory: 'IDS' });
    await expect(write(value)).rejects.toThrow(`${value.constructor.name} at /a/0`);
    expect(String((await context.readFile(await write(new Date(0)))).body)).toBe(
      '{"a":["1970-01-01T00:00:00.000Z"]}',
    );
  },
);

test('attempts at one task publish once, even with other names and bytes each time', async () => {
  const { store, input } = await open();
  let attempts = 0;
  const main = (_, context) =>
    context.writeFile({ content: `${++attempts}`, fileName: `${attempts}`, fileCategory: 'PROCESSED' });
  const run = () => runTask({ main }, { store, ...input, orgSlug: 'acme', taskId: 't' });
  const [first, ...others] = [...(await Promise.all([run(), run()])), await run()];
  expect(others).toEqual([first, first]);
  expect(attempts).toBe(2);
  expect(await keysIn(store, 'acme/files/PROCESSED')).toEqual([first.result.fileKey]);
  expect(String(await getBytes(store, first.result.fileKey))).toBe(posix.basename(first.result.fileKey));
  expect(await keysIn(store, '_ids/v1/bytes')).toHaveLength(2);
});

test('a write that the task does not wait for is still published', async () => {
  const { store, input } = await open();
  const main = (_, context) => void context.writeFile({ content: 'x', fileName: 'a', fileCategory: 'TMP' });
  expect(await runTask({ main }, { store, ...input, orgSlug: 'acme' })).toMatchObject({
    result: {},
    outputs: [{ fileKey: 'acme/files/TMP/input/a' }],
  });
});
