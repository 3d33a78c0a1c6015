import { checkChoice, checkCount, checkNames, type DecodeOptions, invalidOption } from '@quarrykit/io-core';
import { QuarrykitError } from '@quarrykit/objectstore';

interface Dialect {
  /** One character. Default: a comma when writing; when reading, the comma, semicolon, tab or bar that fits. */
  readonly delimiter?: string;
  /** The decimal mark. Default: a point when writing; when reading, what the file's numbers show. */
  readonly decimal?: '.' | ',';
  /** Whether text that a spreadsheet would run as a formula is written after an apostrophe. Default: true. */
  readonly escapeFormulas?: boolean;
}

export interface CsvWriteOptions extends Dialect {
  /** Starts each file with a byte-order mark, without which Excel misreads accents. Default: false. */
  readonly bom?: boolean;
}

export interface CsvReadOptions extends Dialect {
  /** Such as `windows-1252`. Default: UTF-8. A byte-order mark, as UTF-16 files have, wins over it. */
  readonly encoding?: string;
  /** The line of the column names, from 1, or 0 if there is none. Default: the first below any title. */
  readonly headerLine?: number;
  /** Names in place of the header's, one for each column. Without a header, the default is `column_1` and so on. */
  readonly columnNames?: readonly string[];
  /** How many rows to leave out below the header, such as one of units. */
  readonly skipRows?: number;
  /** How many rows to leave out at the end, such as one of totals. 0 says that the last row is data. */
  readonly footerRows?: number;
  /** Values that mean null, such as `NA`. Default: only an empty cell. */
  readonly nullValues?: readonly string[];
  /** How to read `01/02/2024` in a column that `schema` declares as a date or a timestamp. */
  readonly dateOrder?: 'dmy' | 'mdy';
  /** Whether a row with too few cells ends in nulls. Default: false, since it may have been cut off. */
  readonly padShortRows?: boolean;
  /** Whether spaces around a value that has no quotes are dropped. Default: true. */
  readonly trim?: boolean;
  /** Whether `"` encloses values. Default: true. */
  readonly quotes?: boolean;
}

export type CsvOptions = CsvReadOptions & CsvWriteOptions;

export interface Settings extends CsvReadOptions, DecodeOptions {
  /** The delimiter that the format's name promises, where no option states one. */
  readonly usualDelimiter?: string;
  /** Whether the columns declared as numbers were written as numbers, so that any mark in them is the decimal one. */
  readonly hasPlainNumbers?: boolean;
}

export function checkOptions(options: CsvOptions): void {
  const { delimiter, encoding } = options;
  if (delimiter !== undefined && !/^(?![\w"'.+-])[\t -~]$/.test(delimiter))
    throw invalidOption('delimiter', delimiter, 'a tab, a space or one punctuation mark, such as ; or |');
  checkChoice('decimal', options.decimal, ['.', ',']);
  checkChoice('dateOrder', options.dateOrder, ['dmy', 'mdy']);
  for (const name of ['headerLine', 'skipRows', 'footerRows'] as const) checkCount(name, options[name], 0);
  for (const name of ['columnNames', 'nullValues'] as const) checkNames(name, options[name]);
  for (const name of ['escapeFormulas', 'bom', 'padShortRows', 'trim', 'quotes'] as const)
    if (![undefined, true, false].includes(options[name]))
      throw invalidOption(name, options[name], 'true or false');
  try {
    if (encoding !== undefined) new TextDecoder(encoding);
  } catch {
    throw invalidOption('encoding', encoding, 'the name of an encoding, such as windows-1252 or shift_jis');
  }
}

export function invalidCsv(file: string, line: number | undefined, problem: string): QuarrykitError {
  return new QuarrykitError('INVALID_CSV', `Cannot read ${file}${line ? `, line ${line}` : ''}: ${problem}`);
}
