import { DataframeType, writeFile } from '@quarrykit/io-core';
import { JsonFileReader, jsonl } from '@quarrykit/io-json';
import { parquet, ParquetFileReader } from '@quarrykit/io-parquet';
import { openStore, type ObjectStore } from '@quarrykit/objectstore';
import { programPath, startMinio } from '@quarrykit/test-servers';
import assert from 'node:assert/strict';
import { createReadStream, rmSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { jobs } from '../io/jobs.js';
import { Sample } from '../io/sample.js';
import { batchesOf, shapes } from '../io/shapes.js';
import { compare, measureProcess, type Measurement } from '../measure.js';
import type { SuiteContext } from '../suite.js';

const timeJob = fileURLToPath(new URL('../io/time-job.js', import.meta.url));

/** Runs every job on the files in `scratch`. Each contender in Node must give the rows of `rows.jsonl`. */
async function compareJobs(
  { scratch, rounds, peer }: SuiteContext,
  data: string,
  engines: RegExp,
): Promise<void> {
  const expected = (
    await Sample.of(new JsonFileReader({ path: join(scratch, 'rows.jsonl') }).readBatches())
  ).digest();
  for (const [title, job] of Object.entries(jobs)) {
    const contenders: Record<string, () => Promise<Measurement>> = {};
    for (const name of Object.keys(job.contenders)) {
      contenders[name] = async () => {
        const { stdout } = await measureProcess([process.execPath, timeJob, scratch, title, name]);
        rmSync(join(scratch, 'out'), { recursive: true, force: true });
        const { digest, ...measured } = JSON.parse(stdout!) as Measurement & { digest: string };
        assert.equal(digest, expected, `${name} gave other rows in ${title}`);
        return measured;
      };
    }
    for (const name of job.python.filter((name) => engines.test(name))) {
      contenders[name.split(' ')[0]!] = async () => {
        const { stdout } = await measureProcess([
          programPath('python')!,
          peer('io_peers.py'),
          'time',
          scratch,
          name,
        ]);
        return { seconds: (JSON.parse(stdout!) as Record<string, number>)[name]! / 1000 };
      };
    }
    await compare(`${title}: ${data}`, rounds, contenders);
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
    console.log(
      `\nOne column of twelve from MinIO\n  ${((100 * fetched) / size).toFixed(1)}% of the file's bytes`,
    );
  } finally {
    await minio.stop();
  }
}

export async function run(context: SuiteContext): Promise<void> {
  await measureProcess([programPath('python')!, context.peer('io_peers.py'), 'make', context.scratch]);
  await compareJobs(context, '1M catalog rows', /./);
  await oneColumnFromMinio(join(context.scratch, 'rows.parquet'));
}

export async function runOnOtherShapes(context: SuiteContext): Promise<void> {
  for (const [name, shape] of Object.entries(shapes)) {
    await writeFile(jsonl, { path: join(context.scratch, 'rows.jsonl') }, batchesOf(shape));
    await writeFile(parquet, { path: join(context.scratch, 'rows.parquet') }, batchesOf(shape));
    await compareJobs(context, name, /^pandas .*jsonl/);
  }
}
