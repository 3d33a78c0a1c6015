/** Validation beside Python's jsonschema, tables, many small inputs, and a 2 GB input. It needs 12 GB of disk. */
import assert from 'node:assert/strict';
import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { crc32 } from 'node:zlib';
import { IdsSchema } from '@quarrykit/ids-context';
import { programPath, startMinio } from '@quarrykit/test-servers';
import { compare, measureProcess, quarrykit, type Measurement } from '../measure.js';
import type { SuiteContext } from '../suite.js';

const example = fileURLToPath(new URL('../../../../examples/plate-reader', import.meta.url));
const schemaPath = join(example, 'ids/common/plate-reader/v1.0.0/schema.json');

const pythonPeer = `
import json, sys, time, jsonschema
schema, document = (json.load(open(path)) for path in sys.argv[1:])
started = time.perf_counter()
assert not list(jsonschema.Draft7Validator(schema).iter_errors(document))
print(time.perf_counter() - started)`;

const copyTask = `
import { createReadStream } from 'node:fs';
import { crc32 } from 'node:zlib';
export async function main({ inputFile }, context) {
  const { form, level } = context.pipelineConfig;
  const file = await context.readFile(inputFile, { form });
  const content = file.fileObj ?? createReadStream(file.download);
  const options = { fileName: 'copy', fileCategory: 'PROCESSED', gzipCompressLevel: Number(level) };
  const output = await context.writeFile({ content, ...options });
  let checksum = 0;
  for await (const chunk of (await context.readFile(output, 'fileObj')).fileObj) checksum = crc32(chunk, checksum);
  return { checksum, megabytes: process.resourceUsage().maxRSS / 1024 };
}`;

function millionPoints(): object {
  const scale = Array.from({ length: 1000 }, (_, index) => index);
  const value = scale.map((row) =>
    scale.map((column) => ((row + column) % 97 ? Math.round(1e4 * Math.sin(row * column)) / 1e3 : null)),
  );
  const dimensions = ['row', 'column'].map((name) => ({ name, unit: null, scale }));
  const cube = { name: 'scan', run_index: 0, time_s: null, wavelength_nm: null, marks: [], dimensions };
  const name = { '@idsNamespace': 'common', '@idsType': 'plate-reader', '@idsVersion': 'v1.0.0' };
  return { ...name, runs: [], datacubes: [{ ...cube, measures: [{ name: 'signal', unit: null, value }] }] };
}

async function documents({ scratch, rounds }: SuiteContext): Promise<void> {
  const path = join(scratch, 'cube.json');
  writeFileSync(path, JSON.stringify(millionPoints()));
  const [schema, document] = [schemaPath, path].map((file): unknown =>
    JSON.parse(readFileSync(file, 'utf8')),
  );
  const python = programPath('python');
  const peerRuns: Measurement[] = [];
  await compare('Validating a cube of 1M points, in memory, compiling included', rounds, {
    Quarrykit() {
      const started = performance.now();
      new IdsSchema(schema).validate(document);
      return Promise.resolve({ seconds: (performance.now() - started) / 1000 });
    },
    ...(python && {
      async 'Python jsonschema'() {
        peerRuns.push(await measureProcess([python, '-c', pythonPeer, schemaPath, path]));
        return { seconds: Number(peerRuns.at(-1)!.stdout) };
      },
    }),
  });
  const ids = (...args: string[]): Promise<Measurement> => measureProcess([...quarrykit, 'ids', ...args]);
  const out = ['--out', join(scratch, 'tables'), '--overwrite'];
  await compare('The same, as whole processes', rounds, {
    'ids validate': () => ids('validate', path, '--schema', schemaPath),
    ...(python && { 'Python jsonschema': () => Promise.resolve(peerRuns.pop()!) }),
    'ids tables': () => ids('tables', path, '--schema', schemaPath, ...out),
  });

  const [inputs, store] = [join(scratch, 'plates'), join(scratch, 'plate-store')];
  mkdirSync(inputs);
  const sample = readFileSync(join(example, 'samples/protein-96.csv'));
  for (let index = 0; index < 1000; index++) writeFileSync(join(inputs, `${index}.csv`), sample);
  await compare('1,000 exports of 96 wells', rounds, {
    'ids run'() {
      rmSync(store, { recursive: true, force: true });
      return ids('run', example, inputs, '--store', store);
    },
    'ids tables': () => ids('tables', store, ...out),
  });
}

async function largeInput({ scratch }: SuiteContext): Promise<void> {
  const input = join(scratch, 'large.txt');
  let checksum = 0;
  function* blocks(): Generator<Buffer> {
    for (let index = 0; index < 2050; index++) {
      const block = Buffer.alloc(1 << 20, `${index},0.031,2.368\n`);
      checksum = crc32(block, checksum);
      yield block;
    }
  }
  await writeFile(input, blocks());
  writeFileSync(
    join(scratch, 'config.json'),
    JSON.stringify({ functions: [{ slug: 'copy', function: 'main.main' }] }),
  );
  writeFileSync(join(scratch, 'main.mjs'), copyTask);

  const minio = await startMinio();
  const copy = (store: string, form: string, level: number) => async (): Promise<Measurement> => {
    const settings = ['--set', `form=${form}`, '--set', `level=${level}`];
    const measured = await measureProcess(
      [...quarrykit, 'ids', 'run', scratch, input, '--store', store, '--json', ...settings],
      minio?.env,
    );
    const { result } = JSON.parse(measured.stdout!) as { result: { checksum: number; megabytes: number } };
    assert.equal(result.checksum, checksum);
    if (!store.startsWith('s3:')) rmSync(store, { recursive: true });
    return { ...measured, megabytes: measured.megabytes! + result.megabytes };
  };
  try {
    const [folder, bucket] = [join(scratch, 'store'), await minio?.createBucket()];
    await compare(
      "2 GB read, written as a stream and read back; memory is the command's plus its task's",
      1,
      {
        'folder, fileObj': copy(folder, 'fileObj', 5),
        'folder, download': copy(folder, 'download', 5),
        ...(bucket && {
          'S3, fileObj, not gzipped': copy(bucket, 'fileObj', 0),
          'S3, download, gzipped': copy(bucket, 'download', 5),
        }),
      },
    );
  } finally {
    await minio?.stop();
  }
}

export async function run(context: SuiteContext): Promise<void> {
  await documents(context);
  await largeInput(context);
}
