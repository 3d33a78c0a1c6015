/** What each thread of the worker pool runs. */
import { Tinypool } from 'tinypool';
import { release } from './release.js';

interface Call {
  readonly module: string;
  readonly name: string;
  readonly input: unknown;
}

function buffersIn(value: unknown): ArrayBuffer[] {
  if (!ArrayBuffer.isView(value)) {
    return typeof value === 'object' && value !== null ? Object.values(value).flatMap(buffersIn) : [];
  }
  // A small Buffer is a view of Node's shared slab, which cannot be moved.
  return value.buffer.byteLength > Buffer.poolSize ? [value.buffer as ArrayBuffer] : [];
}

export default async function run({ module, name, input }: Call): Promise<unknown> {
  const functions = (await import(module)) as Record<string, (input: unknown) => unknown>;
  const result = await functions[name]!(input);
  const moved = new Set(buffersIn(result));
  release([...new Set(buffersIn(input))].filter((buffer) => !moved.has(buffer)));
  return Tinypool.move({
    [Tinypool.transferableSymbol]: [...moved],
    [Tinypool.valueSymbol]: result,
  } as never);
}
