import { once } from 'node:events';
import { connect } from 'node:net';
import type { ConnectOptions, Session } from '@quarrykit/sql-extraction';
import type { RecordBatch } from 'apache-arrow';
import pg from 'pg';
import { to as copyTo } from 'pg-copy-streams';
import { decodeBinaryCopy, type WireType } from './binary-copy.js';
import { queryError } from './errors.js';
import { login } from './login.js';

// Local to one transaction, so that they hold behind a pooler and leave nothing behind in it.
const setUp = `
  begin transaction isolation level read committed read only;
  set local search_path = pg_catalog;
  set local jit = off;
  set local lock_timeout = '30s';
  set local idle_in_transaction_session_timeout = 0;
  -- How names and constants are printed must not follow the role's settings, or it would pass for a change.
  set local quote_all_identifiers = off;
  set local standard_conforming_strings = on;
  set local extra_float_digits = 1;
  set local bytea_output = hex;
  set local datestyle = iso;
  set local intervalstyle = postgres;
  -- GMT is built in. UTC is a file of the time zone database, which a server may lack.
  set local timezone = gmt;
  -- Asked for UTF-8, a SQL_ASCII database fails the whole query on one stray byte.
  select set_config('client_encoding', case getdatabaseencoding() when 'SQL_ASCII' then 'SQL_ASCII' else 'UTF8' end, true)`;

const { builtins } = pg.types;
const wireTypes = new Map<number, WireType>([
  [builtins.BOOL, 'bool'],
  [builtins.INT2, 'int2'],
  [builtins.INT4, 'int4'],
  [builtins.FLOAT8, 'float8'],
]);
const bytea: number = builtins.BYTEA;
/** `name`, `text` and `json` are sent as their bytes, with no cast. */
const sentAsText = new Set<number>([19, builtins.TEXT, builtins.JSON]);

/** So is the text that the queries give as `bytea`: a database's name, and the packed lists of columns. */
const isSentAsItIs = ({ name, dataTypeID: id }: pg.FieldDef): boolean =>
  wireTypes.has(id) ||
  sentAsText.has(id) ||
  (id === bytea && /^(database|catalog)_name$|_catalog$|^packed_/.test(name));

/** Streams a query through binary COPY, which costs a fraction of what parsing rows does. */
async function* copy(client: pg.Client, sql: string): AsyncGenerator<RecordBatch> {
  const { fields } = await client.query(`select * from (${sql}\n) q limit 0`);
  const columns = fields.map(({ name, dataTypeID }) => ({ name, type: wireTypes.get(dataTypeID) ?? 'text' }));
  const list = fields.map((field) => pg.escapeIdentifier(field.name) + (isSentAsItIs(field) ? '' : '::text'));
  // The query is parsed with pg_catalog alone on the path, so no user's function can stand in for one of ours.
  // It runs with public on the path too, so that types and definitions read as people wrote them.
  const stream = client.query(
    copyTo(`
      copy (
        select ${list.join(', ')} from (select * from (${sql}\n) q offset 0) q
        where (select set_config('search_path', 'public', true)) is not null
      ) to stdout (format binary)`),
  );
  stream.on('error', () => undefined);
  yield* decodeBinaryCopy(stream, columns);
  await client.query('set local search_path = pg_catalog');
}

/** Sends the protocol's cancel request. Hanging up alone goes unnoticed by a query that is waiting on a lock. */
async function cancel(client: pg.Client): Promise<void> {
  const { host, port, processID, secretKey } = client as pg.Client & { processID: number; secretKey: number };
  const request = Buffer.alloc(16);
  [request.length, 80877102, processID, secretKey].forEach((value, index) =>
    request.writeInt32BE(value, 4 * index),
  );
  const socket = host.startsWith('/') ? connect(`${host}/.s.PGSQL.${port}`) : connect(port, host);
  socket.setTimeout(2000, () => socket.destroy());
  await once(socket.end(request).resume(), 'close');
}

export async function openSession(options: ConnectOptions): Promise<Session> {
  const client = await login(options);
  let isSetUp = false;
  let isBusy = false;
  return {
    async *query(sql, parameters) {
      try {
        isBusy = true;
        if (!isSetUp) await client.query(setUp);
        isSetUp = true;
        // COPY takes no parameters.
        if (parameters) yield (await client.query<Record<string, unknown>>(sql, parameters)).rows;
        else yield* copy(client, sql.replace(/;\s*$/, ''));
        isBusy = false;
      } catch (error) {
        throw queryError(error, client.database!);
      }
    },
    async close() {
      if (!isBusy) return client.query('rollback').finally(() => client.end());
      client.connection.stream.destroy();
      return cancel(client);
    },
  };
}
