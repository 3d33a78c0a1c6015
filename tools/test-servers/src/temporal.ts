import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { programPath } from './programs.js';
import { freePort, launch, loopback } from './server-process.js';

export interface TemporalServer {
  /** `host:port`. */
  readonly address: string;
  /** Runs Temporal's own command against the server, and gives what it prints. */
  command(...args: string[]): Promise<string>;
  stop(): Promise<void>;
}

/** Starts an empty Temporal development server on loopback. Gives undefined, loudly, when none is installed. */
export async function startTemporal(): Promise<TemporalServer | undefined> {
  const temporal = programPath('temporal');
  if (!temporal) return undefined;
  const port = await freePort();
  const address = `${loopback}:${port}`;
  const command: TemporalServer['command'] = async (...args) =>
    (await promisify(execFile)(temporal, [...args, '--address', address], { maxBuffer: Infinity })).stdout;

  const flags = ['--headless', '--ip', loopback, '--port', String(port)];
  // By default the server looks for new tasks twenty times a second, which is most of the cost of a short activity.
  const tuning = ['--dynamic-config-value', 'history.transferProcessorMaxPollRPS=1000'];
  const stop = await launch(temporal, ['server', 'start-dev', ...flags, ...tuning], {
    isReady: (output) => output.includes(`:${port}`),
  });
  return { address, command, stop };
}
