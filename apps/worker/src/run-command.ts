import type { Command } from 'commander';

/** What a command is called with. */
export interface Invocation<Args extends unknown[], Options> {
  readonly args: Args;
  readonly options: Options;
  /** Aborted by Ctrl-C or SIGTERM. */
  readonly signal: AbortSignal;
}

interface CommandModule {
  /** Gives the exit code. */
  readonly run: (invocation: never) => Promise<number>;
}

const signalExitCodes = { SIGINT: 130, SIGTERM: 143 };

/** An action that loads a command, stops it cleanly on a signal, and turns its error into one sentence. */
export function lazily(
  load: () => Promise<CommandModule>,
  failureCode = 1,
): (this: Command) => Promise<void> {
  return async function () {
    const stop = new AbortController();
    let stopCode = failureCode;
    for (const [name, code] of Object.entries(signalExitCodes)) {
      // Once only, so that a second Ctrl-C ends the process without waiting for the clean-up.
      process.once(name, () => {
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
