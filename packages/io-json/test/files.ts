import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { readdir, readFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { DataframeType, rowsFromBatch } from '@quarrykit/io-core';
import { afterAll } from 'vitest';
import { JsonFileReader, JsonFileWriter, jsonl } from '../src/index.js';

const root = mkdtempSync(join(tmpdir(), 'io-json-'));
afterAll(() => rmSync(root, { recursive: true }));

export const newFolder = () => mkdtempSync(join(root, 'case-'));

export function saved(content, name = 'data.jsonl') {
  const path = join(newFolder(), name);
  writeFileSync(path, content);
  return path;
}

export async function read(path, options = {}) {
  await using reader = new JsonFileReader({ path, ...options });
  return await reader.read();
}

export const readTable = (path, options = {}) =>
  read(path, { ...options, dataframeType: DataframeType.arrow });
export const readThroughArrow = async (path, options = {}) =>
  (await readTable(path, options)).batches.flatMap((batch) => rowsFromBatch(batch));

export async function written(data, options = {}) {
  const path = newFolder();
  await JsonFileWriter.use({ path, ...options }, (writer) => writer.write(data));
  return path;
}

/** The text of each data file of a folder. */
export async function textsIn(path) {
  const names = (await readdir(path)).filter((name) => name.startsWith('chunk-')).sort();
  return Promise.all(names.map((name) => readFile(join(path, name), 'utf8')));
}

/** Decodes content that arrives in buffers of this size. */
export async function decodeInChunks(content, size) {
  const bytes = Buffer.from(content);
  const source = {
    name: 'chunked',
    size: bytes.length,
    read: async ({ start, end }) => bytes.subarray(start, end),
    async *stream() {
      for (let at = 0; at < bytes.length; at += size) yield bytes.subarray(at, at + size);
    },
  };
  const rows = [];
  for await (const some of jsonl.decodeRows(source, { batchSize: 3 })) rows.push(...some);
  return rows;
}
