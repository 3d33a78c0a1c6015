/** Refuses a file that ends in totals or notes. A spreadsheet pads them to full rows, so they would pass for data. */
import type { ByteSource } from '@quarrykit/io-core';
import { invalidCsv, type Settings } from '../options.js';
import { isWord, shown, typedColumns } from './header.js';
import { type Mark, plainNumber } from './numbers.js';
import { type Block, dataOf } from './rows.js';

interface LastRow {
  readonly values: readonly string[];
  readonly followsGap: boolean;
  readonly line: () => number;
}

/** The most rows in a footer, and how many above it show what data looks like. */
const [FOOTER_ROWS, DATA_ROWS] = [10, 30];

const TOTAL =
  /(?:^|\s)(?:(?:sub)?total(?:s|e|es)?|sum|(?:zwischen)?summe|summa|somme|suma|(?:ins)?gesamt\p{L}*|ergebnis|totaal|итого|合計|合计)(?![\p{L}\d])/iu;
const NOTE = /^(?:[*#©]+ |(?:sources?|notes?|quelle)\s?:|(?:generated|exported|printed) (?:on|by|at) )/i;

const isLabelled = (values: readonly string[]): boolean => TOTAL.test(values.find(Boolean) ?? '');
const filledIn = ({ values }: LastRow): number => values.filter(Boolean).length;
const amountOf = (value = '', mark: Mark): number => Number(plainNumber(value.replace(/\p{Sc}/u, ''), mark));

/** A total may be rounded. */
const isNear = (sum: number, total: number): boolean => Math.abs(sum - total) <= Math.abs(total) / 200;

function lastRowsOf(blocks: readonly Block[]): LastRow[] {
  const count = FOOTER_ROWS + DATA_ROWS;
  const rowsOf = ({ cells, rows }: Block): LastRow[] =>
    rows.slice(-count).map((row, i, last) => ({
      values: cells.valuesOf(row),
      followsGap: i > 0 && last[i - 1] !== row - 1,
      line: () => cells.lineOf(row),
    }));
  return blocks.flatMap(rowsOf).slice(-count);
}

/** Where the notes start: rows of one cell, the first of them a phrase that is unlike the rows above. */
function notesAt(rows: readonly LastRow[]): number {
  return rows.findIndex((row, i) => {
    const [first = ''] = row.values;
    const [above, rest] = [rows.slice(0, i), rows.slice(i)];
    if (i === 0 || rest.length > FOOTER_ROWS || !first.includes(' ') || !isWord(first)) return false;
    if (rest.some((it) => filledIn(it) > 1)) return false;
    const isBelowNumbers = typedColumns(above).includes(0);
    if (above.some((it) => filledIn(it) < 2)) return row.followsGap && isBelowNumbers;
    // Names have spaces too, but seldom as many as a sentence, or a digit.
    return isBelowNumbers || NOTE.test(first) || (row.followsGap && /[\d:]|(?: .*){3}/.test(first));
  });
}

/** Totals have a label, or else lack the one that every row above has. */
function mayBeTotals(rows: readonly LastRow[], i: number): boolean {
  const { values } = rows[i]!;
  if (isLabelled(values)) return true;
  return i === rows.length - 1 && i > 2 && !values[0] && rows.slice(0, i).every((it) => it.values[0]);
}

/** Whether a number in the row is the sum of its column: of all the data, or of the group above a subtotal. */
async function addsUp(row: LastRow, blocks: AsyncIterable<Block>): Promise<boolean> {
  const columns = (['.', ','] as const)
    .flatMap((mark) =>
      row.values.map((value, c) => ({ mark, c, total: amountOf(value, mark), all: 0, group: 0 })),
    )
    .filter(({ total }) => Number.isFinite(total) && total !== 0);
  if (columns.length === 0) return false;
  let count = 0;
  for await (const { cells, rows } of blocks) {
    for (const each of rows) {
      const values = cells.valuesOf(each);
      const isSame = values.every((value, c) => value === row.values[c]);
      if (isSame && count > 1 && columns.some((it) => isNear(it.all, it.total) || isNear(it.group, it.total)))
        return true;
      const isTotal = isLabelled(values);
      if (!isTotal) count++;
      for (const it of columns) {
        const amount = isTotal ? 0 : amountOf(values[it.c], it.mark) || 0;
        it.all += amount;
        it.group = isTotal ? 0 : it.group + amount;
      }
    }
  }
  return false;
}

/** `blocks` are the file's last. */
export async function refuseFooter(
  source: ByteSource,
  blocks: readonly Block[],
  settings: Settings,
): Promise<void> {
  const rows = lastRowsOf(blocks);
  const refuse = (i: number, what: string): never => {
    const fix = `Set the option footerRows to ${rows.length - i} to end the table above it, or to 0 to keep it as data.`;
    throw invalidCsv(source.name, rows[i]!.line(), `the row ${shown(rows[i]!)} ${what}. ${fix}`);
  };
  const notes = notesAt(rows);
  const data = notes < 0 ? rows : rows.slice(0, notes);
  const totals = data.findLastIndex((_, i) => i >= rows.length - FOOTER_ROWS && mayBeTotals(data, i));
  if (totals >= 0 && (await addsUp(rows[totals]!, dataOf(source, settings))))
    refuse(totals, 'holds the totals of those above it');
  if (notes >= 0) refuse(notes, 'looks like a note below the table');
}
