/**
 * Usage: node time-job.js <folder> <job> <contender> <rounds>
 *
 * Times a contender's first run, which loads and compiles its code, and then takes the median of more runs.
 */
import { rmSync } from 'node:fs';
import { jobs, type Outcome, OUTPUT } from './jobs.js';

export interface Timing {
  readonly seconds: number;
  readonly firstSeconds: number;
  /** Of the whole process, so also the input that a writer is given. */
  readonly megabytes: number;
  readonly digest: string;
}

const [folder, job, name, rounds] = process.argv.slice(2) as [string, string, string, string];
process.chdir(folder);
const work = await jobs[job]!.contenders[name]!();

let outcome: Outcome | undefined;
async function once(): Promise<number> {
  outcome = undefined;
  rmSync(OUTPUT, { recursive: true, force: true });
  const started = performance.now();
  outcome = await work();
  return (performance.now() - started) / 1000;
}

const firstSeconds = await once();
const megabytes = process.resourceUsage().maxRSS / 1024;
const times = [];
while (times.length < Number(rounds)) times.push(await once());
const seconds = times.sort((a, b) => a - b)[times.length >> 1]!;
const timing: Timing = { seconds, firstSeconds, megabytes, digest: (await outcome!()).digest() };
console.log(JSON.stringify(timing));
