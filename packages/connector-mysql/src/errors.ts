import { hasCode, isQuarrykitError, messageOf, QuarrykitError } from '@quarrykit/objectstore';
import { isConnectionFault } from '@quarrykit/sql-extraction';
import { serverOf, type MysqlUrl } from './url.js';

/** The server's error numbers that may pass: too many connections, shutdown, locks, network trouble, being killed. */
const passing = [1040, 1053, 1158, 1159, 1160, 1161, 1203, 1205, 1213, 1226, 1317, 1615, 1927, 4031];
/** The database is missing, or not granted. */
const refusedDatabase = [1044, 1049, 1102];
/** A wrong or expired password, a locked account, a host that may not log in, or TLS that the server insists on. */
const refusedLogin = [1045, 1130, 1698, 1820, 1862, 3118, 3159, 3955, 4151];

/** The number of an error that the server sent. */
export function numberOf(error: unknown): number | undefined {
  return error instanceof Error && 'sqlState' in error ? (error as { errno?: number }).errno : undefined;
}

function isRetryable(error: unknown): boolean {
  const number = numberOf(error);
  if (number) return passing.includes(number);
  return isConnectionFault(error) || /closed state/.test(messageOf(error));
}

export function connectError(cause: unknown, url: MysqlUrl): QuarrykitError {
  if (isQuarrykitError(cause)) return cause;
  const [server, number, reason] = [serverOf(url), numberOf(cause) ?? 0, messageOf(cause).replace(/\.$/, '')];
  if (refusedDatabase.includes(number)) {
    return new QuarrykitError('DATABASE_REFUSED', `${server} would not open "${url.database!}": ${reason}.`, {
      cause,
    });
  }
  if (refusedLogin.includes(number)) {
    return new QuarrykitError('LOGIN_FAILED', `${server} refused the login: ${reason}.`, { cause });
  }
  if (hasCode(cause, 'MYSQL_CLEAR_PASSWORD_NOT_ENABLED')) {
    const problem = `${server} asks for the password itself, which is sent only with ssl-mode verify_ca or verify_identity.`;
    return new QuarrykitError('LOGIN_FAILED', problem, { cause });
  }
  if (hasCode(cause, 'PUBLIC_KEY_RETRIEVAL_NOT_ALLOWED')) {
    const problem = `Without TLS, ${server} needs the password under a key that cannot be checked. Use TLS, or add allow-public-key-retrieval=true to the URL.`;
    return new QuarrykitError('LOGIN_FAILED', problem, { cause });
  }
  return new QuarrykitError('CONNECT_FAILED', `Could not connect to MySQL at ${server}: ${reason}.`, {
    cause,
    retryable: isRetryable(cause),
  });
}

export function queryError(cause: unknown, url: MysqlUrl): QuarrykitError {
  return new QuarrykitError(
    'QUERY_FAILED',
    `A query on ${serverOf(url)} failed: ${messageOf(cause).replace(/\.$/, '')}.`,
    {
      cause,
      retryable: isRetryable(cause),
    },
  );
}
