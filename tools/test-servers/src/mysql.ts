import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { isRoot, programPath } from './programs.js';
import { freePort, launch, loopback } from './server-process.js';

export type MysqlFlavour = 'mysql' | 'mariadb';

export interface MysqlServer {
  readonly port: number;
  /** The data folder, where MySQL also puts the certificates that it makes for itself. */
  readonly folder: string;
  readonly socket: string;
  /** The server's own client, with the arguments that log it in as the administrator. */
  readonly client: readonly [command: string, ...args: string[]];
  /** A URL for the administrator, or for another account. */
  url(database?: string, user?: string, password?: string): string;
  /** Runs a script as the administrator, and gives what it prints, with a tab between the columns. */
  sql(script: string | Uint8Array): string;
  stop(): Promise<void>;
}

const adminPassword = 'admin-password';

/** Starts an empty MySQL or MariaDB on loopback. Gives undefined, loudly, when it is not installed. */
export async function startMysql(
  flavour: MysqlFlavour,
  settings: Record<string, string> = {},
): Promise<MysqlServer | undefined> {
  const daemon = programPath(flavour);
  if (!daemon) return undefined;
  const bin = join(dirname(daemon), '../bin');
  const root = mkdtempSync(join(tmpdir(), `quarrykit-${flavour}-`));
  const [folder, socket] = [join(root, 'data'), join(root, 'socket')];
  const flags = [
    '--no-defaults',
    `--datadir=${folder}`,
    `--tmpdir=${root}`,
    '--innodb-flush-log-at-trx-commit=0',
    ...(isRoot ? ['--user=root'] : []),
    ...(flavour === 'mysql' ? ['--innodb-flush-method=nosync', '--innodb-doublewrite=off'] : []),
    ...Object.entries(settings).map(([name, value]) => `--${name}=${value}`),
  ];
  const [installer, ...setUp] =
    flavour === 'mysql'
      ? [daemon, '--initialize-insecure']
      : [join(bin, 'mariadb-install-db'), '--auth-root-authentication-method=normal', '--skip-test-db'];
  execFileSync(installer, [...flags, ...setUp], { stdio: 'pipe' });

  const port = await freePort();
  const login = ['--no-defaults', `--socket=${socket}`, '--user=root', '--default-character-set=utf8mb4'];
  const client = [join(bin, flavour), ...login, '--batch', '--skip-column-names'] as const;
  const sql: MysqlServer['sql'] = (input) =>
    execFileSync(client[0], client.slice(1), {
      input,
      encoding: 'utf8',
      stdio: 'pipe',
      maxBuffer: Infinity,
    }).trim();

  const listening = [`--port=${port}`, `--bind-address=${loopback}`, `--socket=${socket}`];
  const extras = flavour === 'mysql' ? ['--mysqlx=off', '--skip-log-bin'] : ['--debug-no-sync'];
  const stop = await launch(daemon, [...flags, ...listening, ...extras], {
    isReady: () => sql('select 1') === '1',
  });
  sql(`create user admin identified by '${adminPassword}'; grant all on *.* to admin with grant option`);
  return {
    port,
    folder,
    socket,
    client,
    url: (database = '', user = 'admin', password = adminPassword) =>
      `mysql://${user}:${encodeURIComponent(password)}@${loopback}:${port}/${encodeURIComponent(database)}`,
    sql,
    async stop() {
      await stop();
      rmSync(root, { recursive: true, force: true, maxRetries: 3 });
    },
  };
}
