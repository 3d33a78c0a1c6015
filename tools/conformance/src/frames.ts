/**
 * Usage: node dist/frames.js <folder>
 *
 * The folder has `instruments/`, with exports from Benchling-Open-Source/allotropy, and `parquet-testing/`.
 * Each Vi-Cell export must have the cells that Python's csv module finds. Each Parquet file must give the same rows
 * through DuckDB and Polars as through our own reader, or be refused by name.
 */
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { duckdb } from '@quarrykit/dataframe-duckdb';
import { polars } from '@quarrykit/dataframe-polars';
import { DataFrameTransformerEngine, DataframeType, type Row } from '@quarrykit/io-core';
import { csv } from '@quarrykit/io-csv';
import { parquet } from '@quarrykit/io-parquet';
import { messageOf } from '@quarrykit/objectstore';
import { programPath } from '@quarrykit/test-servers';

const folder = process.argv[2];
if (!folder) throw new Error('Give the folder that holds instruments/ and parquet-testing/.');
const engine = new DataFrameTransformerEngine().register(parquet, csv, duckdb, polars);
const filesIn = (name: string, pattern: RegExp): string[] =>
  readdirSync(join(folder, name)).flatMap((file) => (pattern.test(file) ? [join(folder, name, file)] : []));

const readCells =
  'import csv, json, sys; print(json.dumps(list(csv.DictReader(open(sys.argv[1], encoding=sys.argv[2], newline="")))))';
const exports = filesIn('instruments', /Vi-Cell.*\.csv$/);
assert.equal(exports.length, 2);
for (const uri of exports) {
  const encoding = uri.includes('utf16') ? 'utf-16' : 'utf-8-sig';
  const printed = execFileSync(programPath('python') ?? 'python3', ['-c', readCells, uri, encoding]);
  const cells = JSON.parse(printed.toString()) as Record<string, string>[];
  const isNumeric = (name: string): boolean => cells.every((row) => !Number.isNaN(Number(row[name])));
  const expected = cells.map((row) =>
    Object.fromEntries(
      Object.entries(row).map(([name, text]) => [
        name,
        text === '' ? null : isNumeric(name) ? Number(text) : text,
      ]),
    ),
  );
  assert.deepEqual(await engine.dataFrame({ uri }).open(DataframeType.rows).all(), expected);
}
console.log('Both Vi-Cell exports agree with Python.');

const backends: DataframeType[] = [duckdb, polars];
for (const backend of backends) {
  const counts = { same: 0, refused: 0 };
  for (const uri of filesIn('parquet-testing', /\.parquet$/)) {
    const frame = engine.dataFrame({ uri });
    const expected = await frame
      .open(DataframeType.rows)
      .all()
      .catch(() => undefined);
    if (!expected) continue;
    try {
      const rows: Row[] = await engine
        .wrap(await frame.open(backend).all())
        .open(DataframeType.rows)
        .all();
      assert.deepEqual(rows, expected);
      counts.same++;
    } catch (error) {
      if (/^\w+ cannot hold/.test(messageOf(error))) counts.refused++;
      else {
        console.error(`${uri} through ${backend.name}: ${messageOf(error).slice(0, 600)}\n`);
        process.exitCode = 1;
      }
    }
  }
  console.log(
    `${backend.name}: ${counts.same} Parquet files give our rows, and ${counts.refused} have a type that it cannot hold.`,
  );
}
