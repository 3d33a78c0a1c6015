// The program that has the file open. It is a process of its own because closing a file drops all of a process's
// locks on it, which would corrupt a database that the caller is writing; and because the driver blocks, keeps the
// file until it is garbage-collected, and can only be stopped in mid-query by being killed.

import { closeSync, existsSync, openSync, readSync, realpathSync, statSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import Database from 'libsql';

export interface Request {
  readonly sql: string;
  readonly parameters: unknown[];
}

export interface Fault {
  /** SQLite's, such as `SQLITE_BUSY`, or Node's. */
  readonly code: string;
  readonly message: string;
}

/** `values` is JSON: a list of values for each of the `names`. */
export type Reply = { readonly names: string[]; readonly values: string } | { readonly fault: Fault };

/** Whether the file keeps a write-ahead log, and nobody has it open. */
function isAtRest(path: string): boolean {
  const header = Buffer.alloc(20);
  const file = openSync(path, 'r');
  readSync(file, header);
  closeSync(file);
  return header[19] === 2 && !existsSync(`${path}-wal`);
}

function stampOf(path: string): string {
  const { mtimeNs, size } = statSync(path, { bigint: true });
  return `${mtimeNs} ${size}`;
}

function open(path: string): (request: Request) => Reply {
  // For a file at rest, SQLite would create a log and its index, and a read-only connection cannot remove them.
  // Such a file is read without locks, and what was read counts only if the file is still the same.
  const stamp = stampOf(path);
  const isUnlocked = isAtRest(path);
  const uri = `${pathToFileURL(path).href}?mode=ro${isUnlocked ? '&immutable=1' : ''}`;
  const database = new Database(uri, { timeout: 5000 });
  const firstRow = (sql: string, parameters: unknown[] = []): unknown[] =>
    database.prepare(sql).raw().all(parameters)[0] as unknown[];
  database.exec('begin');
  try {
    firstRow('select 1 from sqlite_master limit 1');
  } catch (error) {
    if (!/^malformed database schema /.test((error as Error).message)) throw error;
    // One statement in a later SQLite's syntax would fail the whole file. This passes over it, and writes nothing.
    database.exec('pragma writable_schema = on');
  }
  const decoder = new TextDecoder(firstRow('pragma encoding')[0] as string);

  // Results leave the driver as bytes of JSON: it is slow for each row, and aborts on text that is not UTF-8.
  const run = ({ sql, parameters }: Request): Reply => {
    const names = database
      .prepare(sql)
      .columns()
      .map(({ name }) => name);
    const aliases = names.map((_, index) => `c${index}`);
    const [bytes] = firstRow(
      `with sqlite_result (${aliases.join()}) as materialized (${sql.replace(/;\s*$/, '')}\n)
       select cast(json_array(${aliases.map((alias) => `json_group_array(${alias})`).join()}) as blob)
       from sqlite_result`,
      parameters,
    );
    return { names, values: decoder.decode(bytes as ArrayBuffer) };
  };

  return (request) => {
    const reply = attempt(() => run(request));
    if (!isUnlocked || stampOf(path) === stamp) return reply;
    return { fault: { code: 'SQLITE_BUSY', message: 'it was written while it was being read' } };
  };
}

function attempt(work: () => Reply): Reply {
  try {
    return work();
  } catch (error) {
    const { code = '', message = String(error) } = error as Partial<Fault>;
    return { fault: { code, message } };
  }
}

let answer: ReturnType<typeof open> | undefined;
process.on('message', (request: Request) => {
  process.send!(attempt(() => (answer ??= open(realpathSync(process.argv[2]!)))(request)));
});
