import { FileReader, type ReaderOptions, type Row } from '@quarrykit/io-core';
import { parquet } from './format.js';

/** Reads a Parquet file, or a folder of them as one table. `T` is the type of a row. */
export class ParquetFileReader<T = Row, Frame = Row[]> extends FileReader<T, Frame> {
  constructor(options: ReaderOptions<Frame>) {
    super(parquet, options);
  }
}
