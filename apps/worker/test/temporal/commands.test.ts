import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { readManifest } from '@quarrykit/sql-extraction';
import { freePort, startPostgres, startTemporal } from '@quarrykit/test-servers';
import { Client, Connection } from '@temporalio/client';
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { quarrykit, scratch } from '../quarrykit.js';
import { blockFetch, createShop, entitiesOf, filesIn, secretKey, startService } from './deployment.js';

const [postgres, temporal] = await Promise.all([startPostgres(), startTemporal()]);
const store = mkdtempSync(join(tmpdir(), 'quarrykit-test-'));
afterAll(async () => {
  await Promise.all([postgres?.stop(), temporal?.stop()]);
  rmSync(store, { recursive: true });
});

describe.skipIf(!postgres || !temporal)('quarrykit worker and extract --temporal', () => {
  const env = { QUARRYKIT_SECRET_KEY: secretKey };
  const place = ['--temporal', temporal?.address, '--store', store];
  const extract = (source, ...args) => quarrykit(['extract', source, ...place, '--json', ...args], { env });
  const summaryOf = async (...args) => JSON.parse((await extract(...args)).stdout);
  const filesOf = (id) =>
    filesIn(store).filter((file) => file.includes(`/artifacts/apps/quarrykit/workflows/${id}/`));
  const credentials = () => filesIn(store).filter((file) => file.includes('/credentials/'));
  let url, worker, client, metrics;

  beforeAll(async () => {
    url = createShop(postgres);
    const address = `127.0.0.1:${await freePort()}`;
    metrics = async () => (await fetch(`http://${address}/metrics`)).text();
    worker = await startService(['worker', ...place, '--metrics', address], {
      ...env,
      QUARRYKIT_CREDENTIAL_SHOP: url,
      QUARRYKIT_LOG_LEVEL: 'debug',
    });
    client = new Client({ connection: await Connection.connect({ address: temporal.address }) });
    return () => Promise.all([worker.stop(), client.connection.close()]);
  });

  test('give the entities, progress and summary of an embedded run, and upload them', async () => {
    const upstream = scratch();
    const remote = await extract(url, '--upload-to', upstream, '--workflow-id', 'first');
    const local = await quarrykit(['extract', url, '--json', '--upload-to', scratch(), '--store', scratch()]);
    const [ours, theirs] = [remote, local].map(({ stdout }) => JSON.parse(stdout));
    const expected = await entitiesOf(theirs.output);
    expect(expected).toHaveLength(13);
    expect(await entitiesOf(ours.output)).toEqual(expected);
    expect(await entitiesOf(ours.upload.output)).toEqual(expected);
    expect(ours.upload.output).toBe(ours.output.replace(store, upstream));
    expect(ours).toMatchObject({
      counts: theirs.counts,
      changes: null,
      upload: { files: theirs.upload.files },
    });
    const stages = ({ stderr }) => stderr.match(/^(Tables|Fetched|Files).*\d$/gm).sort();
    expect(stages(remote)).toEqual(stages(local));
    expect((await extract(url, '--upload-to', 'ftp://elsewhere')).code).toBe(1);
    expect(credentials()).toEqual([]);
  });

  test('export metrics, and log with the ids of the run', async () => {
    const { runId } = await summaryOf('credential:shop', '--workflow-id', 'measured');
    await vi.waitFor(async () => {
      const line = (await metrics()).match(/^workflow_execution_time_seconds.*workflow_id="measured".*/m)[0];
      expect(line).toMatch(/status="success".*workflow_type="sql_metadata_extraction"/);
    }, 10_000);
    expect(await metrics()).toMatch(/^activity_records_total\{activityType="fetchColumns".*\} [1-9]/m);
    expect(await metrics()).toMatch(/^activity_execution_time_seconds_count\{activityType="transformData"/m);
    await vi.waitFor(
      () => expect(worker.log()).toMatch(new RegExp(`${runId}.*Extraction finished.*\n`)),
      10_000,
    );
    const lines = worker
      .log()
      .split('\n')
      .slice(0, -1)
      .map((line) => JSON.parse(line));
    for (const msg of ['Published', 'Extraction finished'])
      expect(lines).toContainEqual(expect.objectContaining({ msg, workflowId: 'measured', runId }));
  });

  test('find changes, and hold back many removals until they are confirmed', async () => {
    postgres.sql('postgres', 'create database mill');
    postgres.sql('mill', 'create table wide (a int, b int, c int, d int)');
    const mill = postgres.url('mill');
    const run = (...args) => summaryOf(mill, '--connection', 't/postgres/mill', ...args);
    await run();
    postgres.sql('mill', 'drop table wide');
    expect(await run()).toMatchObject({
      changes: { removed: 0 },
      warnings: [expect.stringMatching(/held back/)],
    });
    expect(await run('--confirm-removals')).toMatchObject({ changes: { added: 0, removed: 5 } });
  });

  test('cancelling stops the query on the server and publishes nothing', async () => {
    const lock = await blockFetch(postgres);
    const run = extract(url, '--workflow-id', 'cancelled');
    await lock.reached();
    await vi.waitFor(() => expect(filesOf('cancelled').join()).toContain('.parquet'), 30_000);
    const handle = client.workflow.getHandle('cancelled');
    expect((await handle.query('progress')).running).toContain('fetchTables');
    expect((await extract(url, '--workflow-id', 'cancelled')).stderr).toMatch(/still running/);
    run.child.kill('SIGINT');
    expect((await run).code).toBe(130);
    // Well within the 30 seconds after which the query would give up by itself.
    await vi.waitUntil(() => lock.waiting() === 0, 10_000);
    expect((await handle.describe()).status.name).toBe('CANCELLED');
    expect(filesOf('cancelled')).toEqual([]);
  });

  test('a worker that is told to stop hands its step to another', async () => {
    const queue = ['--task-queue', 'handover'];
    const lock = await blockFetch(postgres);
    const first = await startService(['worker', ...place, ...queue, '--grace', '1'], env);
    onTestFinished(() => first.stop());
    const run = extract(url, ...queue);
    let shown = '';
    run.child.stderr.on('data', (text) => (shown += text));
    await lock.reached();
    expect(await first.stop('SIGTERM')).toBe(0);
    await vi.waitFor(() => expect(shown).toMatch(/Its worker shut down/), 30_000);
    await lock.release();
    const second = await startService(['worker', ...place, ...queue], env);
    onTestFinished(() => second.stop());
    expect(await run).toMatchObject({ code: 0 });
  });

  test('a schedule runs with its own arguments, whatever else is run under its id', async () => {
    const named = ['--workflow-id', 'nightly'];
    const { nextRunAt } = await summaryOf(url, ...named, '--schedule', '0 1 * * *');
    expect(nextRunAt).toMatch(/T01:00:00/);
    await extract(url, ...named, '--schedule', '0 2 * * *', '--include', '{"shop": ["sales"]}');
    expect((await extract(url, ...named)).stderr).toMatch(/nightly is a schedule with other arguments/);
    expect((await extract(url, ...named, '--schedule', 'at dusk')).stderr).toMatch(
      /"at dusk" could not be set/,
    );
    expect((await extract(url, ...named, '--schedule', '0 3 * * *', '--confirm-removals')).code).toBe(1);
    expect((await quarrykit(['extract', url, '--store', store, ...named])).code).toBe(0);

    const schedule = client.schedule.getHandle('nightly');
    await schedule.trigger();
    const { action } = await vi.waitUntil(
      async () => (await schedule.describe()).info.recentActions[0],
      30_000,
    );
    const { output } = await client.workflow.getHandle(action.workflow.workflowId).result();
    expect(await readManifest(output)).toMatchObject({
      workflowId: 'nightly',
      scopes: [{ schemas: ['sales'] }],
    });
    expect((await schedule.describe()).info.nextActionTimes[0].getUTCHours()).toBe(2);
    await schedule.pause();
    expect(await summaryOf(url, ...named, '--schedule', '0 4 * * *')).toEqual({ workflowId: 'nightly' });
  });

  test.each([
    [['--namespace', 'absent'], /namespace absent.*not found/],
    [['--metrics', '9464'], /--metrics takes an IP address and a port/],
  ])('a worker with %j says why it cannot start, and exits', async (args, message) => {
    expect(await quarrykit(['worker', ...place, ...args])).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(message),
    });
  });

  test.each(['--schedule', '--namespace', '--task-queue'])(
    '%s does not run here without --temporal',
    async (option) => {
      expect(await quarrykit(['extract', url, '--store', store, option, 'x'])).toMatchObject({
        code: 1,
        stderr: expect.stringContaining(`${option} needs --temporal`),
      });
    },
  );

  test('a password needs a key, and the error shows both ways', async () => {
    const { code, stderr } = await quarrykit(['extract', url, ...place]);
    expect([code, stderr]).toEqual([1, expect.stringMatching(/QUARRYKIT_SECRET_KEY.*credential:<name>/)]);
  });

  test('no password is in any history, log, error, metric or file, also after a failed login', async () => {
    const wrong = postgres.url('shop', 'crawler', 'canary-wrong');
    const failed = await extract(wrong, '--workflow-id', 'refused');
    expect(failed.stderr.split('\n').at(-2)).toBe((await quarrykit(['extract', wrong])).stderr.trim());
    expect([failed.code, filesOf('refused')]).toEqual([1, []]);
    await vi.waitFor(
      async () => expect(await metrics()).toMatch(/^activity_errors_total.*LOGIN_FAILED.* 1$/m),
      10_000,
    );

    const histories = [];
    for await (const { history } of client.workflow.list().intoHistories())
      histories.push(Buffer.from(history.constructor.encode(history).finish()).toString('latin1'));
    expect(histories.join()).toContain('credentialGuid');
    const files = filesIn(store).map((file) => readFileSync(file, 'latin1'));
    expect(files.join()).toContain('"sealed"');
    for (const text of [...histories, ...files, worker.log(), await metrics(), failed.stderr])
      expect(text).not.toContain('canary');
  });
});
