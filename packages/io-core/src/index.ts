export type { ColumnBounds, Condition, Filter } from './filter.js';
export type { ByteSource, DecodeOptions, EncodeOptions, FileDescription, Format } from './format.js';
