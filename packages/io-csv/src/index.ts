export { csv, csvFormat, tsv, tsvFormat } from './format.js';
export type { CsvOptions, CsvReadOptions, CsvWriteOptions } from './options.js';
export { CsvFileReader } from './reader.js';
export { CsvFileWriter } from './writer.js';
