import { randomUUID } from 'node:crypto';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { writeFile } from '@quarrykit/io-core';
import { afterAll } from 'vitest';
import { CsvFileReader, csvFormat } from '../dist/index.js';

const root = mkdtempSync(join(tmpdir(), 'quarrykit-csv-test-'));
afterAll(() => rmSync(root, { recursive: true, force: true }));

export const newPath = (extension = '') => join(root, randomUUID() + extension);

export async function readPath(path, options = {}) {
  await using reader = new CsvFileReader({ path, ...options });
  return await reader.read();
}

export function read(content, options) {
  const path = newPath('.csv');
  writeFileSync(path, content);
  return readPath(path, options);
}

export async function written(data, options = {}) {
  const path = newPath('.csv');
  await writeFile(csvFormat(options), { path, schema: options.schema }, data);
  return readFileSync(path, 'utf8');
}
