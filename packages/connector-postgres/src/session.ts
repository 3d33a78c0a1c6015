import { once } from 'node:events';
import { connect } from 'node:net';
import type { ConnectOptions, Session } from '@quarrykit/sql-extraction';
import type { RecordBatch } from 'apache-arrow';
import pg from 'pg';
import { to as copyTo } from 'pg-copy-streams';
import { decodeBinaryCopy, type WireType } from './binary-copy.js';
import { decoderFor, type Decode } from './encodings.js';
import { isLockTimeout, queryError } from './errors.js';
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
  select set_config('client_encoding', case getdatabaseencoding() when 'SQL_ASCII' then 'SQL_ASCII' else 'UTF8' end, true),
         getdatabaseencoding() as encoding`;

/** Gives the decoder that the database's text needs, if any. */
async function begin(client: pg.Client): Promise<{ decode?: Decode }> {
  const results = (await client.query(setUp)) as unknown as pg.QueryResult<{ encoding: string }>[];
  return { decode: await decoderFor(client, results.at(-1)!.rows[0]!.encoding) };
}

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

/** It is in no database's encoding, so the queries give it as `bytea`. */
const isDatabaseName = ({ name, dataTypeID: id }: pg.FieldDef): boolean =>
  id === bytea && /^(database|catalog)_name$|_catalog$/.test(name);

function isSentAsItIs(field: pg.FieldDef): boolean {
  const { name, dataTypeID: id } = field;
  const isPacked = id === bytea && name.startsWith('packed_');
  return wireTypes.has(id) || sentAsText.has(id) || isDatabaseName(field) || isPacked;
}

/** Streams a query through binary COPY, which costs a fraction of what parsing rows does. */
async function* copy(client: pg.Client, sql: string, decode?: Decode): AsyncGenerator<RecordBatch> {
  const { fields } = await client.query(`select * from (${sql}\n) q limit 0`);
  const columns = fields.map((field) => ({
    name: field.name,
    type: wireTypes.get(field.dataTypeID) ?? 'text',
    decode: isDatabaseName(field) ? undefined : decode,
  }));
  const list = fields.map((field) => pg.escapeIdentifier(field.name) + (isSentAsItIs(field) ? '' : '::text'));
  const unconverted = decode ? `|| set_config('client_encoding', getdatabaseencoding(), true)` : '';
  // The query is parsed with pg_catalog alone on the path, so no user's function can stand in for one of ours.
  // It runs with public on the path too, so that types and definitions read as people wrote them.
  const stream = client.query(
    copyTo(`
      copy (
        select ${list.join(', ')} from (select * from (${sql}\n) q offset 0) q
        where (select set_config('search_path', 'public', true) ${unconverted}) is not null
      ) to stdout (format binary)`),
  );
  stream.on('error', () => undefined);
  yield* decodeBinaryCopy(stream, columns);
  await client.query(
    `set local search_path = pg_catalog; ${decode ? 'set local client_encoding = utf8' : ''}`,
  );
}

const exclusiveLocks = `
  select format('%s (%s)', (pg_identify_object('pg_class'::regclass, c.oid, 0)).identity,
                coalesce('process ' || l.pid, 'a prepared transaction')) as lock
  from pg_locks l
  join pg_class c on c.oid = l.relation
  where l.mode = 'AccessExclusiveLock' and c.relkind in ('r', 'p', 'f', 'v', 'm')
    and l.database = (select oid from pg_database where datname = current_database())
  order by l.granted desc, c.oid`;

/** The server's error for a lock that lasts names neither the table nor who has it. */
async function listLocks(client: pg.Client): Promise<string[]> {
  try {
    await client.query(`rollback; ${setUp}`);
    return (await client.query<{ lock: string }>(exclusiveLocks)).rows.map(({ lock }) => lock);
  } catch {
    return [];
  }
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
  let transaction: { decode?: Decode } | undefined;
  let isBusy = false;
  return {
    async *query(sql, parameters) {
      try {
        isBusy = true;
        transaction ??= await begin(client);
        // COPY takes no parameters.
        if (parameters) yield (await client.query<Record<string, unknown>>(sql, parameters)).rows;
        else yield* copy(client, sql.replace(/;\s*$/, ''), transaction.decode);
        isBusy = false;
      } catch (error) {
        throw queryError(error, client.database!, isLockTimeout(error) ? await listLocks(client) : []);
      }
    },
    async close() {
      if (!isBusy) return client.query('rollback').finally(() => client.end());
      client.connection.stream.destroy();
      return cancel(client);
    },
  };
}
