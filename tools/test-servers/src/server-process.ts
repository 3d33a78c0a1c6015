import { spawn, type SpawnOptions } from 'node:child_process';
import { randomInt } from 'node:crypto';
import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';

export const loopback = '127.0.0.1';

/**
 * A port that stays free while a server starts or is away. It is below those that the system hands out by itself, and
 * this process holds the UDP port of the same number until it ends, which keeps other test files off it.
 */
export async function freePort(): Promise<number> {
  for (;;) {
    const port = randomInt(20_000, 32_768);
    const claim = createSocket('udp4');
    try {
      await once(claim.bind(port, loopback), 'listening');
      const listener = createServer().listen(port, loopback);
      await once(listener, 'listening');
      await once(listener.close(), 'close');
      claim.unref();
      return port;
    } catch (error) {
      claim.close();
      if ((error as NodeJS.ErrnoException).code !== 'EADDRINUSE') throw error;
    }
  }
}

export interface LaunchOptions extends SpawnOptions {
  /** Asked again and again, until it gives true. A throw counts as false. */
  readonly isReady: (output: string) => boolean | Promise<boolean>;
  readonly stopSignal?: NodeJS.Signals;
}

/** Starts a server and waits until it is ready. Gives the function that stops it. */
export async function launch(
  command: string,
  args: readonly string[],
  { isReady, stopSignal = 'SIGKILL', ...options }: LaunchOptions,
): Promise<() => Promise<void>> {
  const child = spawn(command, args, { ...options, stdio: ['ignore', 'pipe', 'pipe'] });
  const exited = once(child, 'exit');
  const kill = (): boolean => child.kill(stopSignal);
  process.once('exit', kill);

  let output = '';
  for (const stream of [child.stdout, child.stderr]) {
    stream.on('data', (chunk: Buffer) => (output = (output + chunk.toString()).slice(-10_000)));
  }
  const stop = async (): Promise<void> => {
    process.off('exit', kill);
    kill();
    await exited;
  };

  const deadline = Date.now() + 90_000;
  while (child.exitCode === null && child.signalCode === null && Date.now() < deadline) {
    const ready = Promise.resolve(output).then(isReady);
    if (await ready.catch(() => false)) return stop;
    await sleep(50);
  }
  await stop();
  throw new Error(`${command} did not start:\n${output}`);
}
