import { randomUUID } from 'node:crypto';
import { setMaxListeners } from 'node:events';
import { availableParallelism } from 'node:os';
import { isAbsolute, relative, resolve } from 'node:path';
import type { LogEntry, TaskOutcome } from '@quarrykit/ids-context';
import { countOf, formatCount, openStore, QuarrykitError, type ObjectStore } from '@quarrykit/objectstore';
import pMap from 'p-map';
import { listInputs } from '../../ids/inputs.js';
import type { InputFile, RunSettings } from '../../ids/job.js';
import { TaskPool } from '../../ids/task-pool.js';
import type { Invocation } from '../../run-command.js';
import type { TemporalOptions } from '../../temporal/connection.js';
import { jsonLine, logColors, print, printable, printableLines } from '../../terminal/output.js';
import { readPipelineConfig, type ConfigOptions } from './pipeline-config.js';

interface Options extends ConfigOptions, Partial<TemporalOptions> {
  readonly store: string;
  readonly taskQueue: string;
  readonly function?: string;
  readonly org: string;
  readonly source?: string;
  readonly pipeline?: string;
  readonly concurrency?: number;
  /** In seconds. */
  readonly timeout?: number;
  readonly json?: boolean;
}

export interface Runner extends AsyncDisposable {
  run(input: InputFile, taskId: string): Promise<TaskOutcome>;
}

const WORKFLOWS_AT_ONCE = 64;

const note = (line: string): void => void process.stderr.write(`${line}\n`);
const printLog = (entry: LogEntry): void => note(jsonLine(entry));

function shown(location: string): string {
  const near = isAbsolute(location) ? relative('.', location) : location;
  return printable(near.startsWith('..') || !near ? location : near);
}

function report(
  input: string,
  outcome: TaskOutcome,
  progress: string,
  store: ObjectStore,
  json = false,
): void {
  if (outcome.status === 'completed') note(`${progress} ${logColors.green('done')} ${shown(input)}`);
  else {
    const { message, stack = message } = outcome.result.error;
    note(
      `${progress} ${logColors.red('failed')} ${shown(input)}: ${printableLines(process.env.QUARRYKIT_DEBUG ? stack : message)}`,
    );
  }
  if (json) print(jsonLine({ input, ...outcome }));
  else if (outcome.status === 'completed')
    print(...new Set(outcome.outputs.map(({ fileKey }) => printable(store.locate(fileKey)))));
}

export async function run({
  args,
  options,
  signal,
}: Invocation<[string, string[]], Options>): Promise<number> {
  const { temporal } = options;
  if (options.concurrency === 0)
    throw new QuarrykitError('INVALID_OPTION', '--concurrency must be at least 1.');
  setMaxListeners(0, signal);
  const folder = resolve(args[0]);
  const store = openStore(options.store);
  const settings: RunSettings = {
    function: options.function,
    orgSlug: options.org,
    pipelineId: options.pipeline,
    workflowId: `ids-${randomUUID()}`,
    pipelineConfig: await readPipelineConfig(options),
    timeoutSeconds: options.timeout,
  };
  const job = { ...settings, folder, store: store.locate('') };
  const inputs = await listInputs(args[1], store, signal);
  const concurrency = options.concurrency ?? (temporal ? WORKFLOWS_AT_ONCE : availableParallelism());

  await using pool = new TaskPool();
  // A task that cannot be loaded is reported once, not for each input.
  const loading = await pool.run({ ...job, taskId: settings.workflowId }, signal, printLog);
  if (loading.status === 'failed') throw new QuarrykitError('INVALID_TASK', loading.result.error.message);
  await using runner: Runner = temporal
    ? await (
        await import('./run-on-temporal.js')
      ).temporalRunner({ folder, store, settings, signal }, { ...options, temporal })
    : {
        [Symbol.asyncDispose]: () => Promise.resolve(),
        async run(input, taskId) {
          const outcome = await pool.run({ ...job, input, taskId }, signal, printLog);
          // A process that died could not take back what it wrote. The task's error says more than one from here would.
          if (outcome.status === 'failed')
            await (await import('@quarrykit/ids-context')).sweepTask(store, taskId).catch(() => undefined);
          return outcome;
        },
      };

  let [done, failed] = [0, 0];
  const runOne = async (location: string, index: number): Promise<void> => {
    if (signal.aborted) return;
    const outcome = await runner.run(
      { location, sourceId: options.source },
      `${settings.workflowId}-${index}`,
    );
    if (outcome.status === 'failed') failed++;
    report(location, outcome, `[${++done}/${inputs.length}]`, store, options.json);
  };
  await pMap(inputs, runOne, { concurrency });
  signal.throwIfAborted();
  note(
    `${countOf(inputs.length, 'input')}: ${formatCount(done - failed)} done, ${formatCount(failed)} failed.`,
  );
  return failed > 0 ? 1 : 0;
}
