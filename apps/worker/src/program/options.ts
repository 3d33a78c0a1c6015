import { InvalidArgumentError, type Command } from 'commander';

export const storeOption = ['--store <store>', 'a folder or s3://bucket/prefix', './quarrykit-data'] as const;

export const jsonOption = ['--json', 'print the result as one JSON object'] as const;

export const runFolder = "a run's folder, as a path or s3:// URI";

export const repeated = (value: string, earlier: string[] = []): string[] => [...earlier, value];

export function wholeNumber(text: string): number {
  if (!/^\d+$/.test(text)) throw new InvalidArgumentError('It must be a whole number.');
  return Number(text);
}

export function pairs(text: string, earlier: Record<string, string> = {}): Record<string, string> {
  const [, name, value] = /^([^=]+)=(.*)$/s.exec(text) ?? [];
  if (!name) throw new InvalidArgumentError('It must be a name, then =, then a value.');
  return { ...earlier, [name]: value! };
}

/** Adds the options that say where Temporal is. Only `extract` can do without one. */
export function onTemporal(command: Command, defaultAddress?: string): Command {
  return command
    .option(
      '--temporal <host:port>',
      'the Temporal server; TLS and API key come from TEMPORAL_*',
      defaultAddress,
    )
    .option('--namespace <name>', "Temporal's namespace (default: TEMPORAL_NAMESPACE, or default)")
    .option('--task-queue <name>', 'the queue that workers take runs from', 'quarrykit');
}
