export { textSpansOf } from './as-text.js';
export { concatBatches, sliceBatch, takeRows } from './batches.js';
export { fromBase64 } from './binary.js';
export { getBit, nullBitmapOf, setBit } from './bitmap.js';
export { isListType } from './build-column.js';
export { castBatch } from './cast.js';
export { nanosecondsOf, PreciseDate, timestampText } from './dates.js';
export { show, typeName } from './misfit.js';
export { isRecord, MAX_COLUMNS, objectsFromColumns, type Row } from './objects.js';
export { readColumn } from './read-column.js';
export {
  batchFromByteStrings,
  batchFromColumns,
  batchFromRows,
  batchOf,
  type BatchFromRowsOptions,
  columnValues,
  type DeclaredSchema,
  declaredTypes,
  isWholeSchema,
  rowsFromBatch,
} from './rows.js';
export { bufferOf, copyBytes, isBytes, isText, type Spans, viewOf } from './spans.js';
export { sameSchema, unifySchemas } from './unify.js';
