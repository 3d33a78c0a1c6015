import { randomUUID } from 'node:crypto';
import { existsSync, mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { JsonFileReader, JsonFileWriter } from '@quarrykit/io-json';
import { ParquetFileReader, ParquetFileWriter } from '@quarrykit/io-parquet';
import { copyObject, DownloadCache, listObjects, type ObjectStore, openStore } from '@quarrykit/objectstore';
import { type MinioServer, startMinio } from '@quarrykit/test-servers';
import { afterAll } from 'vitest';

export const formats = [
  { format: 'Parquet', extension: '.parquet', Reader: ParquetFileReader, Writer: ParquetFileWriter },
  { format: 'JSON', extension: '.json', Reader: JsonFileReader, Writer: JsonFileWriter },
] as const;

const root = mkdtempSync(join(tmpdir(), 'quarrykit-io-test-'));
afterAll(() => rmSync(root, { recursive: true, force: true }));

export const newFolder = () => join(root, randomUUID());
export const newCache = () => new DownloadCache({ folder: newFolder() });

/** MinIO with one bucket, for the length of a test file. */
export async function minioForFile(): Promise<(MinioServer & { newUri(): string }) | undefined> {
  const minio = await startMinio();
  if (!minio) return undefined;
  afterAll(() => minio.stop());
  const bucket = await minio.createBucket();
  return { ...minio, newUri: () => `${bucket}/${randomUUID()}` };
}

/** Each kind of store, with a way to get an empty one. */
export function placesWith(minio: Awaited<ReturnType<typeof minioForFile>>) {
  return [
    { place: 'a folder', newStore: () => openStore(newFolder()) },
    ...(minio ? [{ place: 'MinIO', newStore: () => openStore(minio.newUri(), minio.options) }] : []),
  ];
}

export function everyPair(minio: Awaited<ReturnType<typeof minioForFile>>) {
  return placesWith(minio).flatMap((place) => formats.map((format) => ({ ...place, ...format })));
}

export const users = (count: number, first = 0) =>
  Array.from({ length: count }, (_, i) => ({ id: first + i, name: `user ${first + i}` }));

export async function keysIn(store: ObjectStore, prefix = '') {
  return (await listObjects(store, prefix)).map(({ key }) => key);
}

/** What another tool would take for data. */
export async function dataKeysIn(store: ObjectStore, prefix = '') {
  return (await keysIn(store, prefix)).filter((key) => !/(^|\/)_/.test(key));
}

export function filesIn({ folder }: DownloadCache) {
  const entries = existsSync(folder) ? readdirSync(folder, { recursive: true, withFileTypes: true }) : [];
  return entries.filter((entry) => entry.isFile());
}

export async function readAll<Frame>(reader: { read(): Promise<Frame>; close(): Promise<void> }) {
  try {
    return await reader.read();
  } finally {
    await reader.close();
  }
}

export async function collect<T>(items: AsyncIterable<T>) {
  const all = [];
  for await (const item of items) all.push(item);
  return all;
}

type Hook = (call: 'put' | 'copy' | 'delete', key: string) => unknown;

/** The store, with `before` run ahead of each change to it. */
export function intercepted(store: ObjectStore, before: Hook): ObjectStore {
  return {
    locate: (key) => store.locate(key),
    get: (key, options) => store.get(key, options),
    head: (key, options) => store.head(key, options),
    list: (prefix, options) => store.list(prefix, options),
    put: async (key, body, options) => (await before('put', key), store.put(key, body, options)),
    copy: async (from, to) => (
      await before('copy', to),
      copyObject({ store, key: from }, { store, key: to })
    ),
    delete: async (keys, options) => (await before('delete', keys[0] ?? ''), store.delete(keys, options)),
    ...(store.localPath && { localPath: (key: string) => store.localPath!(key) }),
  };
}

/** Holds back whoever calls `pass`, until `open`. */
export function gate() {
  let open!: () => void, arrive!: () => void;
  const opened = new Promise<void>((resolve) => (open = resolve));
  const reached = new Promise<void>((resolve) => (arrive = resolve));
  return { open, reached, pass: () => (arrive(), opened) };
}
