import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { rowsOf } from '@quarrykit/sql-extraction';
import { extractCatalog } from '@quarrykit/sql-extraction/testing';
import { startMysql } from '@quarrykit/test-servers';
import { afterAll, describe, expect, test, vi } from 'vitest';
import { mysql } from '../dist/index.js';

const folder = mkdtempSync(join(tmpdir(), 'quarrykit-mysql-test-'));

function certificate(name, subjectAltName) {
  const [key, cert] = [join(folder, `${name}.key`), join(folder, `${name}.crt`)];
  const subject = ['-subj', `/CN=${name}`, '-addext', `subjectAltName=${subjectAltName}`];
  execFileSync(
    'openssl',
    ['req', '-x509', '-newkey', 'rsa:2048', '-nodes', '-keyout', key, '-out', cert, ...subject],
    { stdio: 'pipe' },
  );
  return { 'ssl-key': key, 'ssl-cert': cert };
}
const [own, misnamed] = [certificate('own', 'IP:127.0.0.1'), certificate('misnamed', 'DNS:localhost')];

const [secure, wrongName, plain] = await Promise.all(
  [own, misnamed, { ssl: 'off' }].map((settings) => startMysql('mariadb', settings)),
);
afterAll(async () => {
  await Promise.all([secure, wrongName, plain].map((server) => server?.stop()));
  rmSync(folder, { recursive: true });
});

async function ask(url, sql) {
  const session = await mysql.connect({ url, database: undefined, signal: new AbortController().signal });
  try {
    return await rowsOf(session.query(sql));
  } finally {
    await session.close();
  }
}

async function isEncrypted(server, parameters = '') {
  const [{ Value }] = await ask(`${server.url()}?${parameters}`, `show session status like 'Ssl_cipher'`);
  return Value !== '';
}

describe.skipIf(!plain)('TLS', () => {
  test('by default it is used wherever the server offers it', async () => {
    expect([await isEncrypted(secure), await isEncrypted(plain)]).toEqual([true, false]);
    expect(await isEncrypted(secure, 'ssl-mode=DISABLED')).toBe(false);
  });

  test.for([
    'ssl-mode=REQUIRED',
    'sslmode=require',
    'ssl=true',
    `ssl-mode=preferred&ssl-ca=${own['ssl-cert']}`,
  ])('%s never falls back to plain text', async (parameters) => {
    await expect(isEncrypted(plain, parameters)).rejects.toMatchObject({
      code: 'CONNECT_FAILED',
      retryable: false,
    });
  });

  test('the verify modes check the authority, and then the name', async () => {
    expect(await isEncrypted(secure, `ssl-mode=verify_identity&ssl-ca=${own['ssl-cert']}`)).toBe(true);
    expect(await isEncrypted(wrongName, `ssl-ca=${misnamed['ssl-cert']}`)).toBe(true);
    await expect(isEncrypted(secure, 'ssl-mode=verify_ca')).rejects.toThrow(/self-signed/);
    await expect(isEncrypted(secure, `ssl-ca=${misnamed['ssl-cert']}`)).rejects.toThrow(/self-signed/);
    await expect(
      isEncrypted(wrongName, `sslMode=VERIFY_IDENTITY&sslCa=${misnamed['ssl-cert']}`),
    ).rejects.toThrow(/does not match/);
  });

  test.for(['ssl-mode=verify', 'useSSL=true', 'tls=true', 'ssl-ca=/no/such.pem'])(
    '%s is refused, not ignored',
    async (parameters) => {
      await expect(isEncrypted(secure, parameters)).rejects.toMatchObject({ code: 'INVALID_URL' });
    },
  );
});

describe.skipIf(!plain)('a session', () => {
  const sleepers = () =>
    plain.sql(`select id from information_schema.processlist where info like 'select sleep%'`);
  const withColumns = (column) => ({ ...mysql, queries: { ...mysql.queries, column } });
  plain?.sql('create database shop; create table shop.t (c text); set global local_infile = 1');

  test("offers the server none of the client's files", async () => {
    const file = join(folder, 'private.txt');
    writeFileSync(file, 'private');
    await expect(ask(plain.url('shop'), `load data local infile '${file}' into table t`)).rejects.toThrow(
      /disabled the local infile/,
    );
    expect(plain.sql('select count(*) from shop.t')).toBe('0');
  });

  test('can use a socket', async () => {
    expect(await ask(`mysql://root@/shop?socket=${plain.socket}`, 'select database() as name')).toEqual([
      { name: 'shop' },
    ]);
  });

  test('streams a result of many groups whole', async () => {
    const rows = await ask(plain.url('shop'), 'select seq from seq_1_to_23456');
    expect(rows.map(({ seq }) => seq)).toEqual(Array.from({ length: 23456 }, (_, index) => index + 1));
  });

  test('that is killed in the middle of a query is tried again', async () => {
    let attempts = 0;
    const connector = withColumns((session, scope) =>
      attempts++ === 0 ? session.query('select sleep(60)') : mysql.queries.column(session, scope),
    );
    const run = extractCatalog({ connector, url: plain.url('shop') });
    plain.sql(`kill ${await vi.waitUntil(sleepers, { timeout: 60_000 })}`);
    expect((await run).paths('Column')).toEqual(['def/shop/t/c']);
  });

  test('stops its query when the run is cancelled', async () => {
    const controller = new AbortController();
    const run = extractCatalog({
      connector: withColumns('select sleep(600)'),
      url: plain.url('shop'),
      signal: controller.signal,
    });
    await vi.waitUntil(sleepers, { timeout: 60_000 });
    controller.abort();
    await expect(run).rejects.toThrow(/abort/i);
    await vi.waitUntil(() => !sleepers(), { timeout: 60_000, interval: 500 });
  });
});
