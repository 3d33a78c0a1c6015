/**
 * Usage: node time-job.js <folder> <job> <contender>
 *
 * Times a contender as io_peers.py times its own: a first run that takes over two seconds counts, and a shorter one
 * is a warm-up for the median of three more.
 */
import { jobs, type Outcome } from './jobs.js';

const [folder, job, name] = process.argv.slice(2) as [string, string, string];
process.chdir(folder);
const work = await jobs[job]!.contenders[name]!();

let outcome: Outcome | undefined;
async function once(): Promise<number> {
  outcome = undefined;
  const started = performance.now();
  outcome = await work();
  return (performance.now() - started) / 1000;
}

const first = await once();
const seconds = first > 2 ? first : [await once(), await once(), await once()].sort((a, b) => a - b)[1];
const megabytes = process.resourceUsage().maxRSS / 1024;
console.log(JSON.stringify({ seconds, megabytes, digest: (await outcome!()).digest() }));
