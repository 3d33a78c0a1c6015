import { FileWriter, type WriterOptions } from '@quarrykit/io-core';
import { csvFormat } from './format.js';
import type { CsvWriteOptions } from './options.js';

/** Writes rows to a folder, as files named `chunk-{i}-part{j}.csv`, each with the same header. */
export class CsvFileWriter extends FileWriter {
  constructor(options: WriterOptions & CsvWriteOptions) {
    super(csvFormat(options), options);
  }
}
