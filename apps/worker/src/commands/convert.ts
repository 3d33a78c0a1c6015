import { batchesOf, FileReader, writeFile } from '@quarrykit/io-core';
import { inputFormat, type InputOptions, outputFormat, type OutputOptions } from '../formats.js';
import type { Invocation } from '../run-command.js';
import { printWrittenFile } from '../terminal/written-file.js';

interface Options extends InputOptions, OutputOptions {
  readonly columns?: string[];
  readonly compression?: string;
  readonly json?: boolean;
}

/** Few enough that the rows in hand die young, which keeps the heap small. */
const BATCH_ROWS = 10_000;

export async function run({
  args: [input, output],
  options,
  signal,
}: Invocation<[string, string], Options>): Promise<number> {
  const { columns, compression } = options;
  const to = outputFormat(output, options);
  const from = await inputFormat(input, options, signal);
  // Between formats of independent lines, rows pass as they are, with no need for one type in each column.
  const asRows = from.decodeRows !== undefined && to.encodeRows !== undefined;
  await using reader = new FileReader(from, {
    path: input,
    columns,
    signal,
    chunkSize: asRows ? BATCH_ROWS : undefined,
  });
  const data = asRows ? reader.readBatches() : batchesOf(reader.scan());
  printWrittenFile(
    output,
    to,
    await writeFile(to, { path: output, compression, signal }, data),
    options.json,
  );
  return 0;
}
