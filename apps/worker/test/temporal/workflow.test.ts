import { readFileSync, writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { postgres as connector } from '@quarrykit/connector-postgres';
import { getBytes, getJson, listObjects, memoryStore, putJson, QuarrykitError } from '@quarrykit/objectstore';
import { defineConnector, extract, readManifest, standardSteps } from '@quarrykit/sql-extraction';
import { getActivities } from '@quarrykit/sql-extraction/activities';
import { startExtraction, watchExtraction } from '@quarrykit/sql-extraction/client';
import { startPostgres, startTemporal } from '@quarrykit/test-servers';
import { Client, Connection } from '@temporalio/client';
import { bundleWorkflowCode, DefaultLogger, NativeConnection, Runtime, Worker } from '@temporalio/worker';
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import { createShop, entitiesOf } from './deployment.js';

const [postgres, temporal] = await Promise.all([startPostgres(), startTemporal()]);
afterAll(() => Promise.all([postgres?.stop(), temporal?.stop()]));

const logger = new DefaultLogger('ERROR');
Runtime.install({ logger });
const workflowsPath = fileURLToPath(new URL('custom-workflows.ts', import.meta.url));
const workflowBundle = await bundleWorkflowCode({ workflowsPath, logger });
const savedHistory = new URL('history.json', import.meta.url);

// A change that fails this would break runs that are in flight when it is deployed. Guard it with Temporal's `patched`.
// To record the history anew, run this file with RECORD_HISTORY=1.
test('a saved history replays', async () => {
  const history = JSON.parse(readFileSync(savedHistory, 'utf8'));
  await Worker.runReplayHistory({ workflowBundle }, history, 'saved');
  const changed = JSON.parse(JSON.stringify(history).replace('"fetchTables"', '"fetchOthers"'));
  await expect(Worker.runReplayHistory({ workflowBundle }, changed, 'saved')).rejects.toThrow(
    /Nondeterminism/,
  );
});

describe.skipIf(!postgres || !temporal)('on a worker of your own', () => {
  let url, client, connection;
  let runs = 0;
  beforeAll(async () => {
    url = createShop(postgres);
    const { address } = temporal;
    connection = await NativeConnection.connect({ address });
    client = new Client({ connection: await Connection.connect({ address }), identity: 'client' });
    return () => Promise.all([connection.close(), client.connection.close()]);
  });

  /** One run, on a worker and in a store of its own. */
  async function run({ store = memoryStore(), ...settings } = {}, options = {}) {
    const workflowId = `run-${++runs}`;
    const activities = getActivities({
      store,
      connectors: [connector],
      resolveCredential: () => url,
      ...settings,
    });
    const taskQueue = workflowId;
    const worker = await Worker.create({
      connection,
      workflowBundle,
      taskQueue,
      activities,
      identity: 'worker',
      maxHeartbeatThrottleInterval: '1s',
    });
    const args = { credential_guid: 'shop' };
    const ids = await startExtraction(client, { store, args, workflowId, taskQueue, ...options });
    const summary = await worker.runUntil(watchExtraction(client, ids));
    const history = await client.workflow.getHandle(workflowId).fetchHistory();
    return { summary, history, store, key: `artifacts/apps/quarrykit/workflows/${workflowId}/${ids.runId}` };
  }

  test('a run uploads, and its history replays', async () => {
    const upstream = memoryStore();
    const done = await run({ upstream });
    expect(await entitiesOf({ ...done, store: upstream })).toEqual(await entitiesOf(done));
    await Worker.runReplayHistory({ workflowBundle }, done.history, done.summary.workflowId);
    if (process.env.RECORD_HISTORY)
      writeFileSync(
        savedHistory,
        JSON.stringify(
          JSON.parse(await temporal.command('workflow', 'show', '-o', 'json', '-w', done.summary.workflowId)),
        ),
      );
  });

  test('the stages of a finished run are reported with no worker to ask', async () => {
    const { summary } = await run();
    const stages = [];
    expect(await watchExtraction(client, summary, { onProgress: (stage) => stages.push(stage) })).toEqual(
      summary,
    );
    expect(stages).toContainEqual({ step: 'fetch', typename: 'table', count: 3, done: true });
    expect(summary).not.toHaveProperty('stages');
  });

  test('a custom workflow has an additional activity', async () => {
    const steps = {
      async customProcessing({ store }, { outputPath }) {
        await putJson(store, 'counts.json', (await readManifest({ store, key: outputPath })).counts);
      },
    };
    const { store, summary } = await run({ steps }, { workflowType: 'customMetadataWorkflow' });
    expect(await getJson(store, 'counts.json')).toEqual(summary.counts);
    expect(summary.counts).toMatchObject({ Table: 2, Function: 1 });
  });

  test('a step can be dropped', async () => {
    const { summary } = await run({}, { workflowType: 'withoutProcedures' });
    expect(summary.counts).toEqual({ Database: 1, Schema: 2, Table: 2, View: 1, Process: 1, Column: 5 });
  });

  test('a kind can be added, in either runner', async () => {
    const query = `select current_database() as catalog_name, schemaname as schema_name, sequencename as name,
      increment_by::int from pg_sequences`;
    const kinds = [{ typeName: 'Sequence', connector: 'postgres', query }];
    const entities = await entitiesOf(await run({ kinds }));
    expect(
      entities.map((line) => JSON.parse(line)).filter(({ typeName }) => typeName === 'Sequence'),
    ).toMatchObject([
      {
        attributes: {
          name: 'orders_id_seq',
          schemaName: 'public',
          increment_by: 1,
          connectorName: 'postgres',
        },
      },
    ]);
    const store = memoryStore();
    await extract({ connector, url, store, kinds, workflowId: 'w', runId: 'r' });
    expect(await entitiesOf({ store, key: 'artifacts/apps/quarrykit/workflows/w/r' })).toEqual(entities);
  });

  test('an error in a flow fails the run, which leaves nothing', async () => {
    const store = memoryStore();
    await expect(run({ store }, { workflowType: 'withABug' })).rejects.toMatchObject({
      code: 'FLOW_FAILED',
      message: 'A slip in the flow',
    });
    expect(await listObjects(store, 'artifacts')).toEqual([]);
  });

  test("a step's error keeps its code, and is retried only if it says so", async () => {
    let attempts = 0;
    const reconcile = () => {
      throw new QuarrykitError('OURS', `Attempt ${++attempts}`, { retryable: attempts < 2 });
    };
    await expect(run({ steps: { reconcile } })).rejects.toMatchObject({ code: 'OURS', message: 'Attempt 2' });
  });

  test('attempts that go on after the run has ended change none of its output', async () => {
    const late = [];
    const lingering =
      (name) =>
      (context, ...args) => {
        late.push(() => standardSteps[name]({ ...context, signal: new AbortController().signal }, ...args));
        return standardSteps[name](context, ...args);
      };
    const names = Object.keys(standardSteps);
    const [store, upstream] = [memoryStore(), memoryStore()];
    await run({ store });
    postgres.sql('shop', 'alter table customers add column early int');
    const steps = Object.fromEntries(names.map((name) => [name, lingering(name)]));
    const { summary } = await run({ store, upstream, steps });
    expect(summary.changes.added).toBe(1);
    const contents = async (of) =>
      Promise.all(
        (await listObjects(of, '')).map(async ({ key }) => [
          key,
          Buffer.from(await getBytes(of, key)).toString('latin1'),
        ]),
      );
    const output = async () =>
      [...(await contents(store)), ...(await contents(upstream))].filter(([key]) => !key.includes('/_notes'));
    const before = await output();

    postgres.sql('shop', 'alter table customers drop column early, add column late int');
    for (const attempt of late) await attempt().catch(() => undefined);
    postgres.sql('shop', 'alter table customers drop column late');
    expect(await output()).toEqual(before);
  });

  test('heartbeats go on through a transform that computes for longer than their time-out', async () => {
    const warn = vi.spyOn(process, 'emitWarning');
    const slow = defineConnector({
      name: 'slow',
      connect: () => ({ query: () => [], close() {} }),
      queries: {
        table: () =>
          Array.from({ length: 3000 }, (_, index) => ({
            table_catalog: 'd',
            table_schema: 's',
            table_name: `t${index}`,
            table_type: 'TABLE',
          })),
      },
      entities: {
        table(entity) {
          Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 2);
          return entity;
        },
      },
    });
    const { summary, history } = await run(
      { connectors: [slow], resolveCredential: () => 'slow://host/d' },
      { heartbeatTimeoutMs: 4000 },
    );
    expect(summary.counts.Table).toBe(3000);
    expect(warn.mock.calls.join()).not.toContain('MaxListeners');
    expect(history.events.filter((event) => event.activityTaskStartedEventAttributes?.attempt > 1)).toEqual(
      [],
    );
  });

  test('history stays small with 20,000 tables in 5,000 schemas', async () => {
    const schemas = Array.from({ length: 5000 }, (_, index) => ({
      catalog_name: 'd',
      schema_name: `tenant_${index}`,
    }));
    const tables = schemas.flatMap(({ schema_name }) =>
      [...'abcd'].map((table_name) => ({
        table_catalog: 'd',
        table_schema: schema_name,
        table_name,
        table_type: 'TABLE',
      })),
    );
    // Each column is of a table that is not there, which makes 20,000 findings.
    const columns = tables.map((table) => ({
      ...table,
      table_name: `gone_${table.table_name}`,
      column_name: 'c',
    }));
    const wide = defineConnector({
      name: 'wide',
      connect: () => ({ query: () => [], close() {} }),
      queries: { schema: () => schemas, table: () => tables, column: () => columns },
    });
    const { summary, history } = await run({ connectors: [wide], resolveCredential: () => 'wide://host/d' });
    expect([summary.counts.Schema, summary.warnings.length]).toEqual([5000, 100]);
    expect(history.constructor.encode(history).finish().length).toBeLessThan(100_000);
  });
});
