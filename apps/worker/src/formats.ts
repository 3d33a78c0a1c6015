import { formatsAt, hasExtensionOf, type Format } from '@quarrykit/io-core';
import { csvFormat, type CsvOptions, tsvFormat } from '@quarrykit/io-csv';
import { jsonl } from '@quarrykit/io-json';
import { parquet } from '@quarrykit/io-parquet';
import { QuarrykitError, resolveLocation } from '@quarrykit/objectstore';
import { csvOptions, type Pairs } from './csv-options.js';

export interface InputOptions {
  readonly from?: string;
  readonly csv?: Pairs;
}

export interface OutputOptions {
  readonly to?: string;
  readonly outCsv?: Pairs;
}

/** The file formats that commands read and write. */
const formatsWith = (csv: CsvOptions): Format[] => [parquet, jsonl, csvFormat(csv), tsvFormat(csv)];

const choices = formatsWith({})
  .map(({ name }) => name)
  .join(', ');

function unknownFormat(problem: string, option: string): QuarrykitError {
  return new QuarrykitError('UNKNOWN_FORMAT', `${problem} Give ${option} with one of: ${choices}.`);
}

function named(formats: readonly Format[], name: string, option: string): Format {
  const format = formats.find((candidate) => candidate.name === name.toLowerCase());
  if (!format) throw unknownFormat(`There is no format "${name}".`, option);
  return format;
}

/** The format to write a file in: the one that `--to` names, or else its extension's. */
export function outputFormat(path: string, { to: name, outCsv }: OutputOptions): Format {
  const formats = formatsWith(csvOptions('--out-csv', outCsv));
  const format = name
    ? named(formats, name, '--to')
    : formats.find((candidate) => hasExtensionOf(candidate, path));
  if (!format) throw unknownFormat(`The name of ${path} does not say which format to write.`, '--to');
  return format;
}

/** The format to read a path in: the one that `--from` names, or else its extension's, or that of its files. */
export async function inputFormat(
  path: string,
  { from: name, csv }: InputOptions,
  signal: AbortSignal,
): Promise<Format> {
  const formats = formatsWith(csvOptions('--csv', csv));
  if (name) return named(formats, name, '--from');
  const location = resolveLocation(path);
  const [format, other] = await formatsAt(formats, location, signal);
  if (format && !other) return format;
  const problem =
    format && other ? `holds both ${format.name} and ${other.name} files` : 'has no known extension';
  throw unknownFormat(`${location.store.locate(location.key)} ${problem}.`, '--from');
}
