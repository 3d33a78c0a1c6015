export { parquet } from './format.js';
export { ParquetFileReader } from './parquet-file-reader.js';
export { ParquetFileWriter } from './parquet-file-writer.js';
