import type { ByteSource } from '@quarrykit/io-core';
import { invalidCsv, type Settings } from '../options.js';
import { plainNumber } from './numbers.js';
import { type Block, dataOf } from './rows.js';

const LABEL =
  /^(?:(?:grand |sub)?total\w*|sum|summe|summa|somme|suma|gesamt\w*|totaal|итого|合計|合计)(?![\p{L}\d])/iu;

/** Refuses a file whose last row is labelled as a total and adds up a column, since it would be counted twice. */
export async function refuseTotalRow(source: ByteSource, last: Block, settings: Settings): Promise<void> {
  const row = last.rows.at(-1)!;
  const values = last.cells.valuesOf(row);
  const label = values.find(Boolean) ?? '';
  if (!LABEL.test(label)) return;
  const totals = (['.', ','] as const)
    .flatMap((mark) =>
      values.map((value, column) => ({ mark, column, total: Number(plainNumber(value, mark)), sum: 0 })),
    )
    .filter(({ total }) => Number.isFinite(total) && total !== 0);
  for await (const { cells, rows } of dataOf(source, settings)) {
    for (const each of rows) {
      const cellsOfRow = cells.valuesOf(each);
      for (const it of totals) it.sum += Number(plainNumber(cellsOfRow[it.column] ?? '', it.mark)) || 0;
    }
  }
  // The sum includes the total itself, which may be rounded.
  if (!totals.some(({ sum, total }) => Math.abs(sum - 2 * total) <= Math.abs(total) / 200)) return;
  throw invalidCsv(
    source.name,
    last.cells.lineOf(row),
    `the row ${JSON.stringify(label)} holds the totals of those above it. Set the option footerRows to 1 to leave it out, or to 0 to keep it as data.`,
  );
}
