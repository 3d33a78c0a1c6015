import { type Data, Type } from 'apache-arrow';

/** Which values of a column are present, in the shape that `Data` takes. */
export interface Validity {
  readonly nullCount: number;
  readonly nullBitmap: Uint8Array | undefined;
}

export function newBitmap(length: number): Uint8Array {
  return new Uint8Array(Math.ceil(length / 64) * 8);
}

export function getBit(bitmap: Uint8Array, index: number): number {
  return (bitmap[index >> 3]! >> (index & 7)) & 1;
}

export function setBit(bitmap: Uint8Array, index: number): void {
  bitmap[index >> 3]! |= 1 << (index & 7);
}

/** Unlike the other buffers of a slice, its bitmaps start at `data.offset`. */
export function nullBitmapOf(data: Data): Uint8Array | undefined {
  return data.nullCount > 0 ? data.nullBitmap : undefined;
}

export function isAllNull(data: Data): boolean {
  return data.typeId === Type.Null || data.nullCount === data.length;
}

export function validityOf(values: readonly unknown[]): Validity {
  let leading = 0;
  while (leading < values.length && values[leading] != null) leading++;
  if (leading === values.length) return { nullCount: 0, nullBitmap: undefined };
  const nullBitmap = newBitmap(values.length).fill(0xff, 0, leading >> 3);
  let nullCount = 0;
  for (let i = leading & ~7; i < values.length; i++) {
    if (values[i] == null) nullCount++;
    else setBit(nullBitmap, i);
  }
  return { nullCount, nullBitmap };
}
