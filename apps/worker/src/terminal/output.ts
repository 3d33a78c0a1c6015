import { inspect } from 'node:util';
import { hasCode, messageOf } from '@quarrykit/objectstore';
import picocolors from 'picocolors';

// A pipe's `isTTY` is undefined, which would leave the choice to picocolors: it colours whenever CI is set.
const colorsFor = (stream: NodeJS.WriteStream): ReturnType<typeof picocolors.createColors> =>
  picocolors.createColors(stream.isTTY ? stream.hasColors() : false);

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

/** As `printable`, for a message that is a list. */
export const printableLines = (text: string): string => text.split('\n').map(printable).join('\n  ');

export function formatBytes(bytes: number): string {
  const units = ['B', 'kB', 'MB', 'GB', 'TB'];
  const power = Math.min(Math.floor(Math.log10(Math.max(bytes, 1)) / 3), units.length - 1);
  return `${Number((bytes / 1000 ** power).toPrecision(3))} ${units[power]!}`;
}

export function print(...lines: string[]): void {
  process.stdout.write(lines.map((line) => `${line}\n`).join(''));
}

/** Prints lines as fast as they are taken, so that a long result is never all in memory. */
export async function printEach(
  lines: Iterable<string> | AsyncIterable<string>,
  signal: AbortSignal,
): Promise<void> {
  let block = '';
  for await (const line of lines) {
    block += `${line}\n`;
    if (block.length < 65_536) continue;
    await new Promise((resolve) => process.stdout.write(block, () => setImmediate(resolve)));
    signal.throwIfAborted();
    block = '';
  }
  process.stdout.write(block);
}

/** `JSON.stringify` leaves the controls from DEL up as they are, and terminals obey some of them. */
export function printableJson(json: string): string {
  return json.replace(/[\x7f-\x9f]/g, (control) => `\\u00${control.charCodeAt(0).toString(16)}`);
}

export const jsonLine = (value: unknown): string => printableJson(JSON.stringify(value));

export function printError(error: unknown): void {
  const isAboutCsv = hasCode(error, 'INVALID_CSV') && messageOf(error).includes('the option');
  const text = process.env.QUARRYKIT_DEBUG ? inspect(error) : printable(messageOf(error));
  process.stderr.write(
    `${logColors.red('error:')} ${text}${isAboutCsv ? ' (Give an option as --csv name=value.)' : ''}\n`,
  );
}

export function warningLine(warning: string): string {
  return `${colors.yellow('warning:')} ${printable(warning)}`;
}
