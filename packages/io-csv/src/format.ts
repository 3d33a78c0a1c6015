import type { DecodeOptions, Format } from '@quarrykit/io-core';
import { encode } from './encode.js';
import { checkOptions, type CsvOptions, type Settings } from './options.js';
import { survey } from './read/survey.js';

function delimited(name: string, options: CsvOptions, usualDelimiter?: string): Format {
  checkOptions(options);
  const { delimiter, escapeFormulas } = options;
  const settingsFor = (decoding: DecodeOptions, given: Partial<Settings> = options): Settings => ({
    ...given,
    ...decoding,
    ...(decoding.isOwn && { headerLine: given.headerLine ?? 1, footerRows: given.footerRows ?? 0 }),
    usualDelimiter,
  });
  const asWritten = { delimiter, escapeFormulas, hasPlainNumbers: true };
  return {
    name,
    extensions: [`.${name}`],
    compressions: ['none', 'gzip'],
    survey: (sources, decoding) => survey(sources, settingsFor(decoding)),
    async *decode(source, decoding) {
      const decoder = await survey([source], settingsFor(decoding, decoding.isOwn ? asWritten : options));
      yield* decoder.decode(source, decoding);
    },
    encode: (batches, encoding) =>
      encode(batches, { ...options, ...encoding, delimiter: delimiter ?? usualDelimiter }),
  };
}

/** CSV with settings of your own, as a format for the engine, `FileReader` or `writeFile`. */
export function csvFormat(options: CsvOptions = {}): Format {
  return delimited('csv', options);
}

/** Comma-separated values. It also reads semicolons, tabs and bars, gzipped or not. */
export const csv = csvFormat();

/** Tab-separated values, in files named `.tsv`. */
export function tsvFormat(options: CsvOptions = {}): Format {
  return delimited('tsv', options, '\t');
}

export const tsv = tsvFormat();
