import { rowsOf, type ConnectOptions, type Session } from '@quarrykit/sql-extraction';
import type { Connection, ExecuteValues, FieldPacket } from 'mysql2';
import { queryError } from './errors.js';
import { Grants } from './grants.js';
import { login } from './login.js';
import * as sql from './sql.js';
import { parseMysqlUrl } from './url.js';

type Row = Record<string, unknown>;

export interface MysqlSession extends Session {
  readonly version: string;
  readonly isMariadb: boolean;
  readonly grants: Grants;
  /** The database that the URL names. */
  readonly home: string | undefined;
  /** Parameters are bound by the server, to each `?`. */
  query<T = Row>(sql: string, parameters?: unknown[]): AsyncIterable<T[]>;
}

const groupSize = 5000;
const binaryCharacterSet = 63;

/** The rows of a query, in groups. The socket is paused while a group waits to be taken. */
async function* groupsOf(
  connection: Connection,
  text: string,
  parameters?: unknown[],
): AsyncGenerator<Row[]> {
  const command = parameters ? connection.execute(text, parameters as ExecuteValues) : connection.query(text);
  const rows = command.stream({ highWaterMark: groupSize });
  // The driver reports a lost connection there alone, and would leave the stream waiting.
  const fail = (error: Error): void => void rows.destroy(error);
  connection.on('error', fail);
  // Some versions of the server give some of the catalog's text as bytes.
  let binary: string[] = [];
  rows.on('fields', (fields: FieldPacket[] | undefined) => {
    binary = (fields ?? [])
      .filter((field) => field.characterSet === binaryCharacterSet)
      .map(({ name }) => name);
  });
  try {
    let group: Row[] = [];
    for await (const first of rows) {
      // Taking what is already there saves a promise for each row.
      for (let row = first as Row | null; row; row = rows.read() as Row | null) {
        for (const name of binary) if (row[name] instanceof Buffer) row[name] = row[name].toString();
        if (group.push(row) < groupSize) continue;
        yield group;
        group = [];
      }
    }
    if (group.length > 0) yield group;
  } finally {
    connection.off('error', fail);
  }
}

export async function openSession({ url: text, signal }: ConnectOptions): Promise<MysqlSession> {
  const url = parseMysqlUrl(text);
  const { connection, socket } = await login(url, signal);
  let isBusy = false;

  async function* query<T>(statement: string, parameters?: unknown[]): AsyncGenerator<T[]> {
    isBusy = true;
    try {
      if (socket.destroyed) throw new Error('The connection was lost');
      yield* groupsOf(connection, statement, parameters) as AsyncGenerator<T[]>;
      isBusy = false;
    } catch (error) {
      throw queryError(error, url);
    }
  }

  async function close(): Promise<void> {
    // A server that is told goodbye logs no aborted connection. One that is hung up on stops the query.
    if (!isBusy && !socket.destroyed) await new Promise((resolve) => connection.end(resolve));
    else socket.destroy();
  }

  const hangUp = (): void => void socket.destroy();
  signal.addEventListener('abort', hangUp);
  try {
    await rowsOf(query(sql.setUp));
    const [{ version }] = (await rowsOf(query(sql.version))) as [{ version: string }];
    const isMariadb = /mariadb/i.test(version);
    if (!isMariadb) await rowsOf(query(sql.readOnly));
    const lines = (await rowsOf(query(sql.grants))).map((row) => String(Object.values(row)[0]));
    return { version, isMariadb, grants: new Grants(lines, isMariadb), home: url.database, query, close };
  } catch (error) {
    hangUp();
    throw error;
  } finally {
    signal.removeEventListener('abort', hangUp);
  }
}
