/**
 * Usage: node dist/ids.js <folder>
 *
 * Runs the `ids` commands on real files: `instruments/`, with exports from Benchling-Open-Source/allotropy, and
 * `ids/schema.json`, a flawed schema from tetrascience/ts-ids-validator.
 */
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';

if (!process.argv[2]) throw new Error('Give the folder that holds instruments/ and ids/.');
const data = resolve(process.argv[2]);
const root = fileURLToPath(new URL('../../..', import.meta.url));
const cwd = mkdtempSync(join(tmpdir(), 'quarrykit-conformance-'));

function node(expectedStatus: number, script: string, ...args: string[]): string {
  const { status, stdout, stderr } = spawnSync(process.execPath, [join(root, script), ...args], {
    cwd,
    encoding: 'utf8',
  });
  assert.equal(status, expectedStatus, `${args.join(' ')}:\n${stdout}${stderr}`);
  return stdout;
}

function quarrykit(expectedStatus: number, ...args: string[]): Record<string, unknown>[] {
  const lines = node(expectedStatus, 'apps/worker/bin/quarrykit.js', ...args, '--json')
    .trim()
    .split('\n');
  return lines.map((line) => JSON.parse(line) as Record<string, unknown>);
}

function checkPlate(): void {
  const plate = join(data, 'instruments/16-03-03 16-54-03 472 ABS 384 QC.csv');
  // The other instruments' files must each fail alone.
  const outcomes = quarrykit(1, 'ids', 'run', join(root, 'examples/plate-reader'), join(data, 'instruments'));
  assert.deepEqual(
    outcomes.filter(({ status }) => status === 'completed').map(({ input }) => input),
    [plate],
  );
  assert.deepEqual(
    quarrykit(0, 'ids', 'validate', 'quarrykit-data').map(({ valid }) => valid),
    [true],
  );
  quarrykit(0, 'ids', 'tables', 'quarrykit-data', '--out', 'tables');

  const values = (rest: string): unknown[] =>
    quarrykit(0, 'sql', `select value from 'tables/plate_reader_v1_datacubes_data' ${rest}`).map(
      ({ value }) => value,
    );
  assert.deepEqual(values('where dimension_0 = 3 and dimension_1 = 1'), [2.368]);
  const rows = readFileSync(plate, 'utf8')
    .split(/\r?\n/)
    .filter((line) => /^[A-P],/.test(line));
  const wells = rows.flatMap((line) => line.split(',').slice(1)).map((cell) => (cell ? Number(cell) : null));
  assert.equal(wells.length, 16 * 24);
  assert.deepEqual(values('order by dimension_0, dimension_1'), wells);
  console.log('All 16 × 24 wells come back from SQL as exported, with C1 as 2.368.');
}

function checkSchema(): void {
  const schema = join(data, 'ids/schema.json');
  const findings = quarrykit(1, 'ids', 'lint', schema);
  assert.ok(findings.some(({ message }) => message === 'requires @idsNamespace but never defines it'));

  node(0, 'apps/worker/bin/quarrykit.js', 'ids', 'types', schema, '--name', 'Ids', '--out', 'ids.ts');
  const check = `import type { Ids } from './ids.js';
    export const right: Ids['user'] = { name: null };
    // @ts-expect-error
    export const wrong: Ids['user'] = { name: 1 };`;
  writeFileSync(join(cwd, 'check.ts'), check);
  node(0, 'node_modules/typescript/bin/tsc', '--noEmit', '--strict', '--lib', 'es5', 'check.ts');
  console.log(`The lint finds ${findings.length} faults in the schema, and its types compile.`);
}

try {
  checkPlate();
  checkSchema();
} finally {
  rmSync(cwd, { recursive: true, force: true });
}
