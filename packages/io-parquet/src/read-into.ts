import type { ByteSource } from '@quarrykit/io-core';

/** Fills `room` with the bytes from `start` on. */
export async function readInto(source: ByteSource, start: number, room: Uint8Array): Promise<void> {
  const bytes = await source.read({ start, end: start + room.length }, room);
  if (bytes.length !== room.length) throw new Error('it was cut short');
  if (bytes !== room) room.set(bytes);
}
