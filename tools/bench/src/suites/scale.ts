/** Whether memory stays level and time grows in step, from 1M rows to 10M. It needs 4 GB of disk. Runs are long, so there is one of each. */
import assert from 'node:assert/strict';
import { rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { compare, measureProcess, quarrykit, type Measurement } from '../measure.js';
import type { SuiteContext } from '../suite.js';

const script = fileURLToPath(new URL('../io/stream.js', import.meta.url));
const sizes = { '1M rows': 1_000_000, '10M rows': 10_000_000 };
const BLOB_ROWS = 2_200_000;

function stream(step: string, format: string, path: string, rows: number): Promise<Measurement> {
  if (step.startsWith('write')) rmSync(path, { recursive: true, force: true });
  return measureProcess([process.execPath, script, step, format, path, String(rows)]);
}

async function convert(input: string, output: string, rows: number): Promise<Measurement> {
  const measured = await measureProcess([...quarrykit, 'convert', input, output, '--json']);
  assert.equal((JSON.parse(measured.stdout!) as { rows: number }).rows, rows);
  rmSync(output);
  return measured;
}

export async function run({ scratch }: SuiteContext): Promise<void> {
  const folderOf = (rows: number): string => join(scratch, String(rows));
  const atEachSize = (title: string, measure: (rows: number) => Promise<Measurement>): Promise<void> =>
    compare(
      title,
      1,
      Object.fromEntries(Object.entries(sizes).map(([name, rows]) => [name, () => measure(rows)])),
    );

  for (const [format, other] of [
    ['parquet', 'jsonl'],
    ['jsonl', 'parquet'],
  ] as const) {
    for (const step of ['write rows', 'read rows', 'read Arrow']) {
      await atEachSize(`${format}: ${step}`, (rows) => stream(step, format, folderOf(rows), rows));
    }
    await atEachSize(`${format}: convert to ${other}`, (rows) =>
      convert(folderOf(rows), join(scratch, `out.${other}`), rows),
    );
  }
  for (const rows of Object.values(sizes)) rmSync(folderOf(rows), { recursive: true });

  const file = join(scratch, 'large.parquet');
  await compare('One Parquet file over 2 GB', 1, {
    write: () => stream('write blobs', 'parquet', file, BLOB_ROWS),
    'read and check, 10,000 rows a batch': () => stream('check blobs', 'parquet', file, BLOB_ROWS),
  });
  assert(statSync(file).size > 2 ** 31);
}
