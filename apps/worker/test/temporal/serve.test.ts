import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { freePort, programPath, startPostgres, startTemporal } from '@quarrykit/test-servers';
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { quarrykit } from '../quarrykit.js';
import { blockFetch, createShop, filesIn, password, secretKey, startService } from './deployment.js';

const [postgres, temporal] = await Promise.all([startPostgres(), startTemporal()]);
const sqlite = programPath('sqlite');
const root = mkdtempSync(join(tmpdir(), 'quarrykit-test-'));
afterAll(async () => {
  await Promise.all([postgres?.stop(), temporal?.stop()]);
  rmSync(root, { recursive: true });
});

const addressOf = (server) => /"address":"([^"]+)"/.exec(server.log())[1];

describe.skipIf(!postgres || !temporal)('quarrykit serve', () => {
  const token = 'a-token-for-the-tests';
  const [store, shared] = [join(root, 'store'), join(root, 'shared')];
  const credentials = {
    host: '127.0.0.1',
    port: postgres?.port,
    username: 'crawler',
    password,
    database: 'shop',
  };
  const answers = [];
  let server, worker;

  beforeAll(async () => {
    mkdirSync(shared);
    const env = {
      QUARRYKIT_SECRET_KEY: secretKey,
      QUARRYKIT_API_TOKEN: token,
      QUARRYKIT_CREDENTIAL_NAMED: createShop(postgres),
      QUARRYKIT_LOG_LEVEL: 'debug',
    };
    const place = ['--temporal', temporal.address, '--store', store];
    [server, worker] = await Promise.all([
      startService(['serve', ...place, '--port', '0', '--sqlite-folder', shared], env),
      startService(['worker', ...place, '--no-tasks'], env),
    ]);
    return () => Promise.all([server.stop(), worker.stop()]);
  });

  /** Posts the body, or gets without one. */
  async function call(path, body, authorization = `Bearer ${token}`) {
    const response = await fetch(new URL(path, `${addressOf(server)}/workflows/v1/`), {
      method: body === undefined ? 'GET' : 'POST',
      headers: { authorization, ...(body && { 'content-type': 'application/json' }) },
      body: typeof body === 'object' && body ? JSON.stringify(body) : body,
    });
    answers.push(await response.text());
    return { code: response.status, ...JSON.parse(answers.at(-1)) };
  }
  const ended = ({ workflow_id, run_id }) =>
    vi.waitUntil(
      async () => {
        const { data } = await call(`status/${workflow_id}/${run_id}`);
        return data.status !== 'RUNNING' && data;
      },
      { timeout: 60_000, interval: 200 },
    );

  test('a caller can neither start, see nor stop a task, and a worker with --no-tasks runs none', async () => {
    const example = fileURLToPath(new URL('../../../../examples/plate-reader', import.meta.url));
    const place = ['--temporal', temporal.address, '--store', store];
    const { code, stderr } = await quarrykit(['ids', 'run', example, join(example, 'samples'), ...place]);
    expect([code, stderr]).toEqual([1, expect.stringContaining('runs no task scripts')]);
    const task = `${/Run (\S+) goes/.exec(stderr)[1]}-0`;
    expect((await call(`status/${task}/latest`)).data.status).toBe('NOT_FOUND');
    expect((await call(`stop/${task}/latest`, {})).code).toBe(404);
    for (const key of ['workflowType', 'workflow_type', 'script']) {
      for (const route of ['start', 'config/task'])
        expect((await call(route, { credential_guid: 'named', [key]: 'idsTask' })).code).toBe(422);
    }
  });

  test('listens on loopback, and wants the token on every route that it describes but the probes', async () => {
    expect(addressOf(server)).toMatch(/^http:\/\/127\.0\.0\.1:/);
    const { paths } = await call('/openapi.json');
    expect(Object.keys(paths)).toHaveLength(9);
    expect(JSON.stringify(paths['/workflows/v1/config/{id}'].post.requestBody)).toContain('include-filter');
    for (const [path, methods] of Object.entries({ ...paths, '/openapi.json': { get: {} } }))
      for (const method of Object.keys(methods))
        for (const authorization of ['', 'Bearer another-token-of-tests']) {
          const { code } = await call(path, method === 'post' ? {} : undefined, authorization);
          expect([path, code]).toEqual([path, path.startsWith('/server/') ? 200 : 401]);
        }
  });

  test('makes a token if it has none, is not ready without Temporal, and stops on SIGTERM', async () => {
    const alone = await startService([
      'serve',
      '--temporal',
      `127.0.0.1:${await freePort()}`,
      '--store',
      store,
      '--port',
      '0',
    ]);
    onTestFinished(() => alone.stop());
    const made = `Bearer ${/Bearer token: (\S+)/.exec(alone.log())[1]}`;
    const at = addressOf(alone);
    expect(await call(`${at}/server/ready`)).toMatchObject({ code: 503, temporal: false, store: true });
    expect(await call(`${at}/workflows/v1/auth`, credentials, made)).toMatchObject({ success: true });
    expect(await call(`${at}/workflows/v1/start`, { credential_guid: 'named' }, made)).toMatchObject({
      code: 200,
      success: false,
      message: expect.stringMatching(/Temporal/),
    });
    expect(await alone.stop('SIGTERM')).toBe(0);
  });

  test('logs in, lists and checks', async () => {
    expect(await call('auth', credentials)).toEqual({
      code: 200,
      success: true,
      message: expect.any(String),
    });
    expect(await call('auth', { ...credentials, password: 'canary-wrong' })).toEqual({
      code: 500,
      success: false,
      error: 'LOGIN_FAILED',
      details: expect.stringMatching(/refused the login/),
    });
    const schemas = ['public', 'sales'].map((TABLE_SCHEMA) => ({ TABLE_CATALOG: 'shop', TABLE_SCHEMA }));
    for (const body of [credentials, { credential_guid: 'named', type: 'schema', database: 'shop' }])
      expect((await call('metadata', body)).data).toEqual(schemas);
    expect((await call('metadata', { ...credentials, type: 'database' })).data).toContainEqual({
      TABLE_CATALOG: 'shop',
    });

    const passed = { success: true, successMessage: expect.any(String), failureMessage: '' };
    expect(await call('check', { credentials, metadata: {} })).toMatchObject({
      success: true,
      data: { databaseSchemaCheck: passed, tablesCheck: passed, versionCheck: passed },
    });
    expect(
      await call('check', { credentials, metadata: { 'include-filter': '{"^shop$": ["^none$"]}' } }),
    ).toMatchObject({
      success: false,
      data: {
        databaseSchemaCheck: { success: false, failureMessage: expect.stringMatching(/match nothing/) },
      },
    });
  });

  test('starts a run, and starts it again from its stored config', async () => {
    const connection = { connection_name: 'shop', connection_qualified_name: 'default/postgres/1' };
    const { data: first } = await call('start', { credentials, connection, metadata: {} });
    expect(await ended(first)).toMatchObject({ status: 'COMPLETED', summary: { counts: { Table: 2 } } });

    const { workflow_id } = first;
    const metadata = { 'temp-table-regex': 'orders' };
    const config = { credential_guid: expect.any(String), connection, metadata };
    expect((await call(`config/${workflow_id}`, { metadata })).data).toEqual(config);
    expect((await call(`config/${workflow_id}?type=workflows`)).data).toEqual(config);
    const { data: second } = await call('start', { workflow_id });
    expect(await ended(second)).toMatchObject({ summary: { counts: { Table: 1 } } });
    expect(await ended(first)).toMatchObject({ ...first, last_executed_run_id: second.run_id });
    expect(await ended({ workflow_id, run_id: 'none' })).toMatchObject({ status: 'NOT_FOUND' });
  });

  test('stops a run, and does not start it twice', async () => {
    const lock = await blockFetch(postgres);
    const body = { credential_guid: 'named', workflow_id: 'stopped' };
    const { data } = await call('start', body);
    await lock.reached();
    expect(await call('start', body)).toMatchObject({
      code: 200,
      success: false,
      data: { workflow_id: '', run_id: '' },
    });
    expect(await call(`stop/stopped/${data.run_id}`, null)).toEqual({ code: 200, success: true });
    expect((await ended(data)).status).toBe('CANCELED');
    await vi.waitUntil(() => lock.waiting() === 0, 10_000);
  });

  test('of several starts at once, the one that is accepted runs with its own arguments', async () => {
    const lock = await blockFetch(postgres);
    const start = (id) => call('start', { workflow_id: 'raced', credentials, output_prefix: `caller-${id}` });
    const answers = await Promise.all([0, 1, 2, 3].map(start));
    await lock.release();
    expect(answers.filter(({ success }) => success)).toHaveLength(1);
    const winner = answers.findIndex(({ success }) => success);
    expect(await ended(answers[winner].data)).toMatchObject({
      status: 'COMPLETED',
      summary: { output: expect.stringContaining(`caller-${winner}/`) },
    });
  });

  test('a start does not undo a change of credentials that comes with it', async () => {
    const configure = async (body) => (await call('config/rotated', body)).data.credential_guid;
    await configure({ credentials });
    const [{ data }, rotated] = await Promise.all([
      call('start', { workflow_id: 'rotated' }),
      configure({ credentials }),
    ]);
    expect([(await ended(data)).status, await configure({})]).toEqual(['COMPLETED', rotated]);
  });

  test("takes new credentials to be for the stored connection's connector", async () => {
    await call('config/files', { connection: { connection_qualified_name: 'default/sqlite/1' } });
    for (const path of ['config/files', 'start'])
      expect((await call(path, { workflow_id: 'files', credentials })).details).toMatch(/--sqlite-folder/);
  });

  test("leaves others' workflows alone", async () => {
    await temporal.command('workflow', 'start', '-w', 'theirs', '--type', 'payroll', '--task-queue', 'other');
    expect(await call('stop/theirs/latest', null)).toMatchObject({ code: 404 });
    await temporal.command(
      'schedule',
      'create',
      '-s',
      'wages',
      '--cron',
      '0 0 1 1 *',
      '-w',
      'w',
      '--type',
      'payroll',
      '--task-queue',
      'other',
    );
    expect(
      await call('start', { credential_guid: 'named', workflow_id: 'wages', cron_schedule: '0 2 * * *' }),
    ).toMatchObject({
      success: false,
      message: expect.stringMatching(/another task queue/),
    });
  });

  test('schedules runs, and finds them', async () => {
    const { data } = await call('start', { credentials, cron_schedule: '0 2 * * *' });
    await temporal.command('schedule', 'trigger', '-s', data.workflow_id);
    const latest = { ...data, run_id: 'latest' };
    await vi.waitFor(async () => expect((await ended(latest)).status).toBe('COMPLETED'), 60_000);
    expect((await ended({ ...data, run_id: (await ended(latest)).run_id })).status).toBe('COMPLETED');
  });

  test('never pairs a stored password with another host', async () => {
    const path = 'config/mine?type=credentials';
    expect((await call(path, credentials)).data).toEqual({ credential_guid: 'mine' });
    expect((await call(path)).data).toEqual({ credential_guid: 'mine' });
    expect(await call('auth', { credential_guid: 'mine' })).toMatchObject({ success: true });

    const moved = { ...credentials, host: 'localhost', password: undefined };
    expect((await call('auth', { ...moved, credential_guid: 'mine' })).code).toBe(422);
    expect((await call('start', { credentials: moved, credential_guid: 'mine' })).code).toBe(422);
    expect((await call('config/named?type=credentials', moved)).code).toBe(422);
    await call(path, moved);
    const { data } = await call('start', { credential_guid: 'mine' });
    expect(await ended(data)).toMatchObject({
      status: 'FAILED',
      error: expect.stringMatching(/the URL has none/),
    });
  });

  test.each([
    ...['sslrootcert', 'sslkey', 'sslcert', 'ssl-ca', 'host', 'socket'].map((name) => ({
      extra: { [name]: root },
    })),
    { extra: JSON.stringify({ sslkey: root }) },
    { extra: '{"password": "canary' },
    { host: root },
    { host: encodeURIComponent(root) },
    { connector: 'sqlite', database: '../store' },
  ])('refuses credentials that name a local file (%#)', async (change) => {
    const changed = { ...credentials, ...change };
    for (const path of ['auth', 'metadata', 'config/x?type=credentials'])
      expect((await call(path, changed)).code).toBe(422);
    for (const path of ['check', 'start', 'config/x'])
      expect((await call(path, { credentials: changed })).code).toBe(422);
  });

  test.skipIf(!sqlite)('reads SQLite files in the folder that it was given, and no others', async () => {
    const [inside, outside] = [join(shared, 'in.db'), `${shared}-out.db`];
    for (const file of [inside, outside]) execFileSync(sqlite, [file, 'create table t (a)']);
    symlinkSync(outside, join(shared, 'link.db'));
    const login = (database) => call('auth', { connector: 'sqlite', database });
    for (const path of [inside, 'in.db']) expect(await login(path)).toMatchObject({ success: true });
    for (const path of [outside, '../shared-out.db', 'link.db'])
      expect(await login(path)).toEqual(await login('missing.db'));
    expect((await login(outside)).code).toBe(422);
  });

  test.each([
    [422, { upload_to: root }],
    [422, { output_prefix: '../out' }],
    [422, { output_prefix: 'persistent-artifacts' }],
    [422, { output_prefix: 'artifacts/apps/quarrykit/workflows/w/r/transformed/table' }],
    [422, { credential_guid: '../out' }],
    [422, { metadata: { 'include-filter': { shop: null } } }],
    [422, { workflow_id: '../out' }],
    [422, { metadata: { 'include-filter': '{' } }],
    [422, { credential_guid: undefined }],
    [413, { output_prefix: 'a'.repeat(1 << 20) }],
  ])('answers %i to a bad start (%#)', async (code, change) => {
    expect(await call('start', { credential_guid: 'named', ...change })).toEqual({
      code,
      success: false,
      error: expect.any(String),
      details: expect.any(String),
    });
  });

  test('returns, logs and stores no password, and logs no token', async () => {
    expect((await call('auth', '{"password": canary}')).code).toBe(422);
    const files = filesIn(store).map((file) => readFileSync(file, 'latin1'));
    for (const text of [...answers, ...files, server.log(), worker.log()])
      expect(text).not.toContain('canary');
    expect(server.log()).not.toContain(token);
  });
});
