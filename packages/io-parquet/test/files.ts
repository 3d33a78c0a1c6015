import { rowsFromBatch, type ByteSource, type DecodeOptions } from '@quarrykit/io-core';
import { programPath } from '@quarrykit/test-servers';
import type { RecordBatch, Schema } from 'apache-arrow';
import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { afterAll } from 'vitest';
import { parseFooter, serializeFooter, type Footer } from '../src/footer.js';
import { parquet } from '../src/index.js';

const root = mkdtempSync(join(tmpdir(), 'quarrykit-parquet-'));
afterAll(() => rmSync(root, { recursive: true, force: true }));

export const newFolder = () => mkdtempSync(join(root, 'case-'));

export const pythonPath = programPath('python');

/** Runs a script in which `path` is set, and returns what it prints. */
export function python(script: string, path: string) {
  const prelude =
    'import sys, json, datetime, decimal, pyarrow as pa, pyarrow.parquet as pq; path = sys.argv[1]';
  const source = `${prelude}\nif True:\n ${script.replace(/^\s*\n/, '').replace(/\n/g, '\n ')}`;
  return execFileSync(pythonPath!, ['-c', source, path], { encoding: 'utf8' });
}

/** The bytes that a script writes to `path`. */
export function writtenBy(script: string) {
  const path = join(newFolder(), 'file.parquet');
  python(script, path);
  return readFileSync(path);
}

export function sourceOf(bytes: Uint8Array) {
  const source = {
    name: 'sample.parquet',
    size: bytes.length,
    bytesRead: 0,
    largestRead: 0,
    async read({ start, end }) {
      source.bytesRead += end - start;
      source.largestRead = Math.max(source.largestRead, end - start);
      return bytes.subarray(start, end);
    },
    stream: () => Readable.from([bytes]),
  } satisfies ByteSource & Record<string, unknown>;
  return source;
}

export function encoded(batches: RecordBatch[], schema: Schema = batches[0].schema, compression = 'snappy') {
  return buffer(parquet.encode(Readable.from(batches), { schema, compression }));
}

export async function decoded(file: Uint8Array | ByteSource, options: Partial<DecodeOptions> = {}) {
  const source = file instanceof Uint8Array ? sourceOf(file) : file;
  const batches: RecordBatch[] = [];
  for await (const batch of parquet.decode(source, { batchSize: 100_000, ...options })) batches.push(batch);
  return batches;
}

export async function rowsOf(file: Uint8Array | ByteSource, options?: Partial<DecodeOptions>) {
  return (await decoded(file, options)).flatMap((batch) => rowsFromBatch(batch));
}

/** The path of a copy that went through our decoder and encoder. */
export async function rewritten(file: Uint8Array) {
  const path = join(newFolder(), 'copy.parquet');
  const { schema } = await parquet.describe(sourceOf(file));
  writeFileSync(path, await encoded(await decoded(file), schema));
  return path;
}

export function withFooter(file: Buffer, change: (footer: Footer) => Partial<Footer>) {
  const footer = parseFooter(file);
  const pages = file.subarray(0, -8 - file.readUInt32LE(file.length - 8));
  return Buffer.concat([pages, serializeFooter({ ...footer, ...change(footer) })]);
}
