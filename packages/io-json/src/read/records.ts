import { isAscii, isUtf8, transcode } from 'node:buffer';
import { QuarrykitError } from '@quarrykit/objectstore';
import { MAX_RECORD_BYTES } from '../limits.js';

/** The text of some records, not yet parsed, and the physical line on which each starts. */
export interface Records {
  readonly texts: string[];
  readonly lines: number[];
}

/** Finds where records start and end in a file's bytes. */
export interface Splitter {
  /** The records that this chunk completes. */
  push(chunk: Buffer): Records;
  end(): Records;
}

export function placeOf(file: string, line: number): string {
  return `line ${line} of ${file}`;
}

export function malformed(file: string, line: number, reason: string, cause?: unknown): QuarrykitError {
  return new QuarrykitError('INVALID_JSON', `Cannot read ${placeOf(file, line)}: ${reason}`, { cause });
}

export const NOT_UTF8 = 'it is not UTF-8 text. Save the file as UTF-8.';

/** `bytes` start on `line`. */
export function textOf(bytes: Buffer, file: string, line: number): string {
  if (isAscii(bytes)) return bytes.toString('latin1');
  // Up to ten times faster than `toString('utf8')`.
  if (isUtf8(bytes)) return transcode(bytes, 'utf8', 'utf16le').toString('utf16le');
  const lines = bytes.toString('latin1').split('\n');
  throw malformed(file, line + lines.findIndex((text) => !isUtf8(Buffer.from(text, 'latin1'))), NOT_UTF8);
}

/** The start of a record whose end is in a later chunk. */
export class Unfinished {
  #pieces: Buffer[] = [];
  #size = 0;

  constructor(readonly file: string) {}

  add(piece: Buffer, line: number): void {
    if (piece.length === 0) return;
    this.#pieces.push(piece);
    if ((this.#size += piece.length) <= MAX_RECORD_BYTES) return;
    throw new QuarrykitError(
      'LIMIT_EXCEEDED',
      `Cannot read ${placeOf(this.file, line)}: its record is over ${MAX_RECORD_BYTES / 2 ** 20} MiB, or is never closed. Write one row to a line.`,
    );
  }

  finish(rest: Buffer): Buffer {
    if (this.#size === 0) return rest;
    this.#size = 0;
    return Buffer.concat([...this.#pieces.splice(0), rest]);
  }
}
