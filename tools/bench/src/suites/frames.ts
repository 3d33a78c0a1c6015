/** CSV, Polars and DuckDB beside their alternatives, and frames between Temporal activities. */
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { sql } from '@quarrykit/dataframe-duckdb';
import { writeFile } from '@quarrykit/io-core';
import { csv } from '@quarrykit/io-csv';
import { ParquetFileWriter } from '@quarrykit/io-parquet';
import { programPath } from '@quarrykit/test-servers';
import { passThroughWorkflow } from '../frames/workflow-run.js';
import { batchesOf, shapes } from '../io/shapes.js';
import { compare, type Measurement, measureProcess, quarrykit } from '../measure.js';
import type { SuiteContext } from '../suite.js';

const timeJob = fileURLToPath(new URL('../frames/time-job.js', import.meta.url));

/** Timed as time-job.js times ours. */
const timePandas = `
import json, statistics, sys, time, pandas
times = []
for _ in range(4):
    started = time.perf_counter()
    rows = len(getattr(pandas, sys.argv[1])(sys.argv[2]))
    times.append(time.perf_counter() - started)
print(json.dumps({"seconds": statistics.median(times[1:]), "rows": rows}))
`;

function contenders(
  path: string,
  rows: number,
  jobs: Record<string, string>,
): Record<string, () => Promise<Measurement>> {
  const timed = (name: string, job: string) => async (): Promise<Measurement> => {
    const program =
      name === 'pandas' ? [programPath('python')!, '-c', timePandas] : [process.execPath, timeJob];
    const { stdout, megabytes } = await measureProcess([...program, job, path]);
    const found = JSON.parse(stdout!) as { seconds: number; rows: number };
    assert.equal(found.rows, rows, `${name} found another number of rows`);
    return { seconds: found.seconds, megabytes };
  };
  return Object.fromEntries(Object.entries(jobs).map(([name, job]) => [name, timed(name, job)]));
}

export async function reading({ scratch, rounds, peer }: SuiteContext): Promise<void> {
  const [source, path] = [join(scratch, 'rows.parquet'), join(scratch, 'rows.csv')];
  await measureProcess([programPath('python')!, peer('io_peers.py'), 'make', scratch]);
  const toPolars = contenders(source, 1_000_000, { quarrykit: 'polars', pandas: 'read_parquet' });
  await compare('Parquet → Polars frame: 1M catalog rows', rounds, toPolars);

  const jobs = {
    quarrykit: 'csv',
    'Papa Parse, keeping its rows': 'parser',
    'Papa Parse, dropping its rows': 'parser-dropping',
    pandas: 'read_csv',
  };
  await measureProcess([...quarrykit, 'convert', source, path]);
  await compare('CSV → Arrow: 1M catalog rows', rounds, contenders(path, 1_000_000, jobs));
  for (const name of ['500 columns', 'long non-ASCII text', 'mostly null', '100 rows']) {
    const { rowCount } = await writeFile(csv, { path }, batchesOf(shapes[name]!));
    await compare(`CSV → Arrow: ${name}`, rounds, contenders(path, rowCount, jobs));
  }
}

export async function groupBy({ scratch, rounds }: SuiteContext): Promise<void> {
  const [path, rows] = [join(scratch, 'orders'), 50_000_000];
  const orders = sql(
    `select i as id, 'shop ' || i % 1000 as shop, hash(i) % 20000000 as customer, i % 10 as total from range(${rows}) t(i)`,
  );
  await ParquetFileWriter.use({ path, chunkSize: 1_000_000 }, (writer) => writer.write(orders));
  const by = (key: string) => async (): Promise<Measurement> => {
    const query = `select sum(n) as n, sum(total) as total from (select ${key}, count(*) as n, sum(total) as total from orders group by ${key})`;
    // DuckDB's limit covers only its own buffers, so it is set to leave room for the rest of the process.
    const options = ['--table', `orders=${path}`, '--memory-limit', '640MB', '--json'];
    const measured = await measureProcess([...quarrykit, 'sql', query, ...options]);
    assert.deepEqual(JSON.parse(measured.stdout!), { n: rows, total: rows * 4.5 });
    assert((measured.megabytes ?? 0) * 2 ** 20 < 1e9, `The process took ${measured.megabytes!} MB.`);
    return measured;
  };
  await compare('quarrykit sql: a group-by over 50M rows of Parquet, within 1 GB', rounds, {
    '1,000 groups': by('shop'),
    '18M groups, which spill': by('customer'),
  });
}

export const workflow = (): Promise<void> => passThroughWorkflow(5_000_000);
