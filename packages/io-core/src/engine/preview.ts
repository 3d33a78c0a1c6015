import { countOf } from '@quarrykit/objectstore';
import { type DataType, type RecordBatch, type Schema, Type, type TypeMap } from 'apache-arrow';
import { castBatch, readColumn, sliceBatch, timestampText } from '../arrow/index.js';
import type { Scan } from '../dataframe-type.js';
import { checkCount } from '../job.js';
import { valueType } from '../schemas.js';
import { batchesOf } from './scans.js';

export interface PreviewOptions {
  /** The most rows to show. Default: 10. */
  readonly rows?: number;
  /** The most columns to show. Default: 100. */
  readonly columns?: number;
  /** The most characters to show of one value. Default: 60. */
  readonly cellWidth?: number;
  /** How many rows there are in all, where that is known. */
  readonly rowCount?: number | undefined;
}

export interface Preview {
  /** A table for a terminal. Control characters are spelled out, so no value can steer it. */
  readonly text: string;
  /** A `<table>`, with every name and value escaped. */
  readonly html: string;
}

interface Shown {
  /** The name, then the values. */
  readonly cells: readonly string[];
  readonly isNumeric: boolean;
}

function valueText(value: unknown, isNested = false): string {
  if (typeof value === 'string') return isNested ? JSON.stringify(value) : value;
  if (typeof value !== 'object' || value === null) return String(value);
  if (value instanceof Date) return timestampText(value);
  if (value instanceof Uint8Array) return `0x${Buffer.from(value).toString('hex')}`;
  if (Array.isArray(value)) return `[${value.map((item) => valueText(item, true)).join(', ')}]`;
  const entries = value instanceof Map ? [...(value as Map<unknown, unknown>)] : Object.entries(value);
  return `{${entries.map(([key, item]) => `${valueText(key)}: ${valueText(item, true)}`).join(', ')}}`;
}

function cellText(value: unknown, width: number): string {
  const whole = value === null ? 'NULL' : valueText(value);
  const cut = whole.length > width ? `${whole.slice(0, width - 1).replace(/\p{Cs}$/u, '')}…` : whole;
  return cut.replace(/[\p{Cc}\p{Bidi_Control}]/gu, (character) =>
    character === '\n' ? '\\n' : `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

async function asText(columns: readonly Shown[], note: string): Promise<string> {
  const { default: widthOf } = await import('string-width');
  const padded = columns.map(({ cells, isNumeric }) => {
    const widths = cells.map((cell) => widthOf(cell));
    const width = widths.reduce((a, b) => Math.max(a, b));
    const [name, ...values] = cells.map((cell, i) => {
      const gap = ' '.repeat(width - widths[i]!);
      return isNumeric ? gap + cell : cell + gap;
    });
    return [name, '─'.repeat(width), ...values];
  });
  const lines = (padded[0] ?? []).map((_, i) => padded.map((cells) => cells[i]).join('  '));
  return [...lines.map((line) => line.trimEnd()), note].join('\n');
}

function asHtml(columns: readonly Shown[], note: string): string {
  const [head = '', ...body] = (columns[0]?.cells ?? []).map((_, i) => {
    const tag = i === 0 ? 'th' : 'td';
    const row = columns.map(({ cells, isNumeric }) => {
      const text = cells[i]!.replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
      return `<${tag}${isNumeric ? ' style="text-align:right"' : ''}>${text}</${tag}>`;
    });
    return `<tr>${row.join('')}</tr>`;
  });
  return `<table>\n<caption>${note}</caption>\n<thead>${head}</thead>\n<tbody>\n${body.join('\n')}\n</tbody>\n</table>`;
}

function isNumeric(type: DataType): boolean {
  return [Type.Int, Type.Float, Type.Decimal].includes(valueType(type).typeId);
}

/** Shows the first rows of a scan, and reads no further. */
export async function previewOf(scan: Scan, options: PreviewOptions = {}): Promise<Preview> {
  const { rows = 10, columns = 100, cellWidth = 60, rowCount } = options;
  for (const [name, value] of Object.entries({ rows, columns, cellWidth })) checkCount(name, value, 1);
  const batches: RecordBatch[] = [];
  let seen = 0;
  for await (const batch of batchesOf(scan)) {
    batches.push(sliceBatch(batch, 0, rows - seen));
    if ((seen += batch.numRows) > rows) break;
  }
  const schema = batches.at(-1)!.schema as Schema<TypeMap>;
  const parts = batches.filter(({ numRows }) => numRows > 0).map((batch) => castBatch(batch, schema).data);
  const shown = schema.fields.slice(0, columns).map(({ name, type }, c) => ({
    cells: [name, ...parts.flatMap(({ children }) => readColumn(children[c]!))].map((value) =>
      cellText(value, cellWidth),
    ),
    isNumeric: isNumeric(type),
  }));
  let note = countOf(Math.min(seen, rows), 'row');
  if (seen > rows) note = rowCount ? `First ${rows} of ${countOf(rowCount, 'row')}` : `First ${note}`;
  if (schema.fields.length > columns)
    note += `, first ${columns} of ${countOf(schema.fields.length, 'column')}`;
  return { text: await asText(shown, note), html: asHtml(shown, note) };
}
