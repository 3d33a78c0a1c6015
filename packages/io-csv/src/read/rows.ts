/** A file's data rows, a block at a time: without its title, header, gaps and footer, and all of one width. */
import { setImmediate } from 'node:timers/promises';
import type { ByteSource } from '@quarrykit/io-core';
import { invalidCsv, type Settings } from '../options.js';
import { blocksOf, checkText, MAX_ROW_BYTES } from './blocks.js';
import { BARE, Cells } from './cells.js';
import { type Layout, layoutOf } from './layout.js';

export interface Block {
  readonly file: string;
  readonly layout: Layout;
  readonly cells: Cells;
  /** Those of `cells` that are data. */
  rows: number[];
}

function isGap({ spans, rows }: Cells, row: number, { quotesAll, keepsBareRows, names }: Layout): boolean {
  const [first, end] = [rows[row]!, rows[row + 1]!];
  for (let cell = first; cell < end; cell += 3)
    if (spans[cell]! < spans[cell + 1]! || (spans[cell + 2] !== BARE && !quotesAll)) return false;
  return !keepsBareRows || end - first !== 3 * names.length;
}

async function* parse(source: ByteSource, settings: Settings): AsyncGenerator<Block> {
  const file = source.name;
  let layout: Layout | undefined;
  let [rest, line]: [Buffer, number] = [Buffer.alloc(0), 1];
  let unfinished = 0;
  const take = (isLast: boolean): Block | undefined => {
    checkText(rest, file, line);
    if (!layout) {
      layout = layoutOf(rest, isLast, file, settings);
      if (!layout) return undefined;
      [rest, line] = [rest.subarray(layout.start.offset), layout.start.line];
    }
    const cells = new Cells(rest, layout.syntax, line, isLast);
    const rows = [];
    for (let row = 0; row < cells.rowCount; row++)
      if (!isGap(cells, row, layout) || cells.faults.has(row)) rows.push(row);
    [rest, line] = [rest.subarray(cells.offsets.at(-1)), cells.lineOf(cells.rowCount)];
    unfinished = rest.length;
    return { file, layout, cells, rows };
  };
  for await (const bytes of blocksOf(source, settings)) {
    // A row that is longer than a block is tried again only once there is twice as much of it.
    if (rest.length > 2 * unfinished) yield take(false)!;
    if (unfinished > MAX_ROW_BYTES || rest.length > 2 * MAX_ROW_BYTES)
      throw invalidCsv(file, line, 'this row is over 64 MiB long. Look for a quote that is never closed.');
    rest = rest.length > 0 ? Buffer.concat([rest, bytes]) : bytes;
    await setImmediate();
  }
  const last = take(true);
  if (last) yield last;
}

function checkRows({ file, layout, cells, rows }: Block, { padShortRows, nullValues }: Settings): void {
  const { names, leastWidth, headerText } = layout;
  const mayRepeatHeader = headerText !== undefined && cells.text.includes(headerText);
  for (const row of rows) {
    const width = cells.widthOf(row);
    let problem;
    if (cells.faults.size > 0 && cells.faults.has(row)) {
      const what =
        cells.faults.get(row) === 'MissingQuotes' ? 'is never closed' : 'ends in the middle of a value';
      problem = `a quote ${what}. Double each quote inside a quoted value, or set the option quotes to false.`;
    } else if (mayRepeatHeader && cells.textOf(row) === headerText) {
      problem =
        'it is a second header, the same as the first. Remove it, or set the option headerLine to the line of the first to keep it as data.';
    } else if (width < leastWidth && !padShortRows) {
      problem = `it has ${width} of ${names.length} cells. If the file was not cut off, set the option padShortRows to end such rows in nulls, or footerRows to leave out notes at the end.`;
    } else if (width > names.length && cells.valuesOf(row).slice(names.length).some(Boolean)) {
      problem = `it has ${width} cells, but the header has ${names.length}. Put quotes around values that hold ${JSON.stringify(layout.syntax.delimiter)}, or set the option delimiter, headerLine or columnNames.`;
    }
    if (problem) throw invalidCsv(file, cells.lineOf(row), problem);
  }
  if (!nullValues && !layout.quotesAll) return;
  const nulls = new Set(nullValues?.map((value) => Buffer.from(value).toString('latin1')));
  if (layout.quotesAll) nulls.add('');
  const { spans, text } = cells;
  for (let cell = 0; cell < cells.rows.at(-1)!; cell += 3)
    if (nulls.has(text.slice(spans[cell], spans[cell + 1]))) spans.fill(BARE, cell, cell + 3);
}

/** Gives at least one block, with or without rows, unless the file is empty. */
export async function* dataOf(source: ByteSource, settings: Settings): AsyncGenerator<Block> {
  let { skipRows = 0, footerRows = 0 } = settings;
  const held: Block[] = [];
  const rowsAfterFirst = (): number => held.slice(1).reduce((sum, { rows }) => sum + rows.length, 0);
  const release = (): Block => {
    checkRows(held[0]!, settings);
    return held.shift()!;
  };
  for await (const block of parse(source, settings)) {
    skipRows -= block.rows.splice(0, skipRows).length;
    held.push(block);
    while (held.length > 0 && rowsAfterFirst() >= footerRows) yield release();
  }
  for (const block of held.toReversed())
    footerRows -= block.rows.splice(Math.max(0, block.rows.length - footerRows)).length;
  while (held.length > 0) yield release();
}

/** Where each row's cell of one column is in `spans`, or -1 where it is null. */
export function columnOf({ cells, rows }: Block, column: number): Int32Array {
  const { spans, rows: starts } = cells;
  const places = new Int32Array(rows.length);
  for (let i = 0; i < places.length; i++) {
    const row = rows[i]!;
    const cell = starts[row]! + 3 * column;
    const isNull = cell >= starts[row + 1]! || (spans[cell] === spans[cell + 1] && spans[cell + 2] === BARE);
    places[i] = isNull ? -1 : cell;
  }
  return places;
}
