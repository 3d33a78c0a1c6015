import { bufferOf, FileWriter, type WriterOptions } from '@quarrykit/io-core';
import { QuarrykitError } from '@quarrykit/objectstore';
import { jsonl } from './format.js';

const LINE_FEED = 0x0a;
const OPEN = 0x7b;

/** Writes rows to a folder, as JSON Lines files named `chunk-{i}-part{j}.json`. */
export class JsonFileWriter extends FileWriter {
  constructor(options: WriterOptions) {
    super(jsonl, options);
  }

  /**
   * Writes rows that are already serialised: UTF-8 lines, each one JSON object and a line feed. Only the start and end
   * of each line are checked. `bytes` is not copied, so leave it as it is until the writer is closed, or until
   * `onWritten` is called. That comes only for bytes that reach one file as they are: not joined, split or compressed.
   */
  async writeLines(bytes: Uint8Array, onWritten?: () => void): Promise<void> {
    const buffer = bufferOf(bytes);
    const starts: number[] = [];
    for (let start = 0; start < buffer.length;) {
      const end = buffer.indexOf(LINE_FEED, start);
      if (buffer[start] !== OPEN || end < 0) {
        const message = `Line ${starts.length + 1} given to writeLines must start with { and end with a line feed.`;
        throw new QuarrykitError('INVALID_DATA', message);
      }
      starts.push(start);
      start = end + 1;
    }
    await this.writeEncoded(bytes, starts.length, (row) => starts[row] ?? bytes.length, onWritten);
  }
}
