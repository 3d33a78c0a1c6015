import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { median } from './median.js';

export interface Measurement {
  readonly seconds: number;
  /** Peak resident memory, where the system tells it (Linux). */
  readonly megabytes?: number;
  readonly stdout?: string;
}

/** The start of the command line that runs Quarrykit. */
export const quarrykit = [
  process.execPath,
  fileURLToPath(new URL('../../../apps/worker/bin/quarrykit.js', import.meta.url)),
];

/** Times a whole process, which must succeed. */
export async function measureProcess(
  [command, ...args]: readonly string[],
  env?: NodeJS.ProcessEnv,
): Promise<Measurement> {
  const started = performance.now();
  const child = spawn(command!, args, { stdio: ['ignore', 'pipe', 'pipe'], env: { ...process.env, ...env } });
  let megabytes: number | undefined;
  const notePeak = (status: string): void => {
    const kilobytes = /VmHWM:\s*(\d+)/.exec(status)?.[1];
    if (kilobytes) megabytes = Number(kilobytes) / 1024;
  };
  const sampler = setInterval(
    () => void readFile(`/proc/${child.pid!}/status`, 'utf8').then(notePeak, () => undefined),
    100,
  );
  const [stdout, stderr] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'close')]);
  clearInterval(sampler);
  if (child.exitCode !== 0) throw new Error(`${[command, ...args].join(' ')} failed:\n${stderr}`);
  return { seconds: (performance.now() - started) / 1000, megabytes, stdout };
}

/**
 * Runs the contenders in turn, round after round, so that a noisy machine slows them alike. Prints each one's
 * median time, its highest peak of memory, and its time as a multiple of the first contender's.
 */
export async function compare(
  title: string,
  rounds: number,
  contenders: Record<string, () => Promise<Measurement>>,
): Promise<void> {
  const results = Object.entries(contenders).map(([name, run]) => ({ name, run, all: [] as Measurement[] }));
  for (let round = 0; round < rounds; round++) for (const { run, all } of results) all.push(await run());

  const timeOf = (all: Measurement[]): number => median(all.map(({ seconds }) => seconds));
  console.log(`\n${title}`);
  for (const { name, all } of results) {
    const peak = Math.max(...all.map(({ megabytes }) => megabytes ?? 0));
    const time = `${timeOf(all).toFixed(3)} s`.padStart(10);
    const ratio = `${(timeOf(all) / timeOf(results[0]!.all)).toFixed(2)}×`.padStart(8);
    console.log(`  ${name.padEnd(40)}${time}${ratio}${peak ? `${peak.toFixed(0)} MB`.padStart(10) : ''}`);
  }
}
