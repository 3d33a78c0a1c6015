import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { programPath } from '@quarrykit/test-servers';
import { expect, test } from 'vitest';

const root = new URL('../../../', import.meta.url);

// An install from git bundles the command's dependencies, and npm finds only those in the root's node_modules.
test('the lockfile keeps the dependencies of published packages at the root', () => {
  const { packages } = JSON.parse(readFileSync(new URL('package-lock.json', root), 'utf8'));
  const nested = Object.keys(packages).filter(
    (place) => /^(packages|apps)\/.*node_modules/.test(place) && !packages[place].dev,
  );
  expect(nested, 'See "Dependencies" in CONTRIBUTING.md').toEqual([]);
});

test('the GitHub workflow passes actionlint', ({ skip }) => {
  const actionlint = programPath('actionlint') ?? skip();
  const result = spawnSync(actionlint, { cwd: fileURLToPath(root), encoding: 'utf8' });
  expect(result).toMatchObject({ status: 0, stdout: '' });
});
