import { bufferOf, type ByteSource } from '@quarrykit/io-core';
import { contentOf, startsAsLines } from './split.js';

const MiB = 2 ** 20;
const LINE_FEED = 0x0a;
/** A block is small enough for its rows to die young, but has enough of them to repay its columns. */
const BLOCK_ROWS = 512;
const [MIN_BLOCK_BYTES, MAX_BLOCK_BYTES] = [MiB, 4 * MiB];

export function hasSeveralBlocks({ size }: ByteSource): boolean {
  return size >= 2 * MIN_BLOCK_BYTES;
}

/** The file in blocks of whole lines. It ends with undefined where it finds no such lines. */
export async function* blocksOf(source: ByteSource): AsyncGenerator<Buffer | undefined> {
  let held: Uint8Array[] = [];
  let heldBytes = 0;
  let blockBytes: number | undefined;
  for await (const content of contentOf(source)) {
    const bytes = bufferOf(content);
    if (heldBytes > 2 * MAX_BLOCK_BYTES || (!blockBytes && !startsAsLines(bytes))) {
      yield undefined;
      return;
    }
    blockBytes ??= Math.min(
      Math.max(BLOCK_ROWS * bytes.indexOf(LINE_FEED), MIN_BLOCK_BYTES),
      MAX_BLOCK_BYTES,
    );
    heldBytes += bytes.length;
    const end = heldBytes < blockBytes ? 0 : bytes.lastIndexOf(LINE_FEED) + 1;
    if (end > 0) {
      yield Buffer.concat([...held, bytes.subarray(0, end)]);
      [held, heldBytes] = [[], bytes.length - end];
    }
    held.push(bytes.subarray(end));
  }
  if (heldBytes === 0) return;
  const last = Buffer.concat([...held, Uint8Array.of(LINE_FEED)]);
  yield last.at(-2) === LINE_FEED ? last.subarray(0, -1) : last;
}
