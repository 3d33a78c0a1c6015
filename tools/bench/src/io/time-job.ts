/**
 * Usage: node time-job.js <folder> <job> <contender> <rounds>
 *
 * Times a contender's first run, which loads and compiles its code, and then takes the median of more runs.
 */
import { existsSync, readFileSync, rmSync } from 'node:fs';
import { median } from '../median.js';
import { jobs, type Outcome, OUTPUT } from './jobs.js';

export interface Timing {
  readonly seconds: number;
  readonly firstSeconds: number;
  /** Of all threads together. A busy machine changes it less than it does the time. */
  readonly cpuSeconds: number;
  /** Of the whole process, so also the input that a writer is given. */
  readonly megabytes: number;
  readonly digest: string;
}

const [folder, job, name, rounds] = process.argv.slice(2) as [string, string, string, string];
process.chdir(folder);
const work = await jobs[job]!.contenders[name]!();

let outcome: Outcome | undefined;
async function once(): Promise<{ wall: number; cpu: number }> {
  outcome = undefined;
  rmSync(OUTPUT, { recursive: true, force: true });
  const [started, before] = [performance.now(), process.cpuUsage()];
  outcome = await work();
  const { user, system } = process.cpuUsage(before);
  return { wall: (performance.now() - started) / 1000, cpu: (user + system) / 1e6 };
}

/** On Linux, `maxRSS` starts at that of the parent process. */
function peakKilobytes(): number {
  const status = '/proc/self/status';
  if (!existsSync(status)) return process.resourceUsage().maxRSS;
  return Number(/VmHWM:\s*(\d+)/.exec(readFileSync(status, 'utf8'))![1]);
}

const first = await once();
const megabytes = peakKilobytes() / 1024;
const runs = [];
while (runs.length < Number(rounds)) runs.push(await once());
const timing: Timing = {
  seconds: median(runs.map(({ wall }) => wall)),
  firstSeconds: first.wall,
  cpuSeconds: median(runs.map(({ cpu }) => cpu)),
  megabytes,
  digest: (await outcome!()).digest(),
};
console.log(JSON.stringify(timing));
