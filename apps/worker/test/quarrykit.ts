import { execFile } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { onTestFinished } from 'vitest';

export const command = fileURLToPath(new URL('../bin/quarrykit.js', import.meta.url));

/** Without the command's settings, which whoever runs the tests may have for a deployment of their own. */
export const environment = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/^(QUARRYKIT|TEMPORAL|AWS)_/.test(name)),
);

/** An empty folder that lasts as long as the test. */
export function scratch() {
  const folder = mkdtempSync(join(tmpdir(), 'quarrykit-test-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** Runs the command to its end. The promise carries the `child`, for tests that signal it. */
export function quarrykit(args, { cwd = scratch(), env = {} } = {}) {
  let child;
  const result = new Promise((resolve) => {
    const options = { cwd, env: { ...environment, ...env }, maxBuffer: Infinity };
    child = execFile(process.execPath, [command, ...args], options, (error, stdout, stderr) =>
      resolve({ code: error ? (error.code ?? error.signal) : 0, stdout, stderr }),
    );
  });
  return Object.assign(result, { child });
}
