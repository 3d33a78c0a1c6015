export { concatBatches, sliceBatch, takeRows } from './batches.js';
export { castBatch } from './cast.js';
export { nanosecondsOf, PreciseDate, timestampText } from './dates.js';
export { typeName } from './misfit.js';
export { isRecord, type Row } from './objects.js';
export { readColumn } from './read-column.js';
export {
  batchFromRows,
  batchOf,
  type BatchFromRowsOptions,
  columnValues,
  type DeclaredSchema,
  isWholeSchema,
  rowsFromBatch,
} from './rows.js';
export { sameSchema, unifySchemas } from './unify.js';
