export type { ColumnBounds, Condition, Filter } from './filter.js';
export type { ByteSource, DecodeOptions, EncodeOptions, FileDescription, Format } from './format.js';
export {
  batchFromRows,
  type BatchFromRowsOptions,
  castBatch,
  columnValues,
  concatBatches,
  type DeclaredSchema,
  isWholeSchema,
  nanosecondsOf,
  PreciseDate,
  type Row,
  rowsFromBatch,
  sameSchema,
  takeRows,
  timestampText,
  unifySchemas,
} from './arrow/index.js';
export { mapAhead, runInWorker, workerCount, type WorkerTask } from './worker-pool.js';
