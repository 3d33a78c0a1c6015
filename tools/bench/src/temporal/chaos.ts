import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { openStore, outputPath } from '@quarrykit/objectstore';
import { defaultApp } from '@quarrykit/sql-extraction';
import { startExtraction, watchExtraction } from '@quarrykit/sql-extraction/client';
import type { MinioServer, TemporalServer } from '@quarrykit/test-servers';
import { Client, Connection, type WorkflowHandle } from '@temporalio/client';
import pg from 'pg';
import { measureProcess, quarrykit } from '../measure.js';
import { digestOf, type Digest } from './digest.js';
import { Fleet } from './fleet.js';
import type { WorkerProcess } from './worker-process.js';

export interface ChaosSetting {
  /** A PostgreSQL database. It is only read, and only this run's connection to it is killed. */
  readonly url: string;
  readonly temporal: TemporalServer;
  readonly minio: MinioServer;
  readonly scratch: string;
  readonly outageMs: number;
  /** Default: the workflow's own. */
  readonly heartbeatTimeoutMs?: number;
}

/** In seconds from the loss of a worker. */
interface Takeover {
  /** Until Temporal had taken back every step that it held. */
  readonly freed: number;
  /** Until all of them were running again, which includes the wait for a free worker. */
  readonly resumed: number;
}

export interface ChaosReport {
  readonly expected: Digest;
  readonly found: Digest;
  readonly seconds: number;
  /** By how the worker was lost. */
  readonly takeovers: Readonly<Record<string, Takeover>>;
  /** The attempt with which each retried step succeeded, by the step's name. */
  readonly attempts: Readonly<Record<string, number>>;
}

/** Waits on the server for the column query of this application, and ends its connection. */
async function killColumnQuery(database: pg.Client, application: string): Promise<void> {
  await database.query(`do $$ begin loop
    perform pg_terminate_backend(pid) from pg_stat_activity
    where application_name = ${pg.escapeLiteral(application)} and state = 'active' and query ~ 'copy.*packed_names';
    exit when found;
    perform pg_stat_clear_snapshot(), pg_sleep(0.002);
  end loop; end $$`);
}

/** Temporal's state for a step that a worker is running. */
const startedState = 2;

async function timeTakeover(handle: WorkflowHandle, { child }: WorkerProcess): Promise<Takeover> {
  const since = performance.now();
  let held: Set<unknown> | undefined;
  let freed = 0;
  for (;;) {
    const its = ((await handle.describe()).raw.pendingActivities ?? []).filter(
      ({ activityId, lastWorkerIdentity }) =>
        lastWorkerIdentity?.startsWith(`${child.pid!}@`) && (held?.has(activityId) ?? true),
    );
    held ??= new Set(its.map(({ activityId }) => activityId));
    assert(held.size > 0, 'The worker held no step');
    const seconds = (performance.now() - since) / 1000;
    if (its.length === 0) return { freed, resumed: seconds };
    if (its.some(({ state }) => Number(state) === startedState)) freed = seconds;
    await sleep(200);
  }
}

async function attemptsOf(handle: WorkflowHandle): Promise<Record<string, number>> {
  const events = (await handle.fetchHistory()).events ?? [];
  const attempts: Record<string, number> = {};
  for (const { activityTaskStartedEventAttributes: started } of events) {
    if (!started?.attempt || started.attempt === 1) continue;
    const scheduled = events[Number(started.scheduledEventId) - 1]?.activityTaskScheduledEventAttributes;
    const name = scheduled?.activityType?.name ?? '';
    attempts[name] = Math.max(attempts[name] ?? 0, started.attempt);
  }
  return attempts;
}

/** Brings on each fault at the moment that it is meant for. Gives the worker that is left frozen. */
async function wreak(
  { minio, outageMs }: ChaosSetting,
  fleet: Fleet,
  lose: (how: string, worker: WorkerProcess) => void,
): Promise<WorkerProcess> {
  const kill = (worker: WorkerProcess): unknown => worker.stop();
  lose('killed during a fetch', await fleet.catchWriting('/raw/column/', kill));
  const [second] = await Promise.all([fleet.catchWriting('/transformed/column/', kill), fleet.add()]);
  lose('killed during a transform', second);

  await Promise.all([fleet.catchWriting('/transformed/column/', () => minio.takeAway()), fleet.add()]);
  await sleep(outageMs);
  const freezing = fleet.catchWriting('/transformed/column/', ({ child }) => child.kill('SIGSTOP'));
  const [frozen] = await Promise.all([freezing, minio.bringBack()]);
  lose('frozen during a transform', frozen);
  return frozen;
}

/**
 * Extracts on two workers that share only MinIO. The database connection is killed, a worker is killed during a fetch
 * and another during a transform, and MinIO goes away. Last, a worker is frozen in a transform, and let go on with it
 * once the run has ended.
 */
export async function runChaos(setting: ChaosSetting): Promise<ChaosReport> {
  const { url, temporal, minio, scratch, heartbeatTimeoutMs } = setting;
  const calm = await measureProcess([
    ...quarrykit,
    'extract',
    url,
    '--store',
    join(scratch, 'calm'),
    '--json',
  ]);
  const expected = await digestOf((JSON.parse(calm.stdout!) as { output: string }).output);

  const bucket = await minio.createBucket();
  const store = openStore(bucket, minio.options);
  const application = `chaos-${randomUUID()}`;
  const source = new URL(url);
  source.searchParams.set('application_name', application);
  const args = ['--temporal', temporal.address, '--store', bucket];
  await using fleet = new Fleet(minio, scratch, args, { QUARRYKIT_CREDENTIAL_SOURCE: source.href });
  await Promise.all([fleet.add(), fleet.add()]);

  const client = new Client({ connection: await Connection.connect({ address: temporal.address }) });
  const database = new pg.Client(url);
  await database.connect();
  try {
    // The loop on the server then ends with this process, should its query never come.
    await database.query("set client_connection_check_interval = '1s'");
    const disconnected = killColumnQuery(database, application);
    const started = performance.now();
    const ids = await startExtraction(client, {
      store,
      args: { credential_guid: 'source' },
      heartbeatTimeoutMs,
    });
    const handle = client.workflow.getHandle(ids.workflowId);
    const lost: Promise<[string, Takeover]>[] = [];
    const lose = (how: string, worker: WorkerProcess): void =>
      void lost.push(timeTakeover(handle, worker).then((times) => [how, times]));

    const finished = watchExtraction(client, ids);
    const frozen = await Promise.race([
      disconnected.then(() => wreak(setting, fleet, lose)),
      finished.then(() => null),
    ]);
    assert(frozen, 'The run ended before it had met every fault');
    await finished;
    const seconds = (performance.now() - started) / 1000;
    frozen.child.kill('SIGCONT');
    // It lets its steps run to their end before it exits.
    await frozen.stop('SIGTERM');

    const found = await digestOf({ store, key: outputPath({ app: defaultApp, ...ids }) });
    const takeovers = Object.fromEntries(await Promise.all(lost));
    return { expected, found, seconds, takeovers, attempts: await attemptsOf(handle) };
  } finally {
    await Promise.all([database.end(), client.connection.close()]);
  }
}
