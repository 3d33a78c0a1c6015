import { notFound } from '../contract.js';
import { hasCode, isQuarrykitError, messageOf, QuarrykitError } from '../errors.js';

function statusOf(error: unknown): number | undefined {
  return (error as { $metadata?: { httpStatusCode?: number } } | undefined)?.$metadata?.httpStatusCode;
}

/** The service's own name for the fault behind one of our errors, such as `NoSuchUpload`. */
export function serviceCodeOf(error: unknown): string | undefined {
  return isQuarrykitError(error) && error.cause instanceof Error ? error.cause.name : undefined;
}

const passing =
  /^(RequestTimeout|RequestTimeTooSkewed|SlowDown|InternalError|ServiceUnavailable|IncompleteBody|BadDigest|XAmzContentSHA256Mismatch|OperationAborted|ConditionalRequestConflict|TimeoutError)$/;
const refused =
  /^(AccessDenied|ExpiredToken|InvalidToken|AuthorizationHeaderMalformed|(Credentials|Token)ProviderError)$/;
const network = [
  'ECONNREFUSED',
  'ECONNRESET',
  'ECONNABORTED',
  'EPIPE',
  'ETIMEDOUT',
  'EHOSTUNREACH',
  'ENETUNREACH',
  'ENETDOWN',
  'ENOTFOUND',
  'EAI_AGAIN',
  'EADDRNOTAVAIL',
  'EMFILE',
  'ERR_STREAM_PREMATURE_CLOSE',
];

/** Puts a failed request in the store's terms. Only the service's own "no such key" becomes `NOT_FOUND`. */
export function s3Error(action: string, location: string, cause: unknown): QuarrykitError {
  if (isQuarrykitError(cause)) return cause;
  const name = cause instanceof Error ? cause.name : '';
  const status = statusOf(cause);
  if (name === 'NoSuchKey') return notFound(location, cause);

  // An answer to HEAD has no body, and the SDK then calls the error unknown.
  const said = /^Unknown(Error)?$/.test(messageOf(cause))
    ? []
    : [messageOf(cause).split('\n')[0]?.replace(/\.$/, '')];
  const detail = [...(status ? [`HTTP ${status}`] : []), ...said].join(': ');
  const failure = (code: string, advice: string, retryable = false): QuarrykitError =>
    new QuarrykitError(code, `Could not ${action} ${location} (${detail}). ${advice}`, { cause, retryable });

  if (name === 'NoSuchBucket')
    return failure('NO_SUCH_BUCKET', 'Create the bucket, or check its name and the endpoint.');
  if (status === 412) return failure('PRECONDITION_FAILED', 'It was replaced while in use. Read it again.');
  if (status === 501) return failure('UNSUPPORTED', 'This service lacks that part of S3.');
  if (status === 507) return failure('STORE_FULL', 'Free some space, then try again.');
  // An error with status 200 is an answer that broke off or cannot be parsed.
  const busy = status !== undefined && (status >= 500 || [200, 408, 429].includes(status));
  if (busy || passing.test(name) || hasCode(cause, ...network)) {
    return failure(
      'STORE_UNAVAILABLE',
      'Check that the store is up and the endpoint is right, then try again.',
      true,
    );
  }
  if (status === 401 || status === 403 || refused.test(name)) {
    return failure(
      'ACCESS_DENIED',
      'Check the credentials (AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY), the region, and what the bucket allows them.',
    );
  }
  return failure('STORE_ERROR', 'Check the endpoint, the bucket and the key.');
}
