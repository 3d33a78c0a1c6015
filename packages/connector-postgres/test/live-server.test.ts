import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { inspect } from 'node:util';
import { listObjects, memoryStore } from '@quarrykit/objectstore';
import { extract, preflight, rowsOf, streamOf } from '@quarrykit/sql-extraction';
import { extractCatalog } from '@quarrykit/sql-extraction/testing';
import { freePort, startPostgres } from '@quarrykit/test-servers';
import { afterAll, describe, expect, test, vi } from 'vitest';
import { postgres } from '../dist/index.js';

const folder = mkdtempSync(join(tmpdir(), 'quarrykit-tls-'));
function certificate(name) {
  const [key, cert] = [join(folder, `${name}.key`), join(folder, `${name}.crt`)];
  const subject = ['-subj', `/CN=${name}`, '-addext', 'subjectAltName=IP:127.0.0.1'];
  execFileSync(
    'openssl',
    ['req', '-x509', '-newkey', 'rsa:2048', '-nodes', '-keyout', key, '-out', cert, ...subject],
    { stdio: 'pipe' },
  );
  return {
    path: cert,
    files: { 'server.key': readFileSync(key, 'utf8'), 'server.crt': readFileSync(cert, 'utf8') },
  };
}
const [own, other] = [certificate('own'), certificate('other')];

const server = await startPostgres({ settings: { ssl: 'on', log_statement: 'all' }, files: own.files });
afterAll(async () => {
  await server?.stop();
  rmSync(folder, { recursive: true });
});

const serverLog = () => readFileSync(join(server.folder, 'server.log'), 'utf8');
const withQueries = (queries) => ({ ...postgres, queries: { ...postgres.queries, ...queries } });

function database(name, script = 'create table t (c int)') {
  server.sql('postgres', `create database ${name}`);
  server.sql(name, script);
  return server.url(name);
}

const manyTables = (count) =>
  `select format('create table t%s (%s)', n, (select string_agg('c' || c || ' int', ',') from generate_series(1, 500) c))
   from generate_series(1, ${count}) n \\gexec`;

describe.skipIf(!server)('a database that changes', () => {
  test('a table created or dropped between the table and column queries is wholly absent', async () => {
    const url = database('moving', 'create table stays (c int); create table goes (c int)');
    let tablesRead;
    const afterTables = new Promise((resolve) => (tablesRead = resolve));
    const connector = withQueries({
      async *table(...args) {
        yield* streamOf(postgres.queries.table(...args));
        tablesRead();
      },
      async *column(...args) {
        await afterTables;
        server.sql('moving', 'drop table goes; create table comes (c int)');
        yield* streamOf(postgres.queries.column(...args));
      },
    });
    const { paths, summary } = await extractCatalog({ connector, url });
    expect([...paths('Table'), ...paths('Column')]).toEqual(['moving/public/stays', 'moving/public/stays/c']);
    expect(summary.warnings.join()).toMatch(/comes was created or dropped.*goes was created or dropped/);
  });

  test('a connection killed in mid-query is retried, with nothing lost or doubled', async () => {
    // More than the sockets hold, so that the server is still sending.
    const comments = `
      select format('comment on column t%s.c1 is %L', n, repeat('x', 150000)) from generate_series(1, 300) n \\gexec`;
    const url = database('killed', manyTables(300));
    server.sql('killed', comments);
    let attempts = 0;
    const connector = withQueries({
      async *column(...args) {
        attempts++;
        for await (const batch of streamOf(postgres.queries.column(...args))) {
          yield batch;
          if (attempts > 1) continue;
          server.sql(
            'killed',
            `select pg_terminate_backend(pid) from pg_stat_activity where query ~ 'packed_names' and pid <> pg_backend_pid()`,
          );
        }
      },
    });
    const { summary } = await extractCatalog({ connector, url });
    expect(attempts).toBe(2);
    expect(summary).toMatchObject({ counts: { Table: 300, Column: 150_000 }, warnings: [] });
  });

  test('cancelling stops the query on the server, and leaves no output', async () => {
    const url = database('slow');
    const [store, stop] = [memoryStore(), new AbortController()];
    const sleepers = () =>
      server.sql('slow', `select count(*) from pg_stat_activity where wait_event = 'PgSleep'`);
    const run = extract({
      connector: withQueries({ column: 'select pg_sleep(600)::text' }),
      url,
      store,
      signal: stop.signal,
    });
    await vi.waitFor(() => expect(sleepers()).toBe('1'), 30_000);
    stop.abort(new Error('enough'));
    await expect(run).rejects.toThrow('enough');
    await vi.waitFor(() => expect(sleepers()).toBe('0'), 30_000);
    expect(await listObjects(store, 'artifacts')).toEqual([]);
  });

  test('the number of queries does not grow with the tables', async () => {
    const statements = async (url) => {
      const before = serverLog().length;
      await extractCatalog({ connector: postgres, url });
      return serverLog()
        .slice(before)
        .match(/LOG: {2}(statement: \s*(select|copy)|execute)/g).length;
    };
    expect(await statements(database('many', manyTables(20)))).toBe(await statements(database('few')));
  });

  test('a session cannot write', async () => {
    const session = await postgres.connect({
      url: server.url(),
      database: 'postgres',
      signal: new AbortController().signal,
    });
    await expect(rowsOf(session.query('create table public.t ()', []))).rejects.toThrow(
      /read-only transaction/,
    );
    await session.close();
  });
});

describe.skipIf(!server)('logging in', () => {
  test('one database that refuses the role does not stop the others', async () => {
    for (const name of ['trio_a', 'trio_b', 'trio_c']) database(name);
    server.sql(
      'postgres',
      `create role guest login password 'guest-password'; revoke connect on database trio_b from public`,
    );
    for (const home of ['', 'trio_a', 'trio_b']) {
      const url = server.url(home, 'guest', 'guest-password');
      const { paths, manifest } = await extractCatalog({
        connector: postgres,
        url,
        metadata: { 'include-filter': { 'trio_.': [] } },
      });
      expect([...paths('Database'), ...paths('Table')]).toEqual([
        'trio_a',
        'trio_c',
        'trio_a/public/t',
        'trio_c/public/t',
      ]);
      expect(manifest).toMatchObject({
        status: 'partial',
        failures: [{ database: 'trio_b' }],
        scopes: [{ database: 'trio_a' }, { database: 'trio_c' }],
      });
    }
  });

  test("with no database in the URL, all but the system's are in scope", async () => {
    const { databases } = await preflight({ connector: postgres, url: server.url() });
    expect(databases).toEqual(
      server
        .sql('postgres', 'select datname from pg_database where not datistemplate order by 1')
        .split('\n'),
    );
  });

  test('a name that leads to another database is not taken for an empty one', async () => {
    const url = database('blue');
    database('green');
    const connector = {
      ...postgres,
      connect: (options) => postgres.connect({ ...options, database: 'green' }),
    };
    await expect(extractCatalog({ connector, url })).rejects.toThrow('"blue" leads to "green"');
  });

  test('a wrong password is tried once, and is not in the error', async () => {
    server.sql('postgres', `create role forgetful login password 'right-password'`);
    const error = await extractCatalog({
      connector: postgres,
      url: server.url('', 'forgetful', 'canary'),
    }).catch((thrown) => thrown);
    expect(error).toMatchObject({ code: 'LOGIN_FAILED', retryable: false });
    expect(inspect(error, { depth: 10 })).not.toContain('canary');
    await vi.waitFor(() => expect(serverLog().match(/FATAL.*"forgetful"/g)).toHaveLength(1), 10_000);
  });

  test('a password may hold any character, encoded or not', async () => {
    const password = 'a b@c/d%e:#';
    server.sql('postgres', `create role odd login password '${password}'`);
    for (const url of [
      server.url('postgres', 'odd', password),
      `postgres://odd:${password}@127.0.0.1:${server.port}/postgres`,
    ]) {
      expect((await preflight({ connector: postgres, url })).databases).toEqual(['postgres']);
    }
  });

  test('a missing database, password or server is named', async () => {
    const check = (url) => preflight({ connector: postgres, url });
    await expect(check(server.url('nowhere'))).rejects.toThrow('database "nowhere" does not exist');
    await expect(check(`${server.url()}?connect_timeout=9s`)).rejects.toThrow('must be a whole number');
    await expect(check(server.url('postgres', 'postgres', ''))).rejects.toThrow(/wants a password/);
    await expect(check(`postgres://u@127.0.0.1:${await freePort()}/d`)).rejects.toMatchObject({
      code: 'CONNECT_FAILED',
      retryable: true,
    });
  });
});

describe.skipIf(!server)('sslmode', () => {
  async function usesTls(parameters, url = server.url()) {
    const session = await postgres.connect({
      url: `${url}?${parameters}`,
      database: 'postgres',
      signal: new AbortController().signal,
    });
    const [{ ssl }] = await rowsOf(session.query('select ssl from pg_stat_ssl where pid = pg_backend_pid()'));
    await session.close();
    return ssl;
  }

  test('chooses whether to encrypt', async () => {
    expect(
      await Promise.all(['', 'sslmode=require', 'sslmode=disable'].map((mode) => usesTls(mode))),
    ).toEqual([true, true, false]);
    await expect(usesTls('sslmode=on')).rejects.toThrow(/not one of disable/);
  });

  test('chooses what to verify', async () => {
    const byName = server.url().replace('127.0.0.1', 'localhost');
    expect(await usesTls(`sslmode=verify-full&sslrootcert=${own.path}`)).toBe(true);
    expect(await usesTls(`sslmode=verify-ca&sslrootcert=${own.path}`, byName)).toBe(true);
    await expect(usesTls(`sslmode=verify-full&sslrootcert=${own.path}`, byName)).rejects.toThrow(
      /does not match/,
    );
    await expect(usesTls(`sslmode=require&sslrootcert=${other.path}`)).rejects.toThrow(/self-signed/);
    await expect(usesTls('sslmode=verify-full')).rejects.toThrow(/self-signed/);
    for (const mode of ['prefer', 'require'])
      await expect(usesTls(`sslmode=${mode}&sslrootcert=system`)).rejects.toThrow(
        /needs sslmode=verify-full/,
      );
  });

  test('never falls back to plain text when TLS is required', async () => {
    const plain = await startPostgres();
    try {
      expect(await usesTls('sslmode=prefer', plain.url())).toBe(false);
      for (const wish of ['sslmode=require', 'ssl=require', 'ssl=True'])
        await expect(usesTls(wish, plain.url())).rejects.toThrow(/does not support SSL/);
      for (const wish of ['sslMode=require', 'ssl-mode=require', 'tls=true'])
        await expect(usesTls(wish, plain.url())).rejects.toThrow(/but no sslmode/);
    } finally {
      await plain.stop();
    }
  });
});
