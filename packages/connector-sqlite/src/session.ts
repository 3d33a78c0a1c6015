import { fork } from 'node:child_process';
import { stat } from 'node:fs/promises';
import { basename, resolve } from 'node:path';
import { hasCode, messageOf, QuarrykitError } from '@quarrykit/objectstore';
import type { ConnectOptions, Session } from '@quarrykit/sql-extraction';
import type { Fault, Reply, Request } from './reader-process.js';

export interface SqliteSession extends Session {
  /** The name of the Database entity. */
  readonly fileName: string;
  /** Runs one `select`. All of a session's queries see the file as it was at the first. */
  query<T = Record<string, unknown>>(sql: string, parameters?: unknown[]): Promise<T[]>;
}

/** The absolute path in `sqlite:<path>` or `sqlite://<path>`. */
export function pathOf(url: string): string {
  const path = url.replace(/^[^:]*:(\/\/)?/, '');
  if (path) return resolve(path);
  throw new QuarrykitError('INVALID_URL', 'The source names no file; write it as sqlite:path/to/file.db.');
}

function refusal(path: string, reason: string, cause?: unknown): QuarrykitError {
  return new QuarrykitError('DATABASE_REFUSED', `${path} cannot be read as a SQLite database: ${reason}.`, {
    cause,
  });
}

function errorOf(path: string, fault: Fault): QuarrykitError {
  const { code, message } = fault;
  if (code === 'SQLITE_NOTADB') return refusal(path, 'it is another kind of file, or is encrypted', fault);
  if (code === 'SQLITE_READONLY_ROLLBACK') {
    return refusal(
      path,
      'a write to it was cut short; open it once with sqlite3, which rolls that back',
      fault,
    );
  }
  if (/^(SQLITE_(CANTOPEN|CORRUPT|READONLY)|E[A-Z]+$)/.test(code)) return refusal(path, message, fault);
  return new QuarrykitError('QUERY_FAILED', `A query on ${path} failed: ${message}.`, {
    cause: fault,
    retryable: /^(SQLITE_(BUSY|LOCKED|PROTOCOL|IOERR)|READER_ENDED)/.test(code),
  });
}

interface Reader {
  ask(request: Request): Promise<Reply>;
  stop(): Promise<unknown>;
}

function startReader(path: string): Reader {
  const child = fork(new URL('reader-process.js', import.meta.url), [path], {
    execArgv: [],
    serialization: 'advanced',
    stdio: ['ignore', 'ignore', 'pipe', 'ipc'],
  });
  let complaint = '';
  child.stderr?.on('data', (text: Buffer) => (complaint += text.toString()));
  const waiting: ((reply: Reply) => void)[] = [];
  child.on('message', (reply: Reply) => waiting.shift()!(reply));
  let lastReply: Reply | undefined;
  const ended = new Promise<unknown>((settle) =>
    child.on('error', settle).on('close', (code, signal) => settle(signal ?? code)),
  );
  void ended.then((how) => {
    const reason = /^\w*Error\b.*/m.exec(complaint)?.[0] ?? messageOf(how);
    lastReply = { fault: { code: 'READER_ENDED', message: `the process that reads it ended (${reason})` } };
    for (const settle of waiting.splice(0)) settle(lastReply);
  });
  return {
    ask: (request) =>
      lastReply
        ? Promise.resolve(lastReply)
        : new Promise((settle) => {
            waiting.push(settle);
            // A request that cannot be sent is answered when the process ends.
            child.send(request, () => undefined);
          }),
    stop() {
      child.kill('SIGKILL');
      return ended;
    },
  };
}

export async function openSession({ url }: ConnectOptions): Promise<SqliteSession> {
  const path = pathOf(url);
  const stats = await stat(path).catch((error: unknown) => {
    throw refusal(path, hasCode(error, 'ENOENT') ? 'there is no such file' : messageOf(error), error);
  });
  if (!stats.isFile()) throw refusal(path, 'it is not a file');

  let reader: Reader | undefined;
  let isClosed = false;
  return {
    fileName: basename(path),
    async query<T>(sql: string, parameters: unknown[] = []) {
      if (isClosed) throw errorOf(path, { code: '', message: 'the session is closed' });
      const reply = await (reader ??= startReader(path)).ask({ sql, parameters });
      if ('fault' in reply) throw errorOf(path, reply.fault);
      const { names } = reply;
      const values = JSON.parse(reply.values) as unknown[][];
      return values[0]!.map((_, row) => {
        const result: Record<string, unknown> = {};
        for (let index = 0; index < names.length; index++) result[names[index]!] = values[index]![row];
        return result as T;
      });
    },
    close() {
      isClosed = true;
      return reader?.stop();
    },
  };
}
