import { isUtf8 } from 'node:buffer';
import { unzipped, type ByteSource } from '@quarrykit/io-core';
import { hasCode } from '@quarrykit/objectstore';
import { invalidCsv, type Settings } from '../options.js';

const BLOCK_BYTES = 2 ** 20;
/** The most bytes in one row. */
export const MAX_ROW_BYTES = 64 * 2 ** 20;

const MARKS = { efbbbf: 'utf-8', fffe: 'utf-16le', feff: 'utf-16be' };

const SAVE_AGAIN = 'Save it as UTF-8, or name its encoding with the option encoding, such as windows-1252.';

async function* utf8Of(source: ByteSource, given = 'utf-8'): AsyncGenerator<Uint8Array> {
  let decoder: InstanceType<typeof TextDecoder> | undefined;
  try {
    for await (let bytes of unzipped(source, 'INVALID_CSV')) {
      if (!decoder) {
        const start = Buffer.from(bytes.subarray(0, 3)).toString('hex');
        const [mark = '', encoding = given] =
          Object.entries(MARKS).find(([hex]) => start.startsWith(hex)) ?? [];
        decoder = new TextDecoder(encoding, { fatal: true, ignoreBOM: true });
        bytes = bytes.subarray(mark.length / 2);
      }
      yield decoder.encoding === 'utf-8' ? bytes : Buffer.from(decoder.decode(bytes, { stream: true }));
    }
    decoder?.decode();
  } catch (error) {
    if (!hasCode(error, 'ERR_ENCODING_INVALID_ENCODED_DATA')) throw error;
    throw invalidCsv(source.name, undefined, `it is not ${decoder!.encoding} text. ${SAVE_AGAIN}`);
  }
}

/** Refuses bytes that are not text. `line` is where they start. */
export function checkText(bytes: Buffer, file: string, line: number): void {
  if (isUtf8(bytes)) return;
  if (line === 1 && /^(?:504b0304|d0cf11e0|50415231)/.test(bytes.toString('hex', 0, 4)))
    throw invalidCsv(
      file,
      undefined,
      'it is a workbook, a zip archive or Parquet, and not text. Save it as CSV.',
    );
  const lines = bytes.toString('latin1').split(/\r\n?|\n/);
  const bad = lines.findIndex((text) => !isUtf8(Buffer.from(text, 'latin1')));
  throw invalidCsv(file, line + bad, `it is not UTF-8 text. ${SAVE_AGAIN}`);
}

/** A file as UTF-8, in blocks of about a megabyte. Each but the last ends with a line break. */
export async function* blocksOf(source: ByteSource, { encoding, signal }: Settings): AsyncGenerator<Buffer> {
  let held: Uint8Array[] = [];
  let size = 0;
  for await (const bytes of utf8Of(source, encoding)) {
    for (let at = 0; at < bytes.length; at += BLOCK_BYTES) {
      signal?.throwIfAborted();
      const piece = bytes.subarray(at, at + BLOCK_BYTES);
      held.push(piece);
      if ((size += piece.length) < BLOCK_BYTES) continue;
      const end = piece.lastIndexOf(0x0a) + 1 || piece.lastIndexOf(0x0d, -2) + 1;
      if (end > 0) {
        yield Buffer.concat(held, size - piece.length + end);
        held = [piece.subarray(end)];
        size = piece.length - end;
      } else if (size > MAX_ROW_BYTES)
        throw invalidCsv(source.name, undefined, 'it has a line of over 64 MiB.');
    }
  }
  if (size > 0) yield Buffer.concat(held);
}
