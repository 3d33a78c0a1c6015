import { FileWriter, type WriterOptions } from '@quarrykit/io-core';
import { parquet } from './format.js';

/** Writes a folder of Parquet files that share one schema. */
export class ParquetFileWriter extends FileWriter {
  constructor(options: WriterOptions) {
    super(parquet, options);
  }
}
