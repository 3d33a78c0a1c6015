export interface QuarrykitErrorOptions {
  /** Whether the same call may succeed later, as after a dropped connection. Default: false. */
  readonly retryable?: boolean;
  readonly cause?: unknown;
}

/** The error of every Quarrykit package. Its message says what happened, to what, and what to do. */
export class QuarrykitError extends Error {
  override readonly name = 'QuarrykitError';
  /** Names the kind of fault, such as `NOT_FOUND`. Stable across releases. */
  readonly code: string;
  readonly retryable: boolean;

  constructor(code: string, message: string, { retryable = false, cause }: QuarrykitErrorOptions = {}) {
    super(message, cause === undefined ? undefined : { cause });
    this.code = code;
    this.retryable = retryable;
  }
}

/** Use this in place of `instanceof`, which fails when two copies of a package are installed. */
export function isQuarrykitError(error: unknown, code?: string): error is QuarrykitError {
  return error instanceof Error && error.name === 'QuarrykitError' && (!code || hasCode(error, code));
}

/** Whether a thrown value, ours or Node's, carries one of these codes. */
export function hasCode(error: unknown, ...codes: string[]): boolean {
  return codes.includes((error as { code?: string } | null | undefined)?.code ?? '');
}

/** The message of any thrown value. */
export function messageOf(error: unknown): string {
  // Node reports a host whose every address failed as an AggregateError with no message of its own.
  if (error instanceof AggregateError && !error.message) return error.errors.map(messageOf).join('; ');
  return error instanceof Error ? error.message : String(error);
}
