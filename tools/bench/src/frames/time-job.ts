/**
 * Usage: node time-job.js <job> <file>
 *
 * Prints the median seconds of three runs after a first, and the rows that the job found.
 */
import { createReadStream } from 'node:fs';
import { polars } from '@quarrykit/dataframe-polars';
import { DataframeType } from '@quarrykit/io-core';
import { CsvFileReader } from '@quarrykit/io-csv';
import { ParquetFileReader } from '@quarrykit/io-parquet';
import Papa from 'papaparse';
import { median } from '../median.js';

/** Papa Parse alone, on a stream: arrays of strings, with no types. */
function parse(path: string, keep: boolean): Promise<number> {
  const kept: string[][][] = [];
  let count = -1;
  return new Promise((resolve, reject) =>
    Papa.parse<string[]>(createReadStream(path, 'utf8'), {
      chunk({ data }) {
        count += data.length;
        if (keep) kept.push(data);
      },
      complete: () => resolve(count),
      error: reject,
    }),
  );
}

const jobs: Record<string, (path: string) => Promise<number>> = {
  async csv(path) {
    await using reader = new CsvFileReader({ path, dataframeType: DataframeType.arrow });
    return (await reader.read()).numRows;
  },
  parser: (path) => parse(path, true),
  'parser-dropping': (path) => parse(path, false),
  async polars(path) {
    await using reader = new ParquetFileReader({ path, dataframeType: polars });
    return (await reader.read()).height;
  },
};

const [job, path] = process.argv.slice(2) as [string, string];
const times = [];
let rows = 0;
for (let run = 0; run < 4; run++) {
  const started = performance.now();
  rows = await jobs[job]!(path);
  times.push((performance.now() - started) / 1000);
}
console.log(JSON.stringify({ seconds: median(times.slice(1)), rows }));
