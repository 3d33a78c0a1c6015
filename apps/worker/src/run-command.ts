import type { Command } from 'commander';

/** What a command is called with. */
export interface Invocation<Args extends unknown[], Options> {
  readonly args: Args;
  readonly options: Options;
  /** Aborted by Ctrl-C or SIGTERM. */
  readonly signal: AbortSignal;
}

export interface CommandModule {
  /** Gives the exit code. */
  readonly run: (invocation: never) => Promise<number>;
}

const signalExitCodes = { SIGINT: 130, SIGTERM: 143 };

/** Under `npx` or `npm run`, one Ctrl-C can arrive twice: from the terminal, and again from npm. */
const echoMilliseconds = 500;

/** An action that loads a command, stops it cleanly on a signal, and turns its error into one sentence. */
export function lazily(
  load: () => CommandModule | Promise<CommandModule>,
  failureCode = 1,
): (this: Command) => Promise<void> {
  return async function () {
    const stop = new AbortController();
    let stopCode = failureCode;
    let stoppedAt: number | undefined;
    for (const [name, code] of Object.entries(signalExitCodes)) {
      // It stays on: the live display's own listener ends the process at once if it finds no other.
      process.on(name, () => {
        stoppedAt ??= performance.now();
        // A second Ctrl-C does not wait for the clean-up.
        if (performance.now() - stoppedAt > echoMilliseconds) process.exit(code);
        stopCode = code;
        stop.abort(new Error('Stopped before the end.'));
      });
    }
    try {
      const { run } = await load();
      process.exitCode = await run({
        args: this.processedArgs,
        options: this.opts(),
        signal: stop.signal,
      } as never);
    } catch (error) {
      const { printError } = await import('./terminal/output.js');
      printError(stop.signal.aborted ? stop.signal.reason : error);
      process.exitCode = stopCode;
    }
  };
}
