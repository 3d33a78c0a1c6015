export type { ColumnBounds, Condition, Filter } from './filter.js';
export type {
  ByteSource,
  DecodeOptions,
  EncodedBytes,
  EncodeOptions,
  FileDescription,
  Format,
} from './format.js';
export {
  batchFromByteStrings,
  batchFromColumns,
  batchFromRows,
  type BatchFromRowsOptions,
  batchOf,
  bufferOf,
  castBatch,
  columnValues,
  concatBatches,
  copyBytes,
  type DeclaredSchema,
  declaredTypes,
  fromBase64,
  getBit,
  isBytes,
  isListType,
  isRecord,
  isText,
  isWholeSchema,
  MAX_COLUMNS,
  nanosecondsOf,
  nullBitmapOf,
  objectsFromColumns,
  PreciseDate,
  readColumn,
  type Row,
  rowsFromBatch,
  sameSchema,
  setBit,
  show,
  sliceBatch,
  type Spans,
  takeRows,
  textSpansOf,
  timestampText,
  unifySchemas,
  viewOf,
} from './arrow/index.js';
export { mapAhead, repaysWorkers, runInWorker, workerCount, type WorkerTask } from './worker-pool.js';
export { DataframeType, type LocalFiles, type Scan } from './dataframe-type.js';
export type { WriterStatistics } from './folder/manifest.js';
export { hasExtensionOf, isDataFile } from './folder/slot.js';
export { checkChoice, checkCount, checkNames, invalidOption, type Progress } from './job.js';
export { release, releasedOnceWritten } from './release.js';
export { valueType } from './schemas.js';
export { unzipped } from './unzipped.js';
export { type FileInfo, FileReader, type FrameOf } from './reader/file-reader.js';
export type { ReaderOptions } from './reader/options.js';
export { FileWriter } from './writer/file-writer.js';
export type { WriterInput } from './writer/intake.js';
export type { WriteMode, WriterOptions } from './writer/options.js';
export { writeFile, type WriteFileOptions, type WrittenFile } from './writer/write-file.js';
export type { Column, ColumnType, DeclaredColumns } from './engine/columns.js';
export { DataFrame, isDataFrame } from './engine/data-frame.js';
export {
  DataFrameTransformerEngine,
  type EngineOptions,
  type FrameOptions,
  type LiteralOptions,
} from './engine/engine.js';
export { formatsAt } from './engine/files.js';
export {
  DataFrameDecoder,
  DataFrameEncoder,
  type DecodeRequest,
  type EncodeRequest,
  type FrameType,
  type OpenOptions,
} from './engine/handlers.js';
export { type DataFrameLiteral, isDataFrameLiteral } from './engine/literal.js';
export { type Preview, previewOf, type PreviewOptions } from './engine/preview.js';
export type { RegisterOptions } from './engine/registry.js';
export { batchesOf, scanOf } from './engine/scans.js';
export { dataFrameTasks, type DataFrameTasks, type TaskOptions, type WithLiterals } from './engine/tasks.js';
