/** What each thread of the worker pool runs. */
import { Tinypool } from 'tinypool';

interface Call {
  readonly module: string;
  readonly name: string;
  readonly input: unknown;
}

function buffersIn(value: unknown): ArrayBufferLike[] {
  if (!ArrayBuffer.isView(value)) {
    return typeof value === 'object' && value !== null ? Object.values(value).flatMap(buffersIn) : [];
  }
  // A small Buffer is a view of Node's shared slab, which cannot be moved.
  return value.buffer.byteLength > Buffer.poolSize ? [value.buffer] : [];
}

export default async function run({ module, name, input }: Call): Promise<unknown> {
  const functions = (await import(module)) as Record<string, (input: unknown) => unknown>;
  const result = await functions[name]!(input);
  return Tinypool.move({
    [Tinypool.transferableSymbol]: [...new Set(buffersIn(result))],
    [Tinypool.valueSymbol]: result,
  } as never);
}
