import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { type DuckDBFrame, sql, tablesIn } from '@quarrykit/dataframe-duckdb';
import { type Format, writeFile } from '@quarrykit/io-core';
import { QuarrykitError } from '@quarrykit/objectstore';
import { outputFormat, type OutputOptions } from '../formats.js';
import type { Invocation } from '../run-command.js';
import { SqlTables, type TableOptions } from '../sql/tables.js';
import { print } from '../terminal/output.js';
import { printWrittenFile } from '../terminal/written-file.js';

interface Options extends TableOptions, OutputOptions {
  readonly out?: string;
  readonly rows: number;
  readonly memoryLimit?: string;
  readonly json?: boolean;
}

async function printAll(result: DuckDBFrame, format: Format, signal: AbortSignal): Promise<void> {
  if (format.describe)
    throw new QuarrykitError('INVALID_OPTION', `${format.name} is not text. Name a file for it with --out.`);
  const batches = result[Symbol.asyncIterator]();
  const first = await batches.next();
  if (first.done) return;
  const all = async function* (): AsyncGenerator<typeof first.value> {
    yield first.value;
    yield* { [Symbol.asyncIterator]: () => batches };
  };
  const bytes = format.encode(all(), { schema: first.value.schema, compression: format.compressions[0] });
  await pipeline(Readable.from(bytes), process.stdout, { signal, end: false });
}

export async function run({
  args: [query],
  options,
  signal,
}: Invocation<[string], Options>): Promise<number> {
  const { out, memoryLimit } = options;
  const to = options.to ?? (options.json && !out ? 'jsonl' : undefined);
  const format = (out ?? to) === undefined ? undefined : outputFormat(out ?? '', { ...options, to });
  await using tables = new SqlTables(options, signal);
  const result = sql(query, await tables.open(await tablesIn(query)), { memoryLimit, signal });

  if (!format) {
    const { text } = await result.preview({ rows: options.rows, columns: 1000, cellWidth: 200 });
    print(text);
  } else if (out === undefined) await printAll(result, format, signal);
  else printWrittenFile(out, format, await writeFile(format, { path: out, signal }, result), options.json);
  return 0;
}
