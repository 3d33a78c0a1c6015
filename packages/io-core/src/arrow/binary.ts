import { type Data, DataType } from 'apache-arrow';
import { doesNotFit } from './misfit.js';
import { checkSpanSize, type Spans, spansOf } from './spans.js';

/** Each value is a copy, so changing or keeping one does not touch the batch. */
export function readBinary(data: Data): Uint8Array[] {
  const { length, stride } = data;
  const spans = DataType.isFixedSizeBinary(data.type) ? undefined : spansOf(data);
  const source = spans?.bytes ?? (data.values as Uint8Array);
  const bytes = new Uint8Array(source.buffer, source.byteOffset, source.length);
  return Array.from({ length }, (_, i) =>
    spans ? bytes.slice(spans.offsets[i], spans.offsets[i + 1]) : bytes.slice(i * stride, (i + 1) * stride),
  );
}

export function fillBinary(values: readonly unknown[], type: DataType): Spans {
  const width = DataType.isFixedSizeBinary(type) ? type.byteWidth : undefined;
  const offsets = new Int32Array(values.length + 1);
  for (let i = 0; i < values.length; i++) {
    const value = values[i];
    const size = value instanceof Uint8Array ? value.length : undefined;
    if (value != null && (size === undefined || size !== (width ?? size))) {
      throw doesNotFit(
        i,
        value,
        type,
        width === undefined ? 'a Uint8Array' : `a Uint8Array of ${width} bytes`,
      );
    }
    offsets[i + 1] = checkSpanSize(offsets[i]! + (width ?? size ?? 0));
  }
  const bytes = Buffer.alloc(offsets[values.length]!);
  values.forEach((value, i) => {
    if (value != null) bytes.set(value as Uint8Array, offsets[i]);
  });
  return { offsets, bytes };
}

/** The bytes that text spells in base64, in either alphabet. Other text is given back, for its column to refuse. */
export function fromBase64(text: string): Uint8Array | string {
  const bytes = Buffer.from(text, 'base64');
  // Node skips what is not base64, so the result counts only if it spells the same text.
  return bytes.toString('base64') === text || bytes.toString('base64url') === text ? bytes : text;
}
