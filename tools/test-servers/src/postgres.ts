import { execFileSync } from 'node:child_process';
import { chownSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { isRoot, programPath } from './programs.js';
import { freePort, launch, loopback } from './server-process.js';

export interface PostgresServer {
  readonly port: number;
  /** The data folder. The server's log is `server.log` inside it. */
  readonly folder: string;
  /** A URL for the superuser, or for another role. */
  url(database?: string, user?: string, password?: string): string;
  /** Runs a script as the superuser, and gives what it prints, with `|` between the columns. */
  sql(database: string, script: string | Uint8Array): string;
  stop(): Promise<void>;
}

export interface PostgresOptions {
  /** Server settings, such as `{ ssl: 'on' }`. */
  readonly settings?: Record<string, string>;
  /** Files to put in the data folder before the server starts, such as `server.key`. */
  readonly files?: Record<string, string>;
}

const superuserPassword = 'superuser-password';
// PostgreSQL refuses to run as root.
const owner = isRoot ? { uid: 65534, gid: 65534 } : undefined;
// Such as PGSSLMODE, which someone has set for a server of their own.
const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith('PG')));

/** Starts an empty PostgreSQL on loopback. Gives undefined, loudly, when none is installed. */
export async function startPostgres(options: PostgresOptions = {}): Promise<PostgresServer | undefined> {
  const initdb = programPath('postgres');
  if (!initdb) return undefined;
  const bin = dirname(realpathSync(initdb));
  const root = mkdtempSync(join(tmpdir(), 'quarrykit-postgres-'));
  const folder = join(root, 'data');
  const asOwner = { ...owner, cwd: root, env };
  const writeOwned = (path: string, text: string): void => {
    writeFileSync(path, text, { mode: 0o600 });
    if (owner) chownSync(path, owner.uid, owner.gid);
  };

  if (owner) chownSync(root, owner.uid, owner.gid);
  writeOwned(join(root, 'password'), superuserPassword);
  const access = ['--username=postgres', '--pwfile=password', '--auth=scram-sha-256'];
  execFileSync(initdb, [...access, '--encoding=UTF8', '--no-locale', '--no-sync', folder], asOwner);
  for (const [name, text] of Object.entries(options.files ?? {})) writeOwned(join(folder, name), text);

  const port = await freePort();
  const url: PostgresServer['url'] = (database = '', user = 'postgres', password = superuserPassword) =>
    `postgres://${user}:${encodeURIComponent(password)}@${loopback}:${port}/${encodeURIComponent(database)}`;
  const sql: PostgresServer['sql'] = (database, input) =>
    execFileSync(join(bin, 'psql'), ['-XAtq', '-v', 'ON_ERROR_STOP=1', url(database)], {
      input,
      env,
      encoding: 'utf8',
      stdio: 'pipe',
      maxBuffer: Infinity,
    }).trim();

  const settings = {
    port,
    listen_addresses: loopback,
    unix_socket_directories: root,
    fsync: 'off',
    logging_collector: 'on',
    log_directory: '.',
    log_filename: 'server.log',
    ...options.settings,
  };
  const flags = Object.entries(settings).map(([name, value]) => `--${name}=${value}`);
  const stop = await launch(join(bin, 'postgres'), ['-D', folder, ...flags], {
    ...asOwner,
    isReady: () => sql('postgres', 'select 1') === '1',
    stopSignal: 'SIGQUIT',
  });
  return {
    port,
    folder,
    url,
    sql,
    async stop() {
      await stop();
      rmSync(root, { recursive: true, force: true, maxRetries: 3 });
    },
  };
}
