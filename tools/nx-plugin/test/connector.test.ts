import { execFile } from 'node:child_process';
import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { createTree } from '@nx/devkit/testing';
import { expect, onTestFinished, test } from 'vitest';
import generate from '../dist/connector.js';

const root = fileURLToPath(new URL('../../..', import.meta.url));

function workspace() {
  const tree = createTree();
  for (const path of ['LICENSE', 'tsconfig.json', 'packages/connector-postgres/package.json'])
    tree.write(path, readFileSync(join(root, path)));
  return tree;
}

test('the package that it writes compiles, and passes its own test', async () => {
  const tree = workspace();
  await generate(tree, { name: 'acme-cloud' });
  expect(JSON.parse(tree.read('tsconfig.json')).references).toContainEqual({
    path: 'packages/connector-acme-cloud',
  });

  const cwd = mkdtempSync(join(tmpdir(), 'quarrykit-generator-'));
  onTestFinished(() => rmSync(cwd, { recursive: true }));
  for (const { path, content } of tree.listChanges()) {
    mkdirSync(dirname(join(cwd, path)), { recursive: true });
    writeFileSync(join(cwd, path), content);
  }
  for (const path of ['package.json', 'tsconfig.base.json', 'vitest.config.js'])
    cpSync(join(root, path), join(cwd, path));
  const packages = ['sql-extraction', 'io-core', 'io-json', 'io-parquet', 'objectstore'].map(
    (name) => `packages/${name}`,
  );
  for (const path of ['node_modules', ...packages]) symlinkSync(join(root, path), join(cwd, path));

  const run = (program, ...args) =>
    promisify(execFile)(join(root, 'node_modules/.bin', program), args, { cwd }).catch((error) =>
      expect.unreachable(error.stdout + error.stderr),
    );
  await run('tsc', '--project', 'packages/connector-acme-cloud');
  const { stdout } = await run('vitest', 'run', '--dir', 'packages/connector-acme-cloud', '--reporter=json');
  expect(JSON.parse(stdout)).toMatchObject({ success: true, numTotalTests: 1 });
});

test.for([
  ['postgres', 'already exists'],
  ['../Acme', 'cannot be a URL scheme'],
])('it refuses the name %s', ([name, message]) =>
  expect(generate(workspace(), { name })).rejects.toThrow(message),
);
