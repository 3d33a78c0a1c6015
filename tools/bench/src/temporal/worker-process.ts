import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { quarrykit } from '../measure.js';

export interface WorkerProcess {
  readonly child: ChildProcess;
  /** Sends the signal, and waits for the process to end. */
  stop(signal?: NodeJS.Signals): Promise<void>;
}

/** Starts `quarrykit worker` with a working and temporary folder that no other process uses. */
export async function startWorker(
  scratch: string,
  args: readonly string[],
  env: NodeJS.ProcessEnv,
): Promise<WorkerProcess> {
  const cwd = mkdtempSync(join(scratch, 'worker-'));
  const [node, ...command] = quarrykit;
  const child = spawn(node!, [...command, 'worker', ...args], {
    cwd,
    env: { ...process.env, ...env, TMPDIR: cwd, QUARRYKIT_LOG_LEVEL: 'info' },
    stdio: ['ignore', 'ignore', 'pipe'],
  });
  const exited = once(child, 'exit');
  await new Promise((resolve, reject) => {
    let last = '';
    createInterface(child.stderr).on(
      'line',
      (line) => (last = line).includes('Worker ready') && resolve(line),
    );
    child.once('close', () => reject(new Error(`A worker did not start: ${last}`)));
  });
  return {
    child,
    async stop(signal = 'SIGKILL') {
      child.kill(signal);
      await exited;
    },
  };
}
