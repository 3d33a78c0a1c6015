import type { Timing } from './time-job.js';

/** Python's peers tell only their median. */
export type Timings = ReadonlyMap<string, Pick<Timing, 'seconds'> & Partial<Timing>>;

/** Whether our time is good enough, beside that of a peer that we mean to be `ratio` times as fast as. */
export type Standard = (ours: number, theirs: number, ratio: number) => boolean;

const milliseconds = (seconds: number): string => `${(1000 * seconds).toFixed(0)} ms`;
const times = (ratio: number): string => `${ratio.toFixed(2)}×`;

function row(name: string, ...cells: string[]): string {
  return `  ${name.padEnd(24)}${cells.map((cell) => cell.padStart(11)).join('')}`.trimEnd();
}

/** Prints a job's table: each contender's times, also as multiples of ours, and whether the target is met. */
export function printJob(
  title: string,
  timings: Timings,
  [peer, ratio]: readonly [string, number],
  standard: Standard,
): void {
  const ours = timings.get('quarrykit') as Timing;
  console.log(`\n${title}\n${row('', 'median', 'of ours', 'first run', 'of ours', 'CPU', 'peak')}`);
  for (const [name, { seconds, firstSeconds, cpuSeconds, megabytes }] of timings) {
    const first = firstSeconds
      ? [milliseconds(firstSeconds), times(firstSeconds / ours.firstSeconds)]
      : ['', ''];
    const cpu = cpuSeconds ? milliseconds(cpuSeconds) : '';
    const peak = megabytes ? `${megabytes.toFixed(0)} MB` : '';
    const verdict = name !== peer ? '' : standard(ours.seconds, seconds, ratio) ? 'met' : 'MISSED';
    console.log(
      row(name, milliseconds(seconds), times(seconds / ours.seconds), ...first, cpu, peak, verdict),
    );
  }
}
