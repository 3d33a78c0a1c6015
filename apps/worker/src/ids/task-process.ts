/** The process in which one task script runs, a job at a time. `TaskPool` starts it. */
import { AsyncLocalStorage } from 'node:async_hooks';
import { rmSync } from 'node:fs';
import {
  failedOutcome,
  loadTask,
  runTask,
  SchemaCatalog,
  Secrets,
  type Task,
  type TaskOutcome,
} from '@quarrykit/ids-context';
import { hasCode, localStore, messageOf, openStore, type ObjectStore } from '@quarrykit/objectstore';
import { readCredential } from '../credentials.js';
import { addInput } from './inputs.js';
import type { Job, Report } from './job.js';

// A script that prints its environment, or hands it to a program, must not give away the worker's secrets.
const env = { ...process.env };
for (const name of Object.keys(env)) {
  if (/^(QUARRYKIT_(CREDENTIAL_|SECRET_KEY|API_TOKEN|UPSTREAM_)|TEMPORAL_API_KEY)/.test(name))
    Reflect.deleteProperty(process.env, name);
}

/** The secret at `/lab/api-key` is the credential `lab-api-key`. */
const secrets = new Secrets((path) =>
  readCredential(path.replace(/^\//, '').replace(/[/.]/g, '-'), env).catch((error: unknown) => {
    if (hasCode(error, 'CREDENTIAL_NOT_FOUND')) return undefined;
    throw error;
  }),
);
const stop = new AbortController();
const { signal } = stop;
const report = (message: Report): void => void process.send!(message, () => undefined);
/** The job that started the code now running, which may be an earlier one than `current`. */
const origin = new AsyncLocalStorage<Job>();
let current: Job | undefined;
let loaded: { task: Task; store: ObjectStore; schemas: SchemaCatalog } | undefined;

async function perform({ input, ...job }: Job): Promise<TaskOutcome> {
  if (!loaded) {
    const store = openStore(job.store);
    const schemas = new SchemaCatalog([localStore(job.folder), store]);
    loaded = { task: await loadTask(job.folder, job.function), store, schemas };
  }
  if (!input) return { status: 'completed', result: {}, outputs: [] };
  const { task, store, schemas } = loaded;
  const inputFile = 'location' in input ? await addInput(input, { ...job, store, signal }) : input;
  return runTask(task, {
    ...job,
    store,
    schemas,
    inputFile,
    secrets,
    signal,
    onLog: (log) => report({ log }),
  });
}

// What a task prints is a log too.
for (const stream of [process.stdout, process.stderr]) {
  const write = stream.write.bind(stream) as (text: string, ...rest: unknown[]) => boolean;
  stream.write = (chunk: string | Uint8Array, ...rest: unknown[]) =>
    write(secrets.redact(Buffer.from(chunk).toString()), ...rest);
}

process.on('message', (job: Job) => {
  // With nothing to keep it alive, a process whose task can never finish exits, and does not hang the run.
  process.channel?.unref();
  current = job;
  void origin
    .run(job, perform, job)
    .catch((error: unknown) => failedOutcome(error, secrets))
    .then((outcome) => {
      current = undefined;
      process.channel?.ref();
      report({ outcome });
    });
});
process.on('uncaughtException', (error) => {
  const culprit = origin.getStore();
  if (!current || (culprit?.input && culprit !== current)) {
    process.stderr.write(
      `warning: work that a task left running failed after its end: ${messageOf(error)}\n`,
    );
    return;
  }
  stop.abort(error);
  report({ outcome: failedOutcome(error, secrets), isLast: true });
});
for (const name of ['SIGINT', 'SIGTERM'])
  process.on(name, () => stop.abort(new Error('Stopped before the end.')));
process.on('disconnect', () => {
  // The parent may be dead, and unable to do this.
  rmSync(process.argv[2]!, { recursive: true, force: true });
  process.exit();
});
