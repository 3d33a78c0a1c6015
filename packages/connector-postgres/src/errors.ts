import { isQuarrykitError, messageOf, QuarrykitError } from '@quarrykit/objectstore';
import { isConnectionFault } from '@quarrykit/sql-extraction';

/** Classes of SQLSTATE that may pass: lost connections, conflicts, limits, locks, restarts, and concurrent drops. */
const passingStates = /^(08|40|53|55P03|57|XX000|42P01|42704)/;

function stateOf(error: unknown): string | undefined {
  return error instanceof Error && 'severity' in error ? (error as { code?: string }).code : undefined;
}

function isRetryable(error: unknown): boolean {
  const state = stateOf(error);
  return state ? passingStates.test(state) : isConnectionFault(error);
}

export function connectError(cause: unknown, server: string, database: string): QuarrykitError {
  if (isQuarrykitError(cause)) return cause;
  const state = stateOf(cause) ?? '';
  const reason = messageOf(cause);
  // Missing, closed to connections, not granted to the role, not open to it in pg_hba.conf, or not to be had as UTF-8.
  if (
    ['3D000', '55000', '42501'].includes(state) ||
    (state === '0A000' && reason.includes('MULE_INTERNAL')) ||
    (state === '28000' && reason.includes('pg_hba.conf'))
  ) {
    return new QuarrykitError('DATABASE_REFUSED', `${server} would not open "${database}": ${reason}.`, {
      cause,
    });
  }
  if (state.startsWith('28'))
    return new QuarrykitError('LOGIN_FAILED', `${server} refused the login: ${reason}.`, { cause });
  return new QuarrykitError('CONNECT_FAILED', `Could not connect to PostgreSQL at ${server}: ${reason}.`, {
    cause,
    retryable: isRetryable(cause),
  });
}

export const isLockTimeout = (error: unknown): boolean => stateOf(error) === '55P03';

function adviceFor(cause: unknown, locks: readonly string[]): string {
  if (stateOf(cause) === '22P05') return ' To read such text, the role needs USAGE on the language plpgsql.';
  if (locks.length === 0) return '';
  const more = locks.length > 5 ? ` and ${locks.length - 5} more` : '';
  return ` Locked exclusively: ${locks.slice(0, 5).join(', ')}${more}. Run again when that work has ended.`;
}

export function queryError(cause: unknown, database: string, locks: readonly string[]): QuarrykitError {
  const message = `A query on "${database}" failed: ${messageOf(cause)}.${adviceFor(cause, locks)}`;
  return new QuarrykitError('QUERY_FAILED', message, {
    cause,
    retryable:
      isRetryable(cause) || (stateOf(cause) === undefined && messageOf(cause).includes('not queryable')),
  });
}
