import { FileReader, type ReaderOptions, type Row } from '@quarrykit/io-core';
import { jsonl } from './format.js';

/** Reads a JSON Lines file, or a folder of them as one table. `T` is the type of a row, which is taken on trust. */
export class JsonFileReader<T = Row, Frame = Row[]> extends FileReader<T, Frame> {
  constructor(options: ReaderOptions<Frame>) {
    super(jsonl, options);
  }
}
