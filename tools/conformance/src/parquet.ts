/**
 * Usage: node dist/parquet.js <folder>
 *
 * Holds every Parquet file under a folder, such as a copy of apache/parquet-testing, to pyarrow: it must read to
 * the same values, and keep its types and values through `quarrykit convert`. A file that pyarrow refuses must either
 * be read or give an error that names it.
 */
import type { Row } from '@quarrykit/io-core';
import { ParquetFileReader } from '@quarrykit/io-parquet';
import { messageOf } from '@quarrykit/objectstore';
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { assertSameValues, readWithPyarrow, type Reading } from './pyarrow.js';

const command = fileURLToPath(new URL('../../../apps/worker/bin/quarrykit.js', import.meta.url));

async function check(path: string, copy: string, expected: Reading): Promise<Row[] | undefined> {
  await using reader = new ParquetFileReader({ path });
  if (expected.error !== undefined) {
    await reader
      .read()
      .catch((error: unknown) => assert.ok(messageOf(error).includes(path), messageOf(error)));
    return undefined;
  }
  const rows = await reader.read();
  assertSameValues(rows, expected);
  if (basename(path) === 'int96_from_spark.parquet')
    assert.equal((rows[2]?.a as Date).getUTCFullYear(), 9999);
  await promisify(execFile)(process.execPath, [command, 'convert', path, copy]);
  return rows;
}

const folder = process.argv[2];
if (!folder) throw new Error('Give the folder of Parquet files to check.');
const names = readdirSync(folder, { recursive: true, encoding: 'utf8' }).filter((name) =>
  name.endsWith('.parquet'),
);
assert.ok(names.length > 0, `There are no Parquet files in ${folder}.`);

const copies = mkdtempSync(join(tmpdir(), 'quarrykit-conformance-'));
const copyOf = (index: number): string => join(copies, `${index}.parquet`);
const failures = new Map<string, string>();
try {
  const originals = readWithPyarrow(names.map((name) => join(folder, name)));
  const rows: (Row[] | undefined)[] = [];
  for (const [index, name] of names.entries()) {
    try {
      rows[index] = await check(join(folder, name), copyOf(index), originals[index]!);
    } catch (error) {
      failures.set(name, messageOf(error));
    }
  }
  for (const [index, converted] of readWithPyarrow(names.map((_, index) => copyOf(index))).entries()) {
    if (!rows[index]) continue;
    try {
      assertSameValues(rows[index], converted);
      assert.deepEqual(converted.types, originals[index]!.types);
    } catch (error) {
      failures.set(names[index]!, `after conversion: ${messageOf(error)}`);
    }
  }
} finally {
  rmSync(copies, { recursive: true, force: true });
}

for (const [name, problem] of failures) console.error(`${name}: ${problem.slice(0, 2000)}\n`);
console.log(`${names.length - failures.size} of ${names.length} Parquet files agree with pyarrow.`);
process.exitCode = failures.size > 0 ? 1 : 0;
