import { FileReader, type Format, type Row } from '@quarrykit/io-core';
import { jsonl } from '@quarrykit/io-json';
import { countOf, isQuarrykitError } from '@quarrykit/objectstore';
import { DataType, type Field } from 'apache-arrow';
import { inputFormat, type InputOptions } from '../formats.js';
import type { Invocation } from '../run-command.js';
import { colors, formatBytes, print, printable, printableJson, warningLine } from '../terminal/output.js';

interface Options extends InputOptions {
  readonly rows: number;
  readonly json?: boolean;
}

interface Column {
  readonly name: string;
  readonly type: string;
  readonly nullable: boolean;
}

const MAX_FILES_SHOWN = 10;

function columnOf({ name, type, nullable }: Field<DataType>): Column {
  // Arrow's own name for this one, such as `Decimal[9e+2]`, reads as a number.
  if (DataType.isDecimal(type)) return { name, type: `Decimal(${type.precision}, ${type.scale})`, nullable };
  return { name, type: (type as { toString(): string }).toString(), nullable };
}

/** Lines of JSON need not agree on types. The file can still be counted and shown, which is when that helps most. */
async function columnsOf(
  reader: FileReader,
  format: Format,
): Promise<{ columns: Column[]; warnings: string[] }> {
  try {
    return { columns: (await reader.schema()).fields.map(columnOf), warnings: [] };
  } catch (error) {
    if (!format.decodeRows || !isQuarrykitError(error) || error.retryable) throw error;
    return { columns: [], warnings: [`The rows have no common schema. ${error.message}`] };
  }
}

/** As JSON text, in which large integers keep their digits. */
async function firstRows(reader: FileReader, count: number): Promise<string[]> {
  const rows: Row[] = [];
  if (count === 0) return [];
  for await (const batch of reader.readBatches()) {
    for (const row of batch.slice(0, count - rows.length)) rows.push(row);
    if (rows.length === count) break;
  }
  return Buffer.from(jsonl.encodeRows(rows)).toString().split('\n', rows.length);
}

function section(title: string, lines: readonly string[]): string[] {
  return lines.length === 0 ? [] : ['', colors.bold(title), ...lines.map((line) => `  ${line}`)];
}

function aligned(pairs: readonly (readonly [string, string])[]): string[] {
  const width = Math.max(...pairs.map(([first]) => printable(first).length));
  return pairs.map(
    ([first, second]) => `${printable(first).padEnd(width)}  ${colors.dim(printable(second))}`,
  );
}

function fitted(line: string): string {
  const width = process.stdout.isTTY ? process.stdout.columns - 2 : Infinity;
  return width > 0 && line.length > width ? `${line.slice(0, width - 1)}…` : line;
}

export async function run({ args: [path], options, signal }: Invocation<[string], Options>): Promise<number> {
  const format = await inputFormat(path, options, signal);
  await using reader = new FileReader(format, { path, signal, chunkSize: 10_000 });
  const files = await reader.files();
  const rows = await reader.countRows();
  const { columns, warnings } = await columnsOf(reader, format);
  const sample = await firstRows(reader, options.rows);
  const bytes = files.reduce((sum, { size }) => sum + size, 0);

  if (options.json) {
    const listed = files.map(({ name, size }) => ({ name, bytes: size }));
    const summary = JSON.stringify({ format: format.name, rows, bytes, columns, files: listed, warnings });
    print(printableJson(`${summary.slice(0, -1)},"firstRows":[${sample.join(',')}]}`));
    return 0;
  }
  const fileLines = aligned(
    files.slice(0, MAX_FILES_SHOWN).map(({ name, size }) => [name, formatBytes(size)]),
  );
  if (files.length > MAX_FILES_SHOWN)
    fileLines.push(`and ${countOf(files.length - MAX_FILES_SHOWN, 'other')}`);
  const lines = [
    `${printable(path)}: ${format.name}, ${countOf(rows, 'row')} in ${countOf(files.length, 'file')}, ${formatBytes(bytes)}`,
    ...warnings.map(warningLine),
    ...section(
      'Columns',
      aligned(columns.map(({ name, type, nullable }) => [name, nullable ? type : `${type} not null`])),
    ),
    ...section('Files', files.length > 1 ? fileLines : []),
    ...section(
      'First rows',
      sample.map((row) => fitted(printable(row))),
    ),
  ];
  print(lines.join('\n'));
  return 0;
}
