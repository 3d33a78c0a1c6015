import { createReadStream, existsSync, readFileSync, writeFileSync } from 'node:fs';
import { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { testContext } from '@quarrykit/ids-context/testing';
import { getBytes, listObjects, localStore, memoryStore, openStore } from '@quarrykit/objectstore';
import { startMinio } from '@quarrykit/test-servers';
import { afterAll, describe, expect, onTestFinished, test } from 'vitest';
import { documentOf, schemaOf, scratch } from './fixtures.js';

const minio = await startMinio();
afterAll(() => minio?.stop());

const stores = {
  memory: memoryStore,
  folder: () => localStore(scratch()),
  ...(minio && { S3: async () => openStore(`${await minio.createBucket()}/lake`, minio.options) }),
};

describe.each(Object.keys(stores))('on %s', (kind) => {
  async function open(options = {}) {
    const store = await stores[kind]();
    const task = await testContext({
      store,
      content: 'raw',
      fileName: 'day 1/a.csv',
      schemas: { 'common/scan:v1.0.0': schemaOf() },
      ...options,
    });
    onTestFinished(() => task[Symbol.asyncDispose]());
    const read = async (file) => (await task.context.readFile(file)).body.toString();
    const write = (content, more = {}) =>
      task.context.writeFile({ content, fileName: 'out', fileCategory: 'PROCESSED', ...more });
    return { ...task, read, write };
  }

  test('a task reads, validates, logs and writes', async () => {
    const { context, input, logs, read } = await open();
    expect(await read(input.inputFile)).toBe('raw');
    const [namespace, slug, version] = context.allowedIds.getFirst().toTuple();
    expect(await context.validateIds({ data: documentOf(), namespace, slug, version })).toBe(true);
    context.getLogger().log({ message: 'parsed' });
    const output = await context.writeFile({
      content: documentOf(),
      fileName: '0.json',
      fileCategory: 'IDS',
    });

    expect(output.fileKey).toBe('local/files/IDS/day 1/a.csv/0.json');
    expect(JSON.parse(await read(output))).toEqual(documentOf());
    expect((await context.readFile(output)).metadata).toMatchObject({
      ts_source_file_id: input.inputFile.fileId,
      ts_ids: 'common/scan:v1.0.0',
    });
    expect(logs).toMatchObject([{ level: 'info', message: 'parsed', taskId: context.taskId }]);
    expect(await context.getIds(namespace, slug, version)).toEqual(schemaOf());
    expect(await context.getFileName({ fileId: output.fileId })).toBe('0.json');
    expect(await context.getFileId({ fileKey: output.fileKey })).toBe(output.fileId);
    expect(await context.getFilePointer(output.fileId)).toEqual(output);
  });

  test('each form gives what was written, and temporary files go at the end', async () => {
    const task = await open();
    const { context, write } = task;
    const file = await write(Readable.from(['h', Buffer.from('é'), 'llo']));
    expect(await text((await context.readFile(file, { form: 'fileObj' })).fileObj)).toBe('héllo');
    expect((await context.readFile({ file, form: 'body' })).body.toString()).toBe('héllo');
    const { download } = await context.readFile(file, 'download');
    expect(readFileSync(download, 'utf8')).toBe('héllo');
    await expect(context.readFile(file, { form: 'file_obj' })).rejects.toThrow('fileObj');
    await task[Symbol.asyncDispose]();
    expect(existsSync(download)).toBe(false);
    await expect(write('late')).rejects.toMatchObject({ code: 'TASK_ENDED' });
  });

  test('a file is gzipped only where the store records it', async () => {
    const { store, write, context } = await open();
    const file = await write('plain');
    expect((await store.head(file.fileKey)).contentEncoding).toBe(kind === 'S3' ? 'gzip' : undefined);
    const url = await context.getPresignedUrl(file);
    const { fileKey } = await write('second', { gzipCompressLevel: kind === 'S3' ? 0 : 9 });
    expect(String(await getBytes(store, fileKey))).toBe('second');
    expect(url && (await (await fetch(url)).text())).toBe(kind === 'S3' ? 'plain' : null);
    await expect(context.getPresignedUrl(file, 901)).rejects.toThrow('ttlSec');
  });

  test('a pointer keeps its bytes, whatever happens at its key', async () => {
    const { store, write, read } = await open();
    const [first, second] = [await write('one'), await write('two')];
    const { fileKey } = first;
    expect(await read({ fileKey })).toBe('two');
    if (store.localPath) writeFileSync(store.localPath(fileKey), 'edited');
    else await store.put(fileKey, 'edited');
    expect(await read({ fileKey })).toBe('edited');
    await store.delete([fileKey]);
    expect([await read(first), await read(second)]).toEqual(['one', 'two']);
  });

  test('IDS content is validated in every form, and a bad write leaves nothing', async () => {
    const { store, write, read } = await open();
    const forms = [
      (value) => value,
      JSON.stringify,
      (value) => Buffer.from(`\uFEFF${JSON.stringify(value)}`),
      (value) => new Blob([JSON.stringify(value)]).stream(),
    ];
    const before = await listObjects(store, '');
    for (const form of forms)
      await expect(write(form(documentOf({ keywords: [1] })), { fileCategory: 'IDS' })).rejects.toThrow(
        '/keywords/0: must be string, not a number',
      );
    await expect(write('{"a":', { fileCategory: 'IDS' })).rejects.toMatchObject({ code: 'INVALID_JSON' });
    await expect(write(documentOf())).rejects.toThrow('Only the category IDS takes an object');
    await expect(write('x', { fileCategory: 'RAW' })).rejects.toThrow('fileCategory');
    await expect(write(createReadStream('/no/such/file'))).rejects.toThrow('ENOENT');
    expect(await listObjects(store, '')).toEqual(before);
    for (const form of forms)
      expect(JSON.parse(await read(await write(form(documentOf()), { fileCategory: 'IDS' })))).toEqual(
        documentOf(),
      );
  });

  test('writeIds names its file, and a detached file inherits nothing', async () => {
    const { context, read } = await open({ customTags: ['lab'] });
    const contentObj = documentOf({ operator: { name: '', age: NaN } });
    const file = await context.writeIds({ contentObj, fileSuffix: '1.json', fileCategory: 'TMP' });
    expect(file.fileKey).toBe('local/files/TMP/day 1/a.csv/common-scan-1.json');
    expect(JSON.parse(await read(file)).operator.age).toBeNull();
    const detached = await context.writeDetachedFile({
      content: 'x',
      fileName: 'r.txt',
      fileCategory: 'PROCESSED',
    });
    expect(detached.fileKey).toBe('local/pipeline/PROCESSED/r.txt');
    expect((await context.readFile(detached)).customTags).toEqual([]);
  });

  test('metadata and tags are inherited and merged, in a new version', async () => {
    const { context, write } = await open({ customMetadata: { site: 'Basel' }, customTags: ['lab'] });
    await expect(write('x', { customMetadata: { site: 'Bern' } })).rejects.toThrow(
      'cannot set them again: site',
    );
    await expect(write('x', { customMetadata: { 'a=b': 'c' } })).rejects.toThrow('must be letters');
    const first = await write('x', { customMetadata: { step: '1' }, labels: [{ name: 'a', value: '1' }] });
    const second = await context.updateMetadataTags(first, {
      customMetadata: { step: null },
      customTags: ['done'],
    });
    expect((await context.readFile(first)).customMetadata).toEqual({ site: 'Basel', step: '1' });
    const { customMetadata, customTags } = await context.readFile(second);
    expect([customMetadata, customTags]).toEqual([{ site: 'Basel' }, ['done', 'lab']]);
    expect(await context.updateMetadataTags(second, {})).toEqual(second);
    const third = await context.addAttributes(second, {
      customTags: ['x'],
      labels: [{ name: 'a', value: '2' }],
    });
    expect((await context.getLabels(third)).map(({ value }) => value)).toEqual(['1', '2']);
  });

  test('labels that are added at once are all kept', async () => {
    const {
      context,
      input: { inputFile },
    } = await open();
    await Promise.all([...'abcdea'].map((value) => context.addLabels(inputFile, [{ name: 'n', value }])));
    const labels = await context.getLabels(inputFile);
    expect(labels.map(({ value }) => value).sort()).toEqual([...'abcde']);
    expect(await context.deleteLabels(inputFile, [labels[0].id])).toEqual(labels.slice(1));
  });
});
