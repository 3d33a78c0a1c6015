import type { DeclaredSchema } from '../arrow/index.js';
import type { DataframeType } from '../dataframe-type.js';
import type { SlotOptions } from '../folder/slot.js';
import type { Format } from '../format.js';
import { checkChoice, checkCount, checkNames, invalidOption, type JobOptions } from '../job.js';

export type WriteMode = 'create' | 'overwrite' | 'append';

/** How data becomes bytes. */
export interface EncodingOptions {
  /** Types to use in place of inference: a whole Arrow schema, or those of some columns. */
  readonly schema?: DeclaredSchema;
  /** One of the format's `compressions`. Default: its first. */
  readonly compression?: string;
  /** The backend whose frames will be written. Rows and Arrow data need none. */
  readonly dataframeType?: DataframeType;
}

export interface WriterOptions extends JobOptions, EncodingOptions, SlotOptions {
  /** A subfolder of `path` to write in. */
  readonly typename?: string;
  /** The most rows in a file. Default: 50,000. */
  readonly chunkSize?: number;
  /** What to do when the writer's slot is already finished. Default: `create`, which fails. */
  readonly mode?: WriteMode;
  /** Columns to keep as Hive-style folders, such as `year=2024/`. */
  readonly partitionBy?: readonly string[];
  /** Keeps uploaded files in the download cache, so that readers here need not fetch them. Default: false. */
  readonly retainLocalCopy?: boolean;
}

export const DEFAULT_FILE_ROWS = 50_000;

export function checkWriterOptions(format: Format, options: WriterOptions): void {
  checkCount('chunkSize', options.chunkSize, 1);
  checkCount('chunkStart', options.chunkStart, 0);
  checkCount('chunkPart', options.chunkPart, 0);
  checkChoice('mode', options.mode, ['create', 'overwrite', 'append']);
  checkChoice('compression', options.compression, format.compressions);
  checkNames('partitionBy', options.partitionBy);
  const { partitionBy = [] } = options;
  if (new Set([...partitionBy, '']).size <= partitionBy.length)
    throw invalidOption('partitionBy', partitionBy, 'a list of different, non-empty names');
}

/** A format that states no schema is compressed from outside, and its files' names say so. */
export function extensionOf(format: Format, compression: string | undefined): string {
  return format.extensions[0] + (compression === 'gzip' && !format.describe ? '.gz' : '');
}
