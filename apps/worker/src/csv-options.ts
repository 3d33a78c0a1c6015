import type { CsvOptions, CsvReadOptions, CsvWriteOptions } from '@quarrykit/io-csv';
import { QuarrykitError } from '@quarrykit/objectstore';

/** The `name=value` pairs of a repeated option. */
export type Pairs = Readonly<Record<string, string>>;

type Parsers<Options> = Record<keyof Options, (text: string) => unknown>;

const list = (text: string): string[] => text.split(',');
const count = (text: string): unknown => (/^\d+$/.test(text) ? Number(text) : text);
const flag = (text: string): unknown => (/^(true|false)$/.test(text) ? text === 'true' : text);
const dialect = {
  delimiter: (text: string) => (text === 'tab' || text === '\\t' ? '\t' : text),
  decimal: String,
  escapeFormulas: flag,
};

const parsers: { '--csv': Parsers<CsvReadOptions>; '--out-csv': Parsers<CsvWriteOptions> } = {
  '--csv': {
    ...dialect,
    encoding: String,
    headerLine: count,
    columnNames: list,
    skipRows: count,
    footerRows: count,
    nullValues: list,
    dateOrder: String,
    padShortRows: flag,
    trim: flag,
    quotes: flag,
  },
  '--out-csv': { ...dialect, bom: flag },
};

/** The settings that `--csv` or `--out-csv` gives. io-csv checks their values. */
export function csvOptions(option: keyof typeof parsers, pairs: Pairs = {}): CsvOptions {
  const known = new Map<string, (text: string) => unknown>(Object.entries(parsers[option]));
  const entries = Object.entries(pairs).map(([name, text]): [string, unknown] => {
    const parse = known.get(name);
    if (parse) return [name, parse(text)];
    const message = `${option} has no setting "${name}". It has ${[...known.keys()].join(', ')}.`;
    throw new QuarrykitError('INVALID_OPTION', message);
  });
  return Object.fromEntries(entries);
}
