/** The two ways in which the reader's software lays data out, both as blocks of one text for each well. */
import { refusal, type Line } from './lines.js';

export interface Cell {
  /** From 1, as is `column`. */
  readonly row: number;
  readonly column: number;
  readonly text: string;
  readonly line: Line;
}

export interface Block {
  readonly title: string;
  readonly seconds?: number;
  readonly wavelength?: number;
  readonly rows: readonly number[];
  readonly columns: readonly number[];
  readonly cells: readonly Cell[];
}

/** The rows and columns of plates from 6 wells to 3456. */
export const PLATES = [
  [2, 3],
  [3, 4],
  [4, 6],
  [6, 8],
  [8, 12],
  [16, 24],
  [32, 48],
  [48, 72],
] as const;

const ROW_NAME = /^[a-z]{1,2}$/i;
const WELL = /^([a-z]{1,2}) ?(\d{1,2})$/i;
const inOrder = (numbers: readonly number[]): number[] => numbers.toSorted((a, b) => a - b);
const upTo = (count: number): number[] => Array.from({ length: count }, (_, index) => index + 1);

export function wellName({ row, column }: Pick<Cell, 'row' | 'column'>): string {
  return `${row > 26 ? 'A' : ''}${String.fromCharCode(65 + ((row - 1) % 26))}${column}`;
}

/** After Z come AA, AB and so on or, where other rows are in upper case or the plate is wide, a, b and so on. */
function rowNumbers(names: readonly string[], lastColumn: number): number[] {
  const continuesInLowerCase = lastColumn > 24 || names.some((name) => /^[A-Z]/.test(name));
  return names.map((name) => {
    const [first = 0, second] = [...Buffer.from(name.toUpperCase())].map((code) => code - 64);
    return second ? 26 * first + second : first + (continuesInLowerCase && /[a-z]/.test(name) ? 26 : 0);
  });
}

function plateOf(cells: readonly Omit<Cell, 'text'>[], least = 0): (typeof PLATES)[number] {
  const seen = new Set<string>();
  let index = least;
  for (const cell of cells) {
    while (PLATES[index] && (cell.row > PLATES[index]![0] || cell.column > PLATES[index]![1])) index++;
    if (!PLATES[index] || cell.column < 1) throw refusal(cell.line, 'this is not a well of any plate.');
    if (seen.size === seen.add(wellName(cell)).size)
      throw refusal(cell.line, `well ${wellName(cell)} is listed twice.`);
  }
  return PLATES[index]!;
}

/** Such as `1 h 15 min` or `38 s`. A bare number is in `unit`. */
export function secondsOf(text: string, line: Line, unit = ''): number {
  const spelled = text.replaceAll(',', '.') + (/\d$/.test(text) ? unit : '');
  const match = /^(?:(\d+(?:\.\d+)?)\s*h)?\s*(?:(\d+(?:\.\d+)?)\s*min)?\s*(?:(\d+(?:\.\d+)?)\s*s)?$/i.exec(
    spelled,
  );
  if (!match || !text) throw refusal(line, `"${text}" is not a time with its unit, such as "1 h 15 min".`);
  return 3600 * Number(match[1] ?? 0) + 60 * Number(match[2] ?? 0) + Number(match[3] ?? 0);
}

function checkWidth(line: Line, heading: Line): void {
  if (line.cells.length <= heading.cells.length && line.width <= heading.width + 1) return;
  throw refusal(
    line,
    `there are more cells than line ${heading.number} has columns. If the decimal mark is the separator too, export with semicolons.`,
  );
}

export const isGridHeading = ({ cells: [corner, ...rest] }: Line): boolean =>
  corner === '' && rest.length > 1 && rest.every((cell) => /^\d{1,2}([.,]0+)?$/.test(cell));
export const isGridRow = ({ cells }: Line): boolean => ROW_NAME.test(cells[0]!);

/** The plate view: a line of column numbers, then a line for each row. */
export function gridBlock(title: string, heading: Line, lines: readonly Line[]): Block {
  if (lines.length === 0) throw refusal(heading, 'no row of the plate follows the column numbers.');
  const columns = heading.cells.slice(1).map((cell) => parseInt(cell));
  const rows = rowNumbers(
    lines.map(({ cells }) => cells[0]!),
    Math.max(...columns),
  );
  const cells = lines.flatMap((line, at) => {
    checkWidth(line, heading);
    return columns.map((column, index) => ({
      row: rows[at]!,
      column,
      text: line.cells[index + 1] ?? '',
      line,
    }));
  });
  plateOf(cells);
  return { title, rows: inOrder(rows), columns: inOrder(columns), cells };
}

export const isTableHeading = ({ cells }: Line): boolean =>
  /^well( row)?$/i.test(cells[0]!) && cells.length > 1;
export const isTableRow = ({ cells }: Line): boolean =>
  (WELL.test(cells[0]!) && !/^id/i.test(cells[0]!)) ||
  (ROW_NAME.test(cells[0]!) && /^\d+$/.test(cells[1] ?? ''));
export const isAxis = ({ cells }: Line): boolean =>
  cells[0] === '' && /^(time|wavelength)\b/i.test(cells.find(Boolean)!);

/** The table view: a line for each well, and a column for each read. `axis` gives each column a time or a wavelength. */
export function tableBlocks(
  heading: Line,
  axis: Line | undefined,
  lines: readonly Line[],
  sharedTitle?: string,
): Block[] {
  if (lines.length === 0) throw refusal(heading, 'no well follows the heading.');
  const isSplit = /row$/i.test(heading.cells[0]!);
  const names = lines.map((line) => {
    checkWidth(line, heading);
    const [, row, column] = WELL.exec(line.cells.slice(0, isSplit ? 2 : 1).join(' ')) ?? [];
    if (!row) throw refusal(line, 'the line does not start with a well.');
    return { row, column: Number(column), line };
  });
  const rowOf = rowNumbers(
    names.map(({ row }) => row),
    Math.max(...names.map(({ column }) => column)),
  );
  const wells = names.map((well, index) => ({ ...well, row: rowOf[index]! }));
  // The table does not say which plate it was, so it is the smallest from 96 wells up that has them all.
  const [rows, columns] = plateOf(wells, 4).map(upTo) as [number[], number[]];

  const labelAt = axis?.cells.findIndex(Boolean) ?? Infinity;
  const label = axis?.cells[labelAt] ?? '';
  if (axis) checkWidth(axis, heading);
  const placeOf = (index: number): Pick<Block, 'seconds' | 'wavelength'> => {
    const text = index > labelAt ? axis?.cells[index] : undefined;
    if (!axis || !text) return {};
    if (/^time/i.test(label)) return { seconds: secondsOf(text, axis, /\[(h|min|s)\]/.exec(label)?.[1]) };
    if (!/^\d+([.,]\d+)?$/.test(text)) throw refusal(axis, `"${text}" is not a wavelength.`);
    return { wavelength: Number(text.replace(',', '.')) };
  };
  const blocks = heading.cells.map((name, index) => ({
    title: sharedTitle && /^[\d -]+$/.test(name) ? sharedTitle : name,
    ...placeOf(index),
    ...{ rows, columns, cells: wells.map((well) => ({ ...well, text: well.line.cells[index] ?? '' })) },
  }));
  return blocks.slice(isSplit ? 2 : 1);
}
