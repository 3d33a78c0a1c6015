import assert from 'node:assert/strict';
import { compile, firstExample, nodeTypes } from './compile.js';
import type { Consumer } from './consumer.js';

/** Heavy dependencies, each with the only libraries that may bring it. */
const heavyDependencies: readonly (readonly [dependency: RegExp, broughtBy?: RegExp])[] = [
  [/^@temporalio\//],
  [/parquet/, /io-parquet|sql-extraction|connector-|catalog-report/],
  [/^pg$/, /connector-(?!mysql|sqlite)/],
  [/^mysql2$/, /connector-(?!postgres|sqlite)/],
  [/^libsql$/, /connector-sqlite/],
  [/^@duckdb\//, /dataframe-duckdb/],
  [/^nodejs-polars$/, /dataframe-polars/],
];

/** These need Temporal's packages, which are optional peers. The command's check covers them. */
export const temporalEntries = ['workflow', 'activities', 'client'].map(
  (entry) => `@quarrykit/sql-extraction/${entry}`,
);

export const importsOf = (entries: readonly string[]): string =>
  entries.map((entry, index) => `export * as entry${index} from '${entry}';\n`).join('');

/** Installs a library alone, loads each of its entries, and then follows its README. */
export async function checkLibrary(
  consumer: Consumer,
  name: string,
  variables: NodeJS.ProcessEnv,
): Promise<void> {
  await consumer.install(name, nodeTypes);
  const installed = consumer.installed();
  const unwanted = heavyDependencies
    .filter(([, broughtBy]) => !broughtBy?.test(name))
    .flatMap(([dependency]) => installed.filter((each) => dependency.test(each)));
  assert.deepEqual(unwanted, []);

  const { exports } = JSON.parse(consumer.read(`node_modules/${name}/package.json`)) as { exports: object };
  const entries = Object.keys(exports)
    .map((entry) => name + entry.slice(1))
    .filter((entry) => !temporalEntries.includes(entry));
  await consumer.run(process.execPath, [compile(consumer, 'entries', importsOf(entries))]);

  const readme = consumer.read(`node_modules/${name}/README.md`);
  const named = /^npm install (.+)$/m.exec(readme)?.[1]?.split(' ') ?? [];
  assert.ok(named.includes(name), 'The README does not say how to install it.');
  if (named.some((each) => !installed.includes(each))) await consumer.install(...named);
  const example = compile(consumer, 'example', firstExample(readme));
  const { stdout, stderr } = await consumer.run(process.execPath, [example], variables);
  assert.equal(stderr, '');
  assert.notEqual(stdout, '');
}
