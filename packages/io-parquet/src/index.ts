export { parquet } from './format.js';
export { ParquetFileReader } from './parquet-file-reader.js';
export { ParquetFileWriter, type ParquetWriterOptions } from './parquet-file-writer.js';
