import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { listObjects, openStore } from '@quarrykit/objectstore';
import { startMinio, startTemporal } from '@quarrykit/test-servers';
import { afterAll, expect, onTestFinished, test, vi } from 'vitest';
import { documentOf, schemaOf, text } from '../../../packages/ids-context/test/fixtures.js';
import { startService } from './temporal/deployment.js';
import { quarrykit, scratch } from './quarrykit.js';

const [minio, temporal] = await Promise.all([startMinio(), startTemporal()]);
afterAll(() => Promise.all([minio?.stop(), temporal?.stop()]));

const example = fileURLToPath(new URL('../../../examples/plate-reader', import.meta.url));
const jsonLines = (output) =>
  output
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));

function folderWith(files) {
  const folder = scratch();
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), typeof content === 'string' ? content : JSON.stringify(content));
  }
  return folder;
}

/** Writes an output under a new name, and then does what its input says. */
const obedient = {
  'task/config.json': { functions: [{ slug: 'obey', function: 'main.main' }] },
  'task/main.mjs': `
    import { existsSync, writeFileSync } from 'node:fs';
    export async function main(input, context) {
      const [order, marker] = (await context.readFile(input.inputFile)).body.toString().split(' ');
      await context.readFile(input.inputFile, 'download');
      const output = await context.writeFile({ content: order, fileName: crypto.randomUUID(), fileCategory: 'PROCESSED' });
      if (marker && existsSync(marker)) return output;
      if (marker) writeFileSync(marker, '');
      console.log('key', context.pipelineConfig.key, process.env.QUARRYKIT_CREDENTIAL_SHOP);
      if (order === 'throw') throw new Error('bad file');
      if (order === 'fatal') context.raiseFatalError('hopeless');
      if (order === 'exit') process.exit(3);
      if (order === 'hang') await new Promise(() => {});
      if (order === 'wait') await new Promise((resolve) => setTimeout(resolve, 100_000));
      if (order === 'stray') await new Promise(() => setTimeout(() => { throw new Error('stray'); }));
      while (order === 'spin');
      return output;
    }`,
};
const outputsIn = async (store, options) =>
  (await listObjects(openStore(store, options), 'local/files/PROCESSED')).map(({ key }) =>
    key.split('/').at(-2),
  );

test.for(['a folder', 'S3'])('the example goes from export to query on %s', async (kind, { skip }) => {
  skip(kind === 'S3' && !minio);
  const root = kind === 'S3' ? await minio.createBucket() : scratch();
  const ids = (...args) => quarrykit(args, { env: minio?.env });
  for (let round = 0; round < 2; round++)
    expect(
      await ids('ids', 'run', example, join(example, 'samples'), '--store', `${root}/lake`),
    ).toMatchObject({ code: 0, stdout: expect.stringMatching(/\/IDS\/.*protein-96.csv\/0.json\n$/) });
  expect((await ids('ids', 'validate', `${root}/lake/local`)).stdout).toBe(
    '1 document: 1 valid, 0 invalid.\n',
  );
  const tables = ['ids', 'tables', `${root}/lake`, '--out', `${root}/tables`];
  expect((await ids(...tables)).code).toBe(0);
  expect((await ids(...tables)).stderr).toContain('--overwrite');
  expect((await ids(...tables, '--overwrite')).code).toBe(0);
  const query = `select value from '${root}/tables/plate_reader_v1_datacubes_data' where dimension_0 = 1 and dimension_1 = 3`;
  expect(jsonLines((await ids('sql', query, '--json')).stdout)).toEqual([{ value: 0.55 }]);
});

test('each bad file fails alone, and leaves no output, temporary file or secret', async () => {
  const orders = ['exit', 'fine', 'hang', 'spin', 'stray', 'throw'];
  const inputs = Object.fromEntries(orders.map((order) => [`in/${order}`, order]));
  const cwd = folderWith({
    ...obedient,
    ...inputs,
    'in/other/fine': 'fine',
    'in/.hidden': 'throw',
    'c.json': { key: { ssm: '/lab/key' } },
  });
  const env = {
    TMPDIR: scratch(),
    QUARRYKIT_CREDENTIAL_LAB_KEY: 'hunter2',
    QUARRYKIT_CREDENTIAL_SHOP: 'other',
  };
  const { code, stdout, stderr } = await quarrykit(
    ['ids', 'run', 'task', 'in', 'missing', '--config', 'c.json', '--timeout', '8', '--json'],
    { cwd, env },
  );

  expect(code).toBe(1);
  const outcomes = jsonLines(stdout).map(({ input, status, result }) => [
    input.slice(cwd.length + 1),
    result.error?.code ?? result.error?.message ?? status,
  ]);
  expect(Object.fromEntries(outcomes)).toEqual({
    ...{
      'in/exit': 'TASK_CRASHED',
      'in/hang': 'TASK_CRASHED',
      'in/spin': 'TASK_TIMEOUT',
      'in/stray': 'stray',
    },
    ...{ 'in/throw': 'bad file', missing: 'NOT_FOUND', 'in/fine': 'completed', 'in/other/fine': 'completed' },
  });
  expect(stderr).toContain('key [redacted] undefined');
  expect(stderr).toContain('8 inputs: 2 done, 6 failed.');
  expect(await outputsIn(join(cwd, 'quarrykit-data'))).toEqual(['fine', 'fine']);
  expect(readdirSync(join(cwd, 'quarrykit-data/_ids/v1/bytes'))).toHaveLength(3);
  expect(readdirSync(env.TMPDIR)).toEqual([]);
});

test('Ctrl-C stops a run, and publishes nothing of the task at hand', async () => {
  const marker = join(scratch(), 'started');
  const cwd = folderWith({ ...obedient, a: `wait ${marker}` });
  const running = quarrykit(['ids', 'run', 'task', 'a'], { cwd });
  await vi.waitUntil(() => existsSync(marker), { timeout: 60_000 });
  running.child.kill('SIGINT');
  expect((await running).code).toBe(130);
  expect(await outputsIn(join(cwd, 'quarrykit-data'))).toEqual([]);
});

test('a TypeScript task runs as it is, and what it leaves running fails no other input', async () => {
  const cwd = folderWith({
    'task/config.json': obedient['task/config.json'],
    'task/delay.ts': 'export enum Delay { Short = 50 }',
    'task/main.ts': `
      import { setTimeout as sleep } from 'node:timers/promises';
      import { Delay } from './delay.js';
      await sleep(1);
      let release: () => void;
      export async function main(input: { inputFile: { fileKey: string } }): Promise<void> {
        await using resource = { async [Symbol.asyncDispose]() {} };
        if (input.inputFile.fileKey.endsWith('b')) return sleep(Delay.Short, release());
        void new Promise<void>((resolve) => (release = resolve)).then(() => { throw new Error('late'); });
      }`,
    a: '',
    b: '',
  });
  const { code, stderr } = await quarrykit(['ids', 'run', 'task', 'a', 'b', '--concurrency', '1'], { cwd });
  expect([code, stderr]).toEqual([0, expect.stringContaining('failed after its end: late')]);
});

test('a task that cannot be loaded is reported once', async () => {
  const cwd = folderWith({ ...obedient, 'task/main.mjs': 'export const other = 1;', a: '', b: '' });
  const { code, stderr } = await quarrykit(['ids', 'run', 'task', 'a', 'b'], { cwd });
  expect([code, stderr]).toEqual([
    1,
    expect.stringMatching(/^error: .*exports no function named main[^\n]*\n$/),
  ]);
});

test('validate and lint name each fault, and say so in their status', async () => {
  const cwd = folderWith({
    'ids/common/scan/v1.0.0/schema.json': schemaOf(),
    'next.json': schemaOf({ version: 'v1.1.0', more: { added: text } }),
    'docs/good.json': documentOf(),
    'docs/bad.json': documentOf({ keywords: [1] }),
    'docs/cut.json': '{',
  });
  const validated = await quarrykit(['ids', 'validate', 'docs', '--schema', '.'], { cwd });
  expect(validated.code).toBe(1);
  expect(validated.stdout).toMatch(
    /bad.json: \/keywords\/0: must be string.*\n.*cut.json is not JSON.*\n3 documents: 1 valid, 2 invalid/,
  );
  const linted = await quarrykit(['ids', 'lint', 'next.json', '--against', 'ids/common/scan/v1.0.0'], {
    cwd,
  });
  expect([linted.code, linted.stdout]).toEqual([
    1,
    expect.stringContaining('/added: was added since v1.0.0'),
  ]);
});

test("the example's schema is sound, and its types are up to date", async () => {
  const schema = join(example, 'ids/common/plate-reader/v1.0.0');
  expect((await quarrykit(['ids', 'lint', schema])).stdout).toBe('0 errors, 0 warnings.\n');
  expect((await quarrykit(['ids', 'types', schema])).stdout).toBe(
    readFileSync(join(example, 'src/ids.ts'), 'utf8'),
  );
});

test.runIf(minio && temporal)(
  'on Temporal, a task that throws, crashes or loses its worker publishes once',
  async () => {
    const store = await minio.createBucket();
    const markers = scratch();
    const inputs = ['throw', 'exit', 'wait', 'fatal'].map((order) => [
      `in/${order}`,
      `${order} ${join(markers, order)}`,
    ]);
    const cwd = folderWith({ ...obedient, ...Object.fromEntries(inputs) });
    const where = ['--temporal', temporal.address, '--store', store];
    const env = { ...minio.env, TMPDIR: scratch() };
    const startWorker = async () => {
      const worker = await startService(['worker', ...where], env, scratch());
      onTestFinished(() => worker.stop());
      return worker;
    };
    const first = await startWorker();
    const running = quarrykit(['ids', 'run', 'task', 'in', ...where], { cwd, env });
    let progress = '';
    running.child.stderr.on('data', (chunk) => (progress += chunk));
    await vi.waitUntil(() => progress.includes('[3/4]') && existsSync(join(markers, 'wait')), {
      timeout: 60_000,
    });
    await first.stop();
    await startWorker();

    const { code, stderr } = await running;
    expect([code, stderr]).toEqual([1, expect.stringContaining('failed in/fatal: hopeless')]);
    expect(await outputsIn(store, minio.options)).toEqual(['exit', 'throw', 'wait']);
    expect(
      await quarrykit(['ids', 'run', example, join(example, 'samples'), ...where], { env }),
    ).toMatchObject({ code: 0, stdout: expect.stringContaining('0.json') });
  },
);
