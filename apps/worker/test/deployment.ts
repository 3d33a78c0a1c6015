import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { vi } from 'vitest';
import { command } from './quarrykit.js';

/** Starts a command that runs until it is stopped, and waits for the log line that says it is ready. */
export async function startService(args, env = {}, cwd = undefined) {
  const child = spawn(process.execPath, [command, ...args], { env: { ...process.env, ...env }, cwd });
  const exited = once(child, 'close');
  let log = '';
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (text) => (log += text));
  await vi.waitUntil(() => / ready"/.test(log) || child.exitCode !== null, { timeout: 90_000 });
  if (child.exitCode !== null) throw new Error(log);
  return {
    log: () => log,
    /** Gives the exit code. */
    async stop(signal = 'SIGKILL') {
      child.kill(signal);
      return (await exited)[0];
    },
  };
}
