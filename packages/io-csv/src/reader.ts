import { FileReader, type ReaderOptions, type Row } from '@quarrykit/io-core';
import { csvFormat } from './format.js';
import type { CsvReadOptions } from './options.js';

/** Reads a CSV file, or a folder of them as one table. `T` is the type of a row, which is taken on trust. */
export class CsvFileReader<T = Row, Frame = Row[]> extends FileReader<T, Frame> {
  constructor(options: ReaderOptions<Frame> & CsvReadOptions) {
    super(csvFormat(options), options);
  }
}
