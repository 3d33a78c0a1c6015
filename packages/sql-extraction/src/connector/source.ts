import { resolve } from 'node:path';
import { inspect } from 'node:util';
import { hasCode, isQuarrykitError, messageOf, QuarrykitError } from '@quarrykit/objectstore';
import type { Address, Connector, Query, QueryScope, RowGroup, Session } from './connector.js';
import { streamOf } from './results.js';
import { parseServerUrl, redact } from './server-url.js';

/** A connector with the URL to use it on. The URL is a secret: a source never leaves the step that made it. */
export interface Source {
  readonly connector: Connector;
  readonly url: string;
}

/** A session whose errors are free of secrets and say whether a retry can help. */
export interface OpenSource extends AsyncDisposable {
  /** The `name`, such as `table`, is for errors. */
  run(name: string, query: Query, scope: QueryScope): AsyncIterable<RowGroup>;
  call<T>(work: (session: Session) => T | Promise<T>): Promise<T>;
}

/** Picks a connector by the URL's scheme. */
export function sourceFor(connectors: readonly Connector[], url: string): Source {
  const schemesOf = ({ name, schemes }: Connector): readonly string[] => schemes ?? [name];
  const scheme = /^([a-z][a-z\d+.-]*):/i.exec(url)?.[1]?.toLowerCase() ?? '';
  const connector = connectors.find((each) => schemesOf(each).includes(scheme));
  if (connector) return { connector, url };
  const known = connectors.flatMap(schemesOf).map((each) => `${each}:`);
  throw new QuarrykitError('UNKNOWN_CONNECTOR', `The source URL must start with one of ${known.join(' ')}`);
}

export function addressOf({ connector, url }: Source): Address {
  if (connector.address) return connector.address(url);
  const path = /^[^:]+:(?!\/\/)(.*)$/s.exec(url)?.[1];
  if (path !== undefined) return { server: resolve(path) };
  const { host, port, database } = parseServerUrl(url);
  return { server: port ? `${host}:${port}` : host, database };
}

const networkCodes = [
  'ECONNREFUSED',
  'ECONNRESET',
  'EPIPE',
  'ETIMEDOUT',
  'EHOSTUNREACH',
  'ENETUNREACH',
  'EAI_AGAIN',
];

/** Whether a driver's error looks like a lost connection. Anything else, a refused login above all, is final. */
export function isConnectionFault(error: unknown): boolean {
  return (
    hasCode(error, ...networkCodes) ||
    /connection (\w+ )?(closed|lost|reset|terminated)|timed? ?out|socket/i.test(messageOf(error))
  );
}

function safeError(error: unknown, urls: readonly string[], action: string): QuarrykitError {
  const { code, message, retryable, cause } = isQuarrykitError(error)
    ? error
    : {
        code: 'SOURCE_FAILED',
        message: `${action}: ${messageOf(error)}`,
        retryable: isConnectionFault(error),
        cause: error,
      };
  const clean = (text: string): string => urls.reduce(redact, text);
  const details = inspect(cause, { depth: 8 });
  const isClean = clean(details) === details;
  return new QuarrykitError(code, clean(message), { retryable, cause: isClean ? cause : undefined });
}

/** Connects. Aborting the signal closes the session, which stops its query. */
export async function openSource(
  { connector, url }: Source,
  database: string | undefined,
  signal: AbortSignal,
): Promise<OpenSource> {
  const urls = [url];
  const failure = (error: unknown, action: string): unknown =>
    signal.aborted ? signal.reason : safeError(error, urls, action);

  signal.throwIfAborted();
  let session: Session;
  try {
    if (connector.credentials) urls.unshift(await connector.credentials(url, signal));
    session = await connector.connect({ url: urls[0]!, database, signal });
  } catch (error) {
    throw failure(error, `The ${connector.name} connector could not connect`);
  }

  let closing: Promise<unknown> | undefined;
  // What was read stands, or its own error does: a failure to hang up changes neither.
  const close = (): void => void (closing ??= (async () => await session.close())().catch(() => undefined));
  signal.addEventListener('abort', close);
  if (signal.aborted) close();

  return {
    async *run(name, query, scope) {
      const subject = `The ${name} query of the ${connector.name} connector`;
      try {
        signal.throwIfAborted();
        yield* streamOf(typeof query === 'string' ? session.query(query) : query(session, scope), subject);
        // A driver may end a stream quietly when its session closes, which would pass for a whole result.
        signal.throwIfAborted();
      } catch (error) {
        throw failure(error, `${subject} failed`);
      }
    },
    async call(work) {
      try {
        return await work(session);
      } catch (error) {
        throw failure(error, `A check of the ${connector.name} connector failed`);
      }
    },
    async [Symbol.asyncDispose]() {
      signal.removeEventListener('abort', close);
      close();
      await closing;
    },
  };
}
