import type { DeclaredSchema, Row } from '../arrow/index.js';
import type { DataframeType } from '../dataframe-type.js';
import type { Filter } from '../filter.js';
import { checkCount, checkNames, invalidOption, type JobOptions } from '../job.js';
import { checkFilter } from './predicate.js';

/** `Frame` is the type that `dataframeType` gives. */
export interface ReaderOptions<Frame = Row[]> extends JobOptions {
  /** The files to read, in this order, relative to `path`. Default: every data file under it. */
  readonly fileNames?: readonly string[];
  /** The most rows in a batch. Default: 100,000. */
  readonly chunkSize?: number;
  /** Default: `DataframeType.rows`. */
  readonly dataframeType?: DataframeType<Frame>;
  /** Whether `close` removes what this reader downloaded. Default: true. */
  readonly cleanupOnClose?: boolean;
  /** The columns to give, in this order. Default: all. */
  readonly columns?: readonly string[];
  /** Keeps the rows that pass every condition, skipping partitions and row groups where it can. */
  readonly filter?: Filter;
  /** Types to read columns as: a whole Arrow schema, or those of some columns. */
  readonly schema?: DeclaredSchema;
}

export const DEFAULT_BATCH_ROWS = 100_000;

export function checkReaderOptions(options: ReaderOptions<unknown>): void {
  const { columns, dataframeType, filter } = options;
  checkCount('chunkSize', options.chunkSize, 1);
  checkNames('fileNames', options.fileNames);
  checkNames('columns', columns);
  if (columns && (columns.length === 0 || new Set(columns).size < columns.length))
    throw invalidOption('columns', JSON.stringify(columns), 'one or more different names');
  if (dataframeType && typeof dataframeType.from !== 'function')
    throw invalidOption('dataframeType', dataframeType, 'a backend, such as DataframeType.arrow');
  if (filter) checkFilter(filter);
}
