import { fork, type ChildProcess } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { LogEntry, TaskOutcome } from '@quarrykit/ids-context';
import type { Job, Report } from './job.js';

/** How long a task that is asked to stop has to tidy up. */
const GRACE_MS = 3000;

function failure(code: string, message: string): TaskOutcome {
  return { status: 'failed', result: { error: { code, message, retryable: true } } };
}

function crashOf({ exitCode, signalCode }: ChildProcess): TaskOutcome {
  const how = signalCode
    ? `was ended by ${signalCode}; it may have run out of memory`
    : `exited with status ${String(exitCode)}: it called process.exit, or awaited something that could never happen`;
  return failure('TASK_CRASHED', `The task's process ${how}.`);
}

/** Runs the jobs of one task in processes of their own, so that a crash fails only the job at hand. */
export class TaskPool implements AsyncDisposable {
  readonly #idle: ChildProcess[] = [];
  readonly #exits = new Map<ChildProcess, Promise<void>>();

  async run(job: Job, signal: AbortSignal, onLog: (entry: LogEntry) => void): Promise<TaskOutcome> {
    signal.throwIfAborted();
    let child = this.#idle.pop();
    if (!child?.connected) child = this.#start();
    const exit = this.#exits.get(child)!;
    const timeout = job.timeoutSeconds && job.input ? [AbortSignal.timeout(job.timeoutSeconds * 1000)] : [];
    const stopping = AbortSignal.any([signal, ...timeout]);
    const stop = (): void => {
      child.kill('SIGTERM');
      setTimeout(() => child.kill('SIGKILL'), GRACE_MS).unref();
    };
    stopping.addEventListener('abort', stop);

    const { outcome, isLast } = await new Promise<Exclude<Report, { log: unknown }>>((resolve) => {
      const onClose = (): void => resolve({ outcome: crashOf(child), isLast: true });
      child.once('close', onClose).removeAllListeners('message');
      child.on('message', (report: Report) => {
        if ('log' in report) {
          onLog(report.log);
          return;
        }
        child.off('close', onClose);
        resolve(report);
      });
      child.send(job, () => undefined);
    });
    stopping.removeEventListener('abort', stop);
    if (isLast ?? stopping.aborted) {
      child.kill('SIGKILL');
      await exit;
    } else this.#idle.push(child);
    const isLate = outcome.status === 'failed' && timeout[0]?.aborted;
    return isLate ? failure('TASK_TIMEOUT', `The task took over ${job.timeoutSeconds!} s.`) : outcome;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    for (const child of this.#exits.keys()) child.kill('SIGKILL');
    await Promise.all(this.#exits.values());
  }

  #start(): ChildProcess {
    const temporary = mkdtempSync(join(tmpdir(), 'quarrykit-ids-'));
    const child = fork(new URL('task-process.js', import.meta.url), [temporary], {
      // Standard output is for results, so what a task prints goes to standard error.
      stdio: ['ignore', 2, 2, 'ipc'],
      env: { ...process.env, TMPDIR: temporary, TEMP: temporary },
    });
    const exit = new Promise<void>((resolve) => {
      child.on('error', () => undefined);
      child.once('close', () => {
        rmSync(temporary, { recursive: true, force: true, maxRetries: 3 });
        this.#exits.delete(child);
        resolve();
      });
    });
    this.#exits.set(child, exit);
    return child;
  }
}
