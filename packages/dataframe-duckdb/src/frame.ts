import type { DuckDBValue } from '@duckdb/node-api';
import {
  DataframeType,
  isDataFrame,
  nanosecondsOf,
  type Preview,
  previewOf,
  type PreviewOptions,
  type Row,
  type Scan,
  scanOf,
} from '@quarrykit/io-core';
import { QuarrykitError } from '@quarrykit/objectstore';
import type { RecordBatch, Table } from 'apache-arrow';
import { keep, type Relation, selectFrom, type SqlTable } from './relations.js';
import { resultOf } from './results.js';
import type { Scratch } from './scratch.js';
import { type Parameters, quoted, Session, type SessionOptions } from './session.js';

type Parameter = string | number | bigint | boolean | Date | Uint8Array | null;

export interface SqlOptions extends SessionOptions {
  /** The values of `$1`, `$2` and so on, or of `$name`. They are bound, never pasted into the query. */
  readonly params?: readonly Parameter[] | Readonly<Record<string, Parameter>>;
}

// Registered by name, so that it holds across copies of this package.
const RELATION = Symbol.for('quarrykit.duckdb');

function bound({ native: { api } }: Session, params: SqlOptions['params']): Parameters | undefined {
  const value = (given: Parameter): DuckDBValue => {
    if (!(given instanceof Date)) return given instanceof Uint8Array ? api.blobValue(given) : given;
    const nanoseconds = BigInt(given.getTime()) * 1_000_000n + BigInt(nanosecondsOf(given));
    // Only DuckDB's timestamp with no zone holds digits below a microsecond.
    return nanoseconds % 1000n
      ? api.timestampNanosValue(nanoseconds)
      : api.timestampTZValue(nanoseconds / 1000n);
  };
  if (Array.isArray(params)) return params.map(value);
  return (
    params &&
    Object.fromEntries(
      Object.entries<Parameter>(params as Record<string, Parameter>).map(([name, it]) => [name, value(it)]),
    )
  );
}

/**
 * A table that DuckDB works out when it is read, and again each time. It is a stream of Arrow batches, so any writer
 * takes it as it is.
 */
export class DuckDBFrame implements AsyncIterable<RecordBatch>, AsyncDisposable {
  /** Prepares a session, and gives the query to run in it. */
  readonly [RELATION]: (session: Session) => Promise<{ query: string; params?: Parameters }>;
  readonly #options: SqlOptions;
  readonly #scratch?: Scratch;
  #isClosed = false;

  /** Frames come from `sql`, or from opening or reading with `duckdb`. */
  constructor(relation: Relation, options: SqlOptions = {}, scratch?: Scratch) {
    this[RELATION] = async (session) => {
      if (this.#isClosed)
        throw new QuarrykitError('READER_CLOSED', 'This DuckDB frame is closed. Open it again.');
      return { query: await relation(session), params: bound(session, options.params) };
    };
    this.#options = options;
    this.#scratch = scratch;
  }

  /** A query in which this frame is the table `frame`. */
  sql(query: string, options?: SqlOptions): DuckDBFrame {
    return sql(query, { frame: this }, { ...this.#options, params: undefined, ...options });
  }

  scan(): Scan {
    return scanOf(() => this.#run());
  }

  [Symbol.asyncIterator](): AsyncIterator<RecordBatch> {
    return this.scan().batches()[Symbol.asyncIterator]();
  }

  /** Every row, as plain objects. `T` is taken on trust. */
  async toRows<T = Row>(): Promise<T[]> {
    return (await DataframeType.rows.from(this.scan())) as T[];
  }

  toArrow(): Promise<Table> {
    return DataframeType.arrow.from(this.scan());
  }

  preview(options?: PreviewOptions): Promise<Preview> {
    return previewOf(this.scan(), options);
  }

  /** Removes the frame's temporary files now. Otherwise they go when it is collected, or the process ends. */
  close(): Promise<void> {
    this.#isClosed = true;
    this.#scratch?.remove();
    return Promise.resolve();
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  async *#run(): AsyncGenerator<RecordBatch> {
    await using session = await Session.open(this.#options);
    try {
      const { query, params } = await this[RELATION](session);
      yield* resultOf(session, query, params);
    } catch (error) {
      throw session.explain(error);
    }
  }
}

async function select(session: Session, table: SqlTable): Promise<string> {
  if (isDataFrame(table)) {
    const frame = await table.open(duckdb, { ...table.selection, signal: session.signal }).all();
    session.held.push(frame);
    return select(session, frame);
  }
  if (!duckdb.is(table)) return selectFrom(session, table);
  const { query, params } = await table[RELATION](session);
  // A view can hold neither parameters nor a PIVOT. It is made in its own query's schema, where its names are.
  const kind = params || (await session.connection.extractStatements(query)).count > 1 ? 'TABLE' : 'VIEW';
  const name = `${session.schema}.${session.newName()}`;
  await session.start(`CREATE ${kind} ${name} AS ${query}`, params);
  return `SELECT * FROM ${name}`;
}

/** A query over named tables. Nothing is read or run until the result is. */
export function sql(
  query: string,
  tables: Readonly<Record<string, SqlTable>> = {},
  options: SqlOptions = {},
): DuckDBFrame {
  if (typeof query !== 'string' || query.trim() === '')
    throw new QuarrykitError('INVALID_QUERY', 'The query is empty. Give one such as SELECT * FROM frame.');
  return new DuckDBFrame(async (session) => {
    // Each query has a schema of its own, so one that reads another may use the same names.
    const schema = `memory.${session.newName()}`;
    await session.connection.run(`CREATE SCHEMA ${schema}`);
    for (const [name, table] of Object.entries(tables))
      await session.connection.run(
        `CREATE VIEW ${schema}.${quoted(name)} AS ${await select(session, table)}`,
      );
    await session.use(schema);
    return query;
  }, options);
}

/** The backend: give it as `dataframeType`, or to `open`. */
export const duckdb: DataframeType<DuckDBFrame> = {
  name: 'duckdb',
  is: (value): value is DuckDBFrame => RELATION in Object(value),
  async from(scan) {
    const { relation, scratch } = await keep(scan);
    return new DuckDBFrame(relation, {}, scratch);
  },
  toBatches: (frame) => frame,
};
