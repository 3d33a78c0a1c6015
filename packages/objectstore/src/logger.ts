type Log = (message: string, fields?: Record<string, unknown>) => void;

/** Where a library reports what it does. `console` and Temporal's loggers fit as they are. */
export interface Logger {
  readonly debug: Log;
  readonly info: Log;
  readonly warn: Log;
}
