import { nanosecondsOf, type Row } from '@quarrykit/io-core';
import { programPath } from '@quarrykit/test-servers';
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';

export interface Reading {
  readonly types?: Record<string, string>;
  readonly columns?: Record<string, unknown[]>;
  /** Whether its instants outside the years 1677 to 2262 are wrong. */
  readonly wraps?: boolean;
  readonly error?: string;
}

export function readWithPyarrow(paths: readonly string[]): Reading[] {
  const script = fileURLToPath(new URL('../parquet_values.py', import.meta.url));
  const output = execFileSync(programPath('python') ?? 'python3', [script, ...paths], { maxBuffer: 2 ** 29 });
  return output
    .toString()
    .split('\n', paths.length)
    .map((line) => JSON.parse(line) as Reading);
}

const instant = (date: Date): bigint => BigInt(date.getTime()) * 1_000_000n + BigInt(nanosecondsOf(date));

/** Rows give times of day, and instants past the end of `Date`, as text. */
function comparableText(text: string, expected: unknown): string {
  const kind = typeof expected === 'string' && expected !== text ? expected.split(' ')[0] : undefined;
  const parts = /^(?:([+-]\d+)(-\d\d-\d\d)T)?(\d\d:\d\d:\d\d)(?:\.(\d+))?Z?$/.exec(text);
  if (!parts || (kind !== 'time' && kind !== 'instant')) return text;
  const [, year = '1970', day = '-01-01', time = '', fraction = ''] = parts;
  // The calendar repeats every 400 years, which are 146,097 days.
  const cycles = Math.floor(Number(year) / 400) - 4;
  const near = instant(new Date(`${Number(year) - 400 * cycles}${day}T${time}Z`));
  const nanoseconds =
    near + BigInt(cycles) * 146_097n * 86_400_000_000_000n + BigInt(fraction.padEnd(9, '0'));
  return `${kind} ${String(nanoseconds)}`;
}

/** The forms of `comparable` in parquet_values.py. `expected` only tells which text is a time. */
function comparable(value: unknown, expected: unknown): unknown {
  const within = (key: string | number): unknown => (expected as Record<string, unknown> | undefined)?.[key];
  if (typeof value === 'string') return comparableText(value, expected);
  if (typeof value === 'bigint') return `integer ${String(value)}`;
  if (typeof value === 'number') {
    const bits = Buffer.from(Float64Array.of(value).buffer).swap64().toString('hex');
    return `number ${Number.isNaN(value) ? 'NaN' : bits}`;
  }
  if (typeof value !== 'object' || value === null) return value;
  if (value instanceof Date) return `instant ${String(instant(value))}`;
  if (value instanceof Uint8Array) return `bytes ${Buffer.from(value).toString('hex')}`;
  if (value instanceof Map) return comparable([...value], expected);
  if (Array.isArray(value)) return value.map((item, index) => comparable(item, within(index)));
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, comparable(item, within(key))]));
}

function isFar(value: unknown): boolean {
  return (
    typeof value === 'string' && value.startsWith('instant ') && Math.abs(Number(value.slice(8))) >= 2 ** 63
  );
}

export function assertSameValues(rows: readonly Row[], { columns, wraps, error }: Reading): void {
  assert.ok(columns, error);
  for (const [name, expected] of Object.entries(columns)) {
    const actual = comparable(
      rows.map((row) => row[name]),
      expected,
    ) as unknown[];
    const isTrusted = (_: unknown, index: number): boolean => !(wraps && isFar(actual[index]));
    assert.deepEqual(actual.filter(isTrusted), expected.filter(isTrusted));
  }
}
