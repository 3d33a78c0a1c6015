import type { Format } from '@quarrykit/io-core';
import { encode } from './encode.js';
import { checkOptions, type CsvOptions } from './options.js';
import { survey } from './read/survey.js';

/** CSV with settings of your own, as a format for the engine, `FileReader` or `writeFile`. */
export function csvFormat(options: CsvOptions = {}): Format {
  checkOptions(options);
  const { delimiter = ',', decimal = '.', escapeFormulas } = options;
  const asWritten = { delimiter, decimal, escapeFormulas, headerLine: 1, footerRows: 0 };
  return {
    name: 'csv',
    extensions: ['.csv'],
    compressions: ['none', 'gzip'],
    survey: (sources, decoding) => survey(sources, { ...options, ...decoding }),
    async *decode(source, decoding) {
      const decoder = await survey([source], { ...(decoding.isOwn ? asWritten : options), ...decoding });
      yield* decoder.decode(source, decoding);
    },
    encode: (batches, encoding) => encode(batches, { ...options, ...encoding }),
  };
}

/** Comma-separated values. It also reads semicolons, tabs and bars, gzipped or not. */
export const csv = csvFormat();

/** Tab-separated values, in files named `.tsv`. */
export function tsvFormat(options: CsvOptions = {}): Format {
  return { ...csvFormat({ delimiter: '\t', ...options }), name: 'tsv', extensions: ['.tsv'] };
}

export const tsv = tsvFormat();
