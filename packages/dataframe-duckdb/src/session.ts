import type * as Api from '@duckdb/node-api';
import type * as Bindings from '@duckdb/node-bindings';
import { checkCount } from '@quarrykit/io-core';
import { isQuarrykitError, messageOf, QuarrykitError } from '@quarrykit/objectstore';
import { Scratch } from './scratch.js';

export interface SessionOptions {
  /** Such as `1GB`. Past it, DuckDB spills to temporary files. Default: 80% of the machine's memory. */
  readonly memoryLimit?: string;
  /** Default: one for each core. */
  readonly threads?: number;
  readonly signal?: AbortSignal;
}

/** DuckDB's two layers, loaded on first use. */
export interface Native {
  readonly api: typeof Api;
  readonly bindings: Omit<typeof Bindings, 'default'>;
}

export type Parameters = Api.DuckDBValue[] | Record<string, Api.DuckDBValue>;

export const quoted = (name: string): string => `"${name.replaceAll('"', '""')}"`;
export const literal = (text: string): string => `'${text.replaceAll("'", "''")}'`;

/** A database in memory, for the length of one query. */
export class Session implements AsyncDisposable {
  /** What the query has opened, to close after it. */
  readonly held: AsyncDisposable[] = [];
  /** Where unqualified names are looked up. */
  schema = 'memory.main';
  #names = 0;

  private constructor(
    readonly native: Native,
    readonly connection: Api.DuckDBConnection,
    readonly signal: AbortSignal | undefined,
    private readonly close: () => void,
  ) {}

  static async open({ memoryLimit, threads, signal }: SessionOptions = {}): Promise<Session> {
    signal?.throwIfAborted();
    checkCount('threads', threads, 1);
    const [api, bindings] = await Promise.all([import('@duckdb/node-api'), import('@duckdb/node-bindings')]);
    const scratch = new Scratch();
    const instance = await api.DuckDBInstance.create(':memory:', {
      autoinstall_known_extensions: 'false',
      autoload_known_extensions: 'false',
      temp_directory: scratch.path,
      ...(threads !== undefined && { threads: String(threads) }),
    });
    const connection = await instance.connect();
    let interrupting: NodeJS.Timeout | undefined;
    // DuckDB forgets an interrupt that comes just before a statement starts.
    const interrupt = (): void => void (interrupting = setInterval(() => connection.interrupt(), 10).unref());
    signal?.addEventListener('abort', interrupt);
    const session = new Session({ api, bindings: bindings.default }, connection, signal, () => {
      signal?.removeEventListener('abort', interrupt);
      clearInterval(interrupting);
      connection.closeSync();
      instance.closeSync();
      scratch.remove();
    });
    try {
      // The machine's own zone and locale would give one query different answers on different workers.
      await connection.run("SET TimeZone = 'UTC'; SET Calendar = 'gregorian'");
      if (memoryLimit) await connection.run(`SET memory_limit = ${literal(memoryLimit)}`);
      return session;
    } catch (error) {
      session.close();
      throw session.explain(error);
    }
  }

  async use(schema: string): Promise<void> {
    await this.connection.run(`USE ${schema}`);
    this.schema = schema;
  }

  newName(): string {
    return `quarrykit_${this.#names++}`;
  }

  /** Starts a user's query. Only statements that read, or define things in memory, may run: never INSTALL. */
  async start(query: string, parameters?: Parameters): Promise<Api.DuckDBResult> {
    const { StatementType } = this.native.api;
    const statements = await this.connection.extractStatements(query);
    // PIVOT is itself several statements.
    for (let i = 0; ; i++) {
      this.signal?.throwIfAborted();
      const statement = await statements.prepare(i);
      if (
        ![StatementType.SELECT, StatementType.CREATE, StatementType.TRANSACTION].includes(
          statement.statementType,
        )
      ) {
        const message = `A frame is the result of a query, such as SELECT, but this is a statement of the kind ${StatementType[statement.statementType]}.`;
        throw new QuarrykitError('INVALID_QUERY', message);
      }
      if (parameters && statement.parameterCount > 0) statement.bind(parameters);
      if (i === statements.count - 1) return statement.stream();
      await statement.run();
    }
  }

  /** Turns DuckDB's errors into ours. */
  explain(cause: unknown): unknown {
    if (this.signal?.aborted) return this.signal.reason;
    if (isQuarrykitError(cause)) return cause;
    const text = messageOf(cause).replace(/^Failed to extract statements: /, '');
    const [reason = ''] = text.split(/\n+(?:LINE \d+:|Please try installing|Possible solutions)/);
    const hint = /extension/.test(reason)
      ? ' Quarrykit loads no extension beyond Parquet, JSON and ICU.'
      : '';
    return new QuarrykitError('QUERY_FAILED', reason.replace(/\s*\n\s*/g, ' ') + hint, { cause });
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.close();
    for (const resource of this.held) await resource[Symbol.asyncDispose]();
  }
}
