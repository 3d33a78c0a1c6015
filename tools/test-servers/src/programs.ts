import { spawnSync } from 'node:child_process';
import { existsSync, readdirSync } from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';

interface Program {
  readonly executable: string;
  /** conda-forge packages that provide it. */
  readonly conda?: readonly string[];
  /** Debian packages that provide it. */
  readonly debian?: readonly string[];
  /** A copy on the PATH may lack what the tests need, so only the one installed here counts. */
  readonly isolated?: boolean;
}

export type ProgramName =
  'postgres' | 'mysql' | 'mariadb' | 'sqlite' | 'minio' | 'temporal' | 'python' | 'chromium' | 'actionlint';

const programs: Record<ProgramName, Program> = {
  postgres: { executable: 'initdb', conda: ['postgresql'], debian: ['postgresql'] },
  // On Debian, the mysqld on the PATH is MariaDB.
  mysql: { executable: 'mysqld', conda: ['mysql-server', 'mysql-client'], isolated: true },
  mariadb: { executable: 'mariadbd', debian: ['mariadb-server'] },
  // The connector's queries need 3.44, which is later than Debian 12's.
  sqlite: { executable: 'sqlite3', conda: ['sqlite'], isolated: true },
  temporal: { executable: 'temporal', conda: ['temporalio-cli'] },
  chromium: { executable: 'chromium', debian: ['chromium'] },
  actionlint: { executable: 'actionlint', conda: ['actionlint'] },
  minio: { executable: 'minio', conda: ['minio-server'] },
  python: {
    executable: 'python',
    conda: ['python=3.12', 'pandas', 'pyarrow', 'polars', 'python-duckdb', 'psycopg', 'orjson', 'jsonschema'],
    isolated: true,
  },
};

export const programNames = Object.keys(programs) as ProgramName[];

export const isRoot = process.getuid?.() === 0;

// Under root, some servers run as an unprivileged user, who cannot enter root's home.
const installRoot =
  process.env.QUARRYKIT_TEST_PROGRAMS ??
  (isRoot ? '/var/cache/quarrykit-test-programs' : join(homedir(), '.cache', 'quarrykit-test-programs'));

function findExecutable(executable: string, folders: readonly string[]): string | undefined {
  return folders.map((folder) => join(folder, executable)).find((path) => existsSync(path));
}

function systemFolders(): string[] {
  const debianPostgres = '/usr/lib/postgresql';
  const versions = existsSync(debianPostgres) ? readdirSync(debianPostgres).sort().reverse() : [];
  return [
    ...(process.env.PATH ?? '').split(delimiter),
    '/usr/sbin',
    ...versions.map((version) => join(debianPostgres, version, 'bin')),
  ];
}

function findProgram(name: ProgramName): string | undefined {
  const { executable, isolated } = programs[name];
  return findExecutable(executable, [join(installRoot, name, 'bin'), ...(isolated ? [] : systemFolders())]);
}

/** Installs a missing program from conda-forge, or from Debian when run as root. */
export function installProgram(name: ProgramName): void {
  const { conda, debian } = programs[name];
  const run = (command: string, ...args: string[]): void => {
    if (findProgram(name) || !findExecutable(command, systemFolders())) return;
    console.error(`Installing ${name} with ${command}`);
    const env = { ...process.env, DEBIAN_FRONTEND: 'noninteractive' };
    spawnSync(command, args, { stdio: ['ignore', 'ignore', 'inherit'], env, cwd: tmpdir() });
  };
  if (conda) {
    const create = [
      'create',
      '-yq',
      '-p',
      join(installRoot, name),
      '--override-channels',
      '-c',
      'conda-forge',
    ];
    for (const manager of ['micromamba', 'mamba', 'conda']) run(manager, ...create, ...conda);
  }
  if (debian && isRoot) {
    run('apt-get', 'update');
    run('apt-get', 'install', '-y', '--no-install-recommends', ...debian);
  }
}

/** The path of a program. When it is missing, CI fails, and anyone else is told what is being skipped. */
export function programPath(name: ProgramName): string | undefined {
  const path = findProgram(name);
  if (path) return path;
  const { conda, debian } = programs[name];
  const remedy = conda
    ? 'Put micromamba on the PATH, and `npm test` will install it'
    : `Install the system's package, which on Debian is ${debian?.join(' ') ?? name}`;
  const problem = `${name} is not installed. ${remedy}.`;
  if (process.env.CI) throw new Error(problem);
  process.stderr.write(`\n*** SKIPPING TESTS: ${problem} ***\n\n`);
  return undefined;
}
