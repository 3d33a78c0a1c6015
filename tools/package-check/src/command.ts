import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import type { TestContext } from 'node:test';
import { compile, firstExample, nodeTypes } from './compile.js';
import type { Consumer } from './consumer.js';
import { importsOf, temporalEntries } from './library.js';
import { checkout } from './tarballs.js';

export interface CommandSetting {
  /** Where the command is installed. */
  readonly user: Consumer;
  /** An empty project, for a connector. */
  readonly author: Consumer;
  /** A PostgreSQL database with one table of two columns. */
  readonly databaseUrl: string;
  readonly temporalAddress: string;
}

/** Builds the guide's connector, with its own copy of our packages, and a database for it. Gives that source. */
async function writeConnector(author: Consumer): Promise<{ module: string; source: string }> {
  const guide = readFileSync(join(checkout, 'docs/writing-a-connector.md'), 'utf8');
  await author.install(...(/^npm install (.+)$/m.exec(guide)?.[1]?.split(' ') ?? []), nodeTypes);
  const module = compile(author, 'connector', firstExample(guide));
  const create = `import { DuckDBInstance } from '@duckdb/node-api';
    const connection = await (await DuckDBInstance.create('shop.duckdb')).connect();
    await connection.run('create table orders (id integer, total decimal, note text); checkpoint');`;
  await author.run(process.execPath, [author.write('create.js', create)]);
  return { module, source: `duckdb:${join(author.folder, 'shop.duckdb')}` };
}

/** Tries each part of the installed command that loads a file of its own, or needs a dependency. */
export async function checkCommand(
  context: TestContext,
  { user, author, databaseUrl, temporalAddress }: CommandSetting,
): Promise<void> {
  const command = join(user.folder, 'node_modules/.bin/quarrykit');
  const json = async <Result>(...args: string[]): Promise<Result> =>
    JSON.parse((await user.run(command, [...args, '--json'])).stdout) as Result;
  const columnsOf = async (...args: string[]): Promise<number> =>
    (await json<{ counts: { Column: number } }>(...args)).counts.Column;

  await context.test('runs the demo, and writes its report', async () => {
    assert.ok((await columnsOf('demo')) > 20);
    assert.match(user.read('quarrykit-data/demo.html'), /<script/);
  });

  await context.test('extracts from a real server', async () => {
    assert.equal(await columnsOf('extract', databaseUrl), 2);
  });

  await context.test('converts on worker threads, and queries the result', async () => {
    const rows = 400_000;
    user.write('large.jsonl', `{"id":1,"note":"${'x'.repeat(100)}"}\n`.repeat(rows));
    const watch = user.write('watch.js', `process.once('worker', () => console.error('A thread started'));`);
    const args = ['--import', watch, command, 'convert', 'large.jsonl', 'large.parquet'];
    const { stderr } = await user.run(process.execPath, args);
    assert.equal(stderr.includes('A thread started'), availableParallelism() > 1);
    assert.deepEqual(await json('sql', "select count(id) as rows from 'large.parquet'"), { rows });
  });

  await context.test('runs a task script in a process of its own', async () => {
    author.write('config.json', JSON.stringify({ functions: [{ slug: 'read', function: 'main.main' }] }));
    author.write(
      'main.ts',
      'export const main = async (input: any, context: any) => String((await context.readFile(input.inputFile)).body);',
    );
    const { result } = await json<{ result: unknown }>(
      'ids',
      'run',
      author.folder,
      user.write('a.txt', '1.25'),
    );
    assert.equal(result, '1.25');
  });

  await context.test("has types for Temporal's entries", () => {
    compile(user, 'entries', importsOf(temporalEntries));
  });

  const { module, source } = await writeConnector(author);
  await context.test('runs a connector written from the guide', async () => {
    assert.equal(await columnsOf('extract', source, '--connector', module), 3);
  });

  await context.test('bundles the workflow, and runs it on Temporal', async () => {
    const onTemporal = ['--temporal', temporalAddress];
    const env = { ...process.env, QUARRYKIT_CREDENTIAL_SHOP: databaseUrl, QUARRYKIT_LOG_LEVEL: 'error' };
    const worker = spawn(command, ['worker', ...onTemporal], { cwd: user.folder, env, stdio: 'inherit' });
    const exited = once(worker, 'exit').then(() => 'The worker ended.');
    try {
      assert.equal(await Promise.race([columnsOf('extract', 'credential:shop', ...onTemporal), exited]), 2);
    } finally {
      worker.kill();
      await exited;
    }
  });
}
