import { refusal } from './lines.js';

/** What an export does not say of itself. Each is given as `--set name=value`. */
export interface Settings {
  /** That of a file with no byte order mark. */
  readonly encoding: string;
  readonly decimalMark: '.' | ',' | undefined;
  readonly dateOrder: 'dmy' | 'mdy' | undefined;
  /** Whether a file may end before the plate's last row. */
  readonly partialPlates: boolean;
}

export function settingsOf(config: Readonly<Record<string, unknown>>): Settings {
  const { encoding = 'utf-8' } = config;
  function choice<const T extends string>(name: string, choices: readonly T[]): T | undefined {
    const found = choices.find((each) => each === String(config[name]));
    if (found ?? config[name] === undefined) return found;
    throw refusal(
      undefined,
      `The setting ${name} must be ${choices.map((each) => `"${each}"`).join(' or ')}.`,
    );
  }
  return {
    encoding: String(encoding),
    decimalMark: choice('decimalMark', ['.', ',']),
    dateOrder: choice('dateOrder', ['dmy', 'mdy']),
    partialPlates: choice('partialPlates', ['true', 'false']) === 'true',
  };
}
