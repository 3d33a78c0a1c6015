import { pipeline, type Transform } from 'node:stream';
import { createGunzip, createGzip } from 'node:zlib';
import { QuarrykitError, type GetOptions, type ObjectStore } from '@quarrykit/objectstore';

/** Text, bytes, or a Node or web stream of either. */
export type Content = string | ArrayBuffer | ArrayBufferView | AsyncIterable<Uint8Array | string>;

const chunkSize = 1 << 18;

export function isContent(value: unknown): value is Content {
  return (
    typeof value === 'string' ||
    value instanceof ArrayBuffer ||
    ArrayBuffer.isView(value) ||
    Symbol.asyncIterator in Object(value)
  );
}

function bytesOf(chunk: unknown): Uint8Array {
  if (typeof chunk === 'string') return Buffer.from(chunk);
  if (chunk instanceof ArrayBuffer) return new Uint8Array(chunk);
  if (ArrayBuffer.isView(chunk)) return new Uint8Array(chunk.buffer, chunk.byteOffset, chunk.byteLength);
  throw new QuarrykitError(
    'INVALID_ARGUMENT',
    `A stream must give text or bytes, not a value of type ${typeof chunk}.`,
  );
}

export async function* chunksOf(content: Content): AsyncGenerator<Uint8Array> {
  if (typeof content === 'string' || !(Symbol.asyncIterator in content)) yield bytesOf(content);
  else for await (const chunk of content) yield bytesOf(chunk);
}

async function* through(
  source: AsyncIterable<Uint8Array>,
  transform: () => Transform,
): AsyncGenerator<Uint8Array> {
  // A failure anywhere destroys the transform, and so reaches whoever reads it.
  yield* pipeline(source, transform(), () => undefined) as AsyncIterable<Uint8Array>;
}

export function gzipped(chunks: AsyncIterable<Uint8Array>, level: number): AsyncIterable<Uint8Array> {
  // zlib reads a chunk later, by when the source may have reused its buffer.
  async function* copies(): AsyncGenerator<Uint8Array> {
    for await (const chunk of chunks) yield Buffer.from(chunk);
  }
  return through(copies(), () => createGzip({ level, chunkSize }));
}

/** An object's bytes as they were before any `contentEncoding`. */
export function decoded(
  store: ObjectStore,
  { key, contentEncoding }: { readonly key: string; readonly contentEncoding?: string },
  options?: GetOptions,
): AsyncIterable<Uint8Array> {
  const chunks = store.get(key, options);
  return contentEncoding === 'gzip' ? through(chunks, () => createGunzip({ chunkSize })) : chunks;
}
