/** What each thread of the worker pool runs. */
import { Tinypool } from 'tinypool';
import { movableBuffersOf, release } from './release.js';

interface Call {
  readonly module: string;
  readonly name: string;
  readonly input: unknown;
}

function viewsIn(value: unknown): ArrayBufferView[] {
  if (ArrayBuffer.isView(value)) return [value];
  return typeof value === 'object' && value !== null ? Object.values(value).flatMap(viewsIn) : [];
}

export default async function run({ module, name, input }: Call): Promise<unknown> {
  const functions = (await import(module)) as Record<string, (input: unknown) => unknown>;
  const result = await functions[name]!(input);
  const moved = movableBuffersOf(viewsIn(result));
  release(...viewsIn(input).filter(({ buffer }) => !moved.includes(buffer as ArrayBuffer)));
  return Tinypool.move({
    [Tinypool.transferableSymbol]: moved,
    [Tinypool.valueSymbol]: result,
  } as never);
}
