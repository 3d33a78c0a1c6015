import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { readManifest } from '@quarrykit/sql-extraction';
import { startPostgres } from '@quarrykit/test-servers';
import pg from 'pg';
import { afterAll, describe, expect, test, vi } from 'vitest';
import { quarrykit, scratch } from './quarrykit.js';

const server = await startPostgres();
afterAll(() => server?.stop());

const password = 'canary 9/@%';
server?.sql(
  'postgres',
  `create database shop; create database vault; revoke connect on database vault from public;
  create role crawler login password '${password}'`,
);
server?.sql(
  'shop',
  `create table orders (id int primary key, note text); create view recent as select id from orders;
  create schema U&"red\\001B[31m\\009B"`,
);
const url = server?.url('shop', 'crawler', password);

const filesIn = (folder) =>
  readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name));

test('the demo needs no server and no settings', async () => {
  const { code, stdout } = await quarrykit(['demo', '--json']);
  expect(code).toBe(0);
  expect(JSON.parse(stdout)).toMatchObject({
    counts: {
      Database: 1,
      Schema: 3,
      Table: 10,
      TablePartition: 2,
      View: 3,
      MaterialisedView: 1,
      Process: 4,
      Function: 2,
      Procedure: 1,
    },
    warnings: [],
  });
});

describe.skipIf(!server)('extract', () => {
  test('prints one object, writes the published layout, and stores no password', async () => {
    const cwd = scratch();
    const { code, stdout, stderr } = await quarrykit(['extract', url, '--json'], { cwd });
    const { workflowId, runId, output, ...rest } = JSON.parse(stdout);
    expect(code).toBe(0);
    expect(rest).toEqual({
      counts: { Database: 1, Schema: 2, Table: 1, View: 1, Column: 3, Process: 1 },
      warnings: [],
      changes: null,
    });
    expect(output).toBe(join(cwd, 'quarrykit-data/artifacts/apps/quarrykit/workflows', workflowId, runId));
    expect(existsSync(join(output, 'raw/column/chunk-0-part0.parquet'))).toBe(true);
    expect(
      readFileSync(join(output, 'transformed/column/chunk-0-part0.json'), 'utf8').trim().split('\n'),
    ).toHaveLength(3);
    expect(stderr).toContain('Fetched column rows: 3\n');
    expect(
      stdout +
        stderr +
        filesIn(cwd)
          .map((file) => readFileSync(file))
          .join(),
    ).not.toContain('canary');
  });

  test('gives the same connection each time, also through a named credential', async () => {
    const connectionOf = async (args, env) => {
      const { stdout } = await quarrykit(['extract', ...args, '--json'], { env });
      return (await readManifest(JSON.parse(stdout).output)).connectionQualifiedName;
    };
    const secrets = scratch();
    writeFileSync(join(secrets, 'from-file'), `${url}\n`);
    const connection = await connectionOf([url]);
    expect(connection).toMatch(/^default\/postgres\/[\da-f]{12}$/);
    expect(await connectionOf(['credential:my-shop'], { QUARRYKIT_CREDENTIAL_MY_SHOP: url })).toBe(
      connection,
    );
    expect(await connectionOf(['credential:from-file'], { QUARRYKIT_SECRETS_DIR: secrets })).toBe(connection);
  });

  test('takes the published workflow arguments from a file, under its options', async () => {
    const cwd = scratch();
    const config = {
      credentials: {
        authType: 'basic',
        host: '127.0.0.1',
        port: String(server.port),
        username: 'crawler',
        password,
        extra: '{"database":"shop"}',
      },
      connection: { connection_name: 'production', connection_qualified_name: 'acme/postgres/1' },
      metadata: {
        'include-filter': '{"^shop$":["^public$"]}',
        'exclude-filter': '{}',
        'temp-table-regex': 'orders',
      },
      output_path: '/ignored',
      output_prefix: 'metadata',
    };
    writeFileSync(join(cwd, 'config.json'), `\ufeff${JSON.stringify(config)}`);
    const { stdout } = await quarrykit(
      ['extract', '--config', 'config.json', '--temp-table-regex', 'recent', '--store', 's', '--json'],
      { cwd },
    );
    const { output, counts } = JSON.parse(stdout);
    expect(output).toContain(join(cwd, 's/metadata/artifacts/apps'));
    expect(counts).toEqual({ Database: 1, Schema: 1, Table: 1, Column: 2 });
    expect(await readManifest(output)).toMatchObject({
      connectionName: 'production',
      connectionQualifiedName: 'acme/postgres/1',
    });
  });

  test('--dry-run lists the scope as text, and writes nothing', async () => {
    const cwd = scratch();
    const { code, stdout } = await quarrykit(['extract', url, '--dry-run'], { cwd });
    expect(code).toBe(0);
    expect(stdout).toContain('2  shop.public\n');
    expect(stdout).toContain('0  shop.red\\x1b[31m\\x9b\n');
    expect((await quarrykit(['extract', url, '--dry-run', '--json'], { cwd })).stdout).toContain(
      'red\\u001b[31m\\u009b',
    );
    expect(readdirSync(cwd)).toEqual([]);
  });

  test('exits 1 when a database refuses, and says which', async () => {
    const { code, stdout, stderr } = await quarrykit(['extract', url, '--include', '{"shop|vault": []}']);
    expect(code).toBe(1);
    expect(stdout).toMatch(
      /Extracted 9 entities.*warning: Database vault was not extracted.*permission denied/s,
    );
    expect(stderr).toContain('error: The run is partial: it could not read vault.');
  });

  test.each([
    ['plain lines', {}],
    [
      'the live display',
      {
        TERM: 'xterm',
        NODE_OPTIONS:
          '--import=data:text/javascript,Object.assign(process.stderr,{isTTY:true,hasColors:()=>false})',
      },
    ],
  ])('with %s, Ctrl-C stops the run and leaves no output', async (_, env) => {
    const cwd = scratch();
    const blocker = new pg.Client(server.url('shop'));
    await blocker.connect();
    await blocker.query('begin; lock table recent in access exclusive mode');
    const waiting = () => server.sql('shop', 'select count(*) from pg_locks where not granted');
    const run = quarrykit(['extract', url], { cwd, env });
    await vi.waitFor(() => expect(waiting()).toBe('1'), 25_000);
    run.child.kill('SIGINT');
    // As npm passes it on.
    setTimeout(() => run.child.kill('SIGINT'), 2);
    const { code, stderr } = await run;
    await vi.waitFor(() => expect(waiting()).toBe('0'), 10_000);
    await blocker.end();
    expect([code, stderr]).toEqual([130, expect.stringMatching(/error:.* Stopped before the end\.\n/)]);
    expect(filesIn(cwd).filter((file) => !file.includes('persistent-artifacts'))).toEqual([]);
  });
});

describe.skipIf(!server)('check', () => {
  test('reports each check', async () => {
    const { code, stdout } = await quarrykit(['check', url]);
    expect(code).toBe(0);
    expect(stdout).toMatch(/✓ Logged in.*✓ The server's version.*✓ 2 schemas in 1 database.*✓ 2 tables/s);
  });

  test('refuses a filter that is given twice', async () => {
    const { code, stderr } = await quarrykit([
      'check',
      url,
      '--exclude',
      '{"a":[]}',
      '--exclude',
      '{"b":[]}',
    ]);
    expect([code, stderr]).toEqual([1, expect.stringContaining('Give it once')]);
  });

  test('exits 1 when one fails', async () => {
    const { code, stdout } = await quarrykit(['check', url, '--include', '{"shop": ["sales"]}', '--json']);
    expect(code).toBe(1);
    expect(JSON.parse(stdout)).toMatchObject({
      success: false,
      checks: { databaseSchemaCheck: { success: false } },
    });
  });
});

test.skipIf(!server).each([
  [() => [], /Name a source/],
  [() => ['oracle://u:canary@127.0.0.1/d'], /must start with one of postgres:/],
  [() => ['credential:absent'], /QUARRYKIT_CREDENTIAL_ABSENT/],
  [() => ['credential:../canary'], /letters, digits/],
  [() => [server.url('shop', 'crawler', 'canary')], /refused the login/],
  [() => [url, '--include', '{shop}'], /include filter is not valid JSON/],
  [() => [url, '--connection', 'mine'], /tenant\/connector\/id/],
  [() => [url, '--store', 'broken.json/store'], /broken\.json/],
  [() => ['--config', 'broken.json'], /broken\.json cannot be used: it is not valid JSON/],
  [() => ['--config', 'misspelt.json'], /metadata: Unrecognized key: "include_filter"/],
  [() => ['--config', 'both.json'], /both credentials and credential_guid/],
])('mistake %# gets one sentence', async (args, sentence) => {
  const cwd = scratch();
  writeFileSync(join(cwd, 'both.json'), '{"credential_guid": "a", "credentials": {"host": "127.0.0.1"}}');
  writeFileSync(join(cwd, 'broken.json'), '{"password": canary}');
  writeFileSync(join(cwd, 'misspelt.json'), '{"metadata": {"include_filter": "{}"}}');
  const { code, stdout, stderr } = await quarrykit(['extract', ...args()], { cwd });
  expect([code, stdout]).toEqual([1, '']);
  expect(stderr).toMatch(/^(Tables and views in scope: 2\n)?error: .*\n$/);
  expect(stderr).toMatch(sentence);
  expect(stderr).not.toContain('canary');
});
