import type { Format } from '@quarrykit/io-core';
import { decode, describe } from './decode.js';
import { encode } from './encode.js';

/** Apache Parquet, a row group at a time. The WebAssembly codec is loaded on first use. */
export const parquet = {
  name: 'parquet',
  extensions: ['.parquet', '.parq', '.pq'],
  compressions: ['snappy', 'zstd', 'gzip', 'brotli', 'lz4', 'none'],
  describe,
  decode,
  encode,
} as const satisfies Format;
