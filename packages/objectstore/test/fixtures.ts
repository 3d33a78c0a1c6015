import { execFile } from 'node:child_process';
import { mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { getBytes, listObjects, type ObjectStore } from '@quarrykit/objectstore';
import { onTestFinished } from 'vitest';

export const MiB = 1 << 20;

export function tempFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'quarrykit-store-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

export const entriesIn = (folder: string) =>
  readdirSync(folder, { recursive: true, encoding: 'utf8' }).sort();
export const textOf = async (store: ObjectStore, key: string) => (await getBytes(store, key)).toString();
export const keysOf = async (store: ObjectStore, prefix = '') =>
  (await listObjects(store, prefix)).map(({ key }) => key);

/** Runs a script in another process, with this package as `kit`, and gives what it prints. */
export async function inProcess(script: string, env: Record<string, string> = {}, wrapper: string[] = []) {
  const source = `import * as kit from '@quarrykit/objectstore';\n${script}`;
  const [command, ...args] = [...wrapper, process.execPath, '--input-type=module', '-e', source];
  const { stdout } = await promisify(execFile)(command!, args, { env, cwd: import.meta.dirname });
  return stdout.trim();
}
