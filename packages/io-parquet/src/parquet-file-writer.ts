import { FileWriter, type WriterOptions } from '@quarrykit/io-core';
import { encode, type ParquetOptions } from './encode.js';
import { parquet } from './format.js';

export interface ParquetWriterOptions extends WriterOptions, ParquetOptions {}

/** Writes a folder of Parquet files that share one schema. */
export class ParquetFileWriter extends FileWriter {
  constructor(options: ParquetWriterOptions) {
    super({ ...parquet, encode: (batches, file) => encode(batches, file, options) }, options);
  }
}
