import { generateTypes, IdsSchema } from '@quarrykit/ids-context';
import { resolveLocation } from '@quarrykit/objectstore';
import type { Invocation } from '../../run-command.js';
import { logColors, printable } from '../../terminal/output.js';
import { locateSchema } from './schemas.js';

interface Options {
  readonly name?: string;
  readonly out?: string;
}

export async function run({ args, options }: Invocation<[string], Options>): Promise<number> {
  const logger = {
    warn: (message: string) =>
      process.stderr.write(`${logColors.yellow('warning:')} ${printable(message)}\n`),
  };
  const code = await generateTypes(await IdsSchema.read(await locateSchema(args[0])), { ...options, logger });
  const out = options.out === undefined ? undefined : resolveLocation(options.out);
  if (out) await out.store.put(out.key, code);
  else process.stdout.write(code);
  return 0;
}
