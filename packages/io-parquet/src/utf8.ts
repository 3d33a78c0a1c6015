import { isUtf8 } from 'node:buffer';

/**
 * Each value is UTF-8 if all of them together are, and none starts within a character. An offset takes `stride`
 * words, of which only the first is read.
 */
export function isEachUtf8(bytes: Uint8Array, offsets: Int32Array, stride = 1): boolean {
  const end = offsets.at(-stride)!;
  let isValid = isUtf8(bytes.subarray(offsets[0], end));
  for (let i = 0; i < offsets.length && offsets[i]! < end; i += stride)
    isValid &&= (bytes[offsets[i]!]! & 0xc0) !== 0x80;
  return isValid;
}
