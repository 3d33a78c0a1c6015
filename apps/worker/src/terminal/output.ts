import { inspect } from 'node:util';
import { messageOf } from '@quarrykit/objectstore';
import picocolors from 'picocolors';

const colorsFor = (stream: NodeJS.WriteStream): ReturnType<typeof picocolors.createColors> =>
  picocolors.createColors(stream.isTTY && stream.hasColors());

/** Colours for results, on standard output, and for progress and logs, on standard error. */
export const colors = colorsFor(process.stdout);
export const logColors = colorsFor(process.stderr);

/** Spells out control characters, so that a name from a database cannot steer the terminal or fake a line. */
export function printable(text: string): string {
  return text.replace(
    /\p{Cc}/gu,
    (character) => `\\x${character.charCodeAt(0).toString(16).padStart(2, '0')}`,
  );
}

export const formatCount = (count: number): string => count.toLocaleString('en');

/** Such as `1 row` or `2,000 rows`. */
export const countOf = (count: number, noun: string): string =>
  `${formatCount(count)} ${noun}${count === 1 ? '' : 's'}`;

export function formatBytes(bytes: number): string {
  const units = ['B', 'kB', 'MB', 'GB', 'TB'];
  const power = Math.min(Math.floor(Math.log10(Math.max(bytes, 1)) / 3), units.length - 1);
  return `${Number((bytes / 1000 ** power).toPrecision(3))} ${units[power]!}`;
}

export function print(...lines: string[]): void {
  process.stdout.write(lines.map((line) => `${line}\n`).join(''));
}

export function printError(error: unknown): void {
  const text = process.env.QUARRYKIT_DEBUG ? inspect(error) : printable(messageOf(error));
  process.stderr.write(`${logColors.red('error:')} ${text}\n`);
}

export function warningLine(warning: string): string {
  return `${colors.yellow('warning:')} ${printable(warning)}`;
}
