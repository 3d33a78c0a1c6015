import { DataframeType, writeFile } from '@quarrykit/io-core';
import { JsonFileReader, jsonl } from '@quarrykit/io-json';
import { ParquetFileReader } from '@quarrykit/io-parquet';
import { openStore, type ObjectStore } from '@quarrykit/objectstore';
import { programPath, startMinio } from '@quarrykit/test-servers';
import { asyncBufferFromFile, parquetMetadataAsync } from 'hyparquet';
import assert from 'node:assert/strict';
import { createReadStream } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { jobs } from '../io/jobs.js';
import { timePythonPeers } from '../io/python-peers.js';
import { printJob, type Standard } from '../io/report.js';
import { Sample } from '../io/sample.js';
import { batchesOf, shapes } from '../io/shapes.js';
import type { Timing } from '../io/time-job.js';
import { measureProcess } from '../measure.js';
import type { SuiteContext } from '../suite.js';

const timeJob = fileURLToPath(new URL('../io/time-job.js', import.meta.url));

/**
 * Runs every job on the files in `scratch`, each contender in a process of its own. Every one must give the rows of
 * `rows.jsonl`.
 */
async function compareJobs(
  context: SuiteContext,
  data: string,
  engines: RegExp,
  standard: Standard,
): Promise<void> {
  const { scratch, rounds } = context;
  const input = new JsonFileReader({ path: join(scratch, 'rows.jsonl') });
  const expected = await Sample.of(input.readBatches());
  const cases = Object.values(jobs).flatMap((job) => job.python.filter((name) => engines.test(name)));
  const inPython = await timePythonPeers(context, cases, expected);

  for (const [title, job] of Object.entries(jobs)) {
    const timings = new Map<string, { seconds: number }>();
    for (const name of Object.keys(job.contenders)) {
      const { stdout } = await measureProcess([
        process.execPath,
        timeJob,
        scratch,
        title,
        name,
        String(rounds),
      ]);
      const timing = JSON.parse(stdout!) as Timing;
      assert.equal(timing.digest, expected.digest(), `${name} gave other rows in ${title}`);
      timings.set(name, timing);
    }
    for (const name of job.python.filter((name) => inPython.has(name)))
      timings.set(name.split(' ')[0]!, { seconds: inPython.get(name)! });
    printJob(`${title}: ${data}`, timings, job.target, standard);
  }
}

async function oneColumnFromMinio(file: string): Promise<void> {
  const minio = await startMinio();
  assert(minio);
  try {
    const bucket = openStore(await minio.createBucket(), minio.options);
    const { size } = await bucket.put('rows.parquet', createReadStream(file));
    let fetched = 0;
    const store: ObjectStore = {
      locate: bucket.locate.bind(bucket),
      head: bucket.head.bind(bucket),
      put: bucket.put.bind(bucket),
      list: bucket.list.bind(bucket),
      delete: bucket.delete.bind(bucket),
      async *get(key, options) {
        for await (const bytes of bucket.get(key, options)) {
          fetched += bytes.length;
          yield bytes;
        }
      },
    };
    const options = {
      store,
      path: 'rows.parquet',
      columns: ['column_name'],
      dataframeType: DataframeType.arrow,
    };
    await using reader = new ParquetFileReader(options);
    assert.equal((await reader.read()).numRows, 1_000_000);
    const { row_groups: groups } = await parquetMetadataAsync(await asyncBufferFromFile(file));
    const own = groups
      .flatMap(({ columns }) =>
        columns.filter((it) => it.meta_data!.path_in_schema[0] === options.columns[0]),
      )
      .reduce((sum, it) => sum + Number(it.meta_data!.total_compressed_size), 0);
    const share = (bytes: number): string => `${((100 * bytes) / size).toFixed(1)}%`;
    console.log(
      `\nOne column of twelve from MinIO\n  ${share(fetched)} of the file was fetched; the column is ${share(own)}`,
    );
  } finally {
    await minio.stop();
  }
}

const inFull: Standard = (ours, theirs, ratio) => theirs >= ratio * ours;
const withinAQuarter: Standard = (ours, theirs, ratio) => theirs >= 0.75 * ratio * ours;
const within50Milliseconds: Standard = (ours, theirs) => ours <= theirs + 0.05;

export async function run(context: SuiteContext): Promise<void> {
  await measureProcess([programPath('python')!, context.peer('io_peers.py'), 'make', context.scratch]);
  await compareJobs(context, '1M catalog rows', /./, inFull);
  await oneColumnFromMinio(join(context.scratch, 'rows.parquet'));
}

/** pyarrow writes the Parquet files, so that we do not read a layout of our own choosing. */
const TO_PARQUET = `import sys, pyarrow.json, pyarrow.parquet
pyarrow.parquet.write_table(pyarrow.json.read_json(sys.argv[1]).combine_chunks(), sys.argv[2], row_group_size=50_000)`;

export async function runOnOtherShapes(context: SuiteContext): Promise<void> {
  const files = ['rows.jsonl', 'rows.parquet'].map((name) => join(context.scratch, name));
  for (const [name, shape] of Object.entries(shapes)) {
    await writeFile(jsonl, { path: files[0]! }, batchesOf(shape));
    await measureProcess([programPath('python')!, '-c', TO_PARQUET, ...files]);
    await compareJobs(
      context,
      name,
      /^pandas .*jsonl/,
      shape.rowCount <= 100 ? within50Milliseconds : withinAQuarter,
    );
  }
}
