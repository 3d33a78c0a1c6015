/** Works out from a file's first rows how it is cut into cells. */
import { declaredTypes } from '@quarrykit/io-core';
import { unescapeFormula } from '../formulas.js';
import { invalidCsv, type Settings } from '../options.js';
import { BARE, Cells, countOf, type Syntax } from './cells.js';
import { columnNamesOf, findHeader, type SampleRow } from './header.js';
import { refuseSpaces } from './spaces.js';

export interface Layout {
  readonly syntax: Syntax;
  readonly names: readonly string[];
  /** The fewest cells that a whole row has. Unnamed columns at the end may be left off. */
  readonly leastWidth: number;
  /** Whether the file quotes every cell, so that `""` is its only way to write null. */
  readonly quotesAll: boolean;
  /** Whether a row of bare delimiters is one of nulls, and not a gap. */
  readonly keepsBareRows: boolean;
  /** The header as it is written, where a later row that is the same would be a mistake. */
  readonly headerText: string | undefined;
  /** Where the data starts in the first block. */
  readonly start: { readonly offset: number; readonly line: number };
}

const SAMPLE_LINES = 300;
/** The first that fits best is taken. A comma comes late, since it also turns up in numbers and sentences. */
const DELIMITERS = ['\t', ';', ',', '|', '; ', ', '];

function afterLines(text: string, count: number, newline: string, start = 0): number {
  let at = start;
  while (count-- > 0 && at < text.length) at = text.indexOf(newline, at) + 1 || text.length;
  return at;
}

function rowsOf(cells: Cells): SampleRow[] {
  const rows: SampleRow[] = [];
  for (let index = 0; index < cells.rowCount; index++) {
    const values = cells.valuesOf(index);
    const extent = values.findLastIndex((value) => value !== '') + 1;
    const followsGap = index > 0 && rows.at(-1)?.index !== index - 1;
    const hasProseComma = cells.syntax.delimiter === ',' && /^[^"]*, /.test(cells.textOf(index));
    if (extent > 0)
      rows.push({ index, values, extent, followsGap, hasProseComma, line: cells.lineOf(index) });
  }
  return rows;
}

/** How well a delimiter makes a table of the sample: 0 for not at all. */
function fitOf(cells: Cells, rows: readonly SampleRow[]): number {
  const widths = rows.map(({ index, values }) => (cells.faults.has(index) ? 0 : values.length));
  const counts = new Map<number, number>();
  for (const width of widths) if (width > 1) counts.set(width, (counts.get(width) ?? 0) + 1);
  const [width = 0, count = 0] = [...counts].sort((a, b) => b[1] - a[1] || b[0] - a[0])[0] ?? [];
  const below = widths.slice(widths.indexOf(width));
  const share = below.filter((it) => it > 1).length / below.length;
  if (count === 0 || (widths[0]! < 2 && (count < 2 || share < 0.75))) return 0;
  // Splitting every row comes first, then splitting those below a title, and then splitting them alike.
  return (widths.every((it) => it > 1) ? 4 : 0) + 2 * share + count / rows.length;
}

/** A lone column of numbers with decimal commas has no delimiter to show that its commas are none. */
function isColumnOfDecimals(sample: string): boolean {
  const [name = '', ...lines] = sample.trim().split(/[\r\n]+/);
  return (
    !/[,;\t|]/.test(name) &&
    lines.some((it) => it.includes(',')) &&
    lines.every((it) => /^-?[\d.]+(,\d+)?$/.test(it))
  );
}

function delimitersFor(sample: string, file: string, settings: Settings): string[] {
  const { delimiter, usualDelimiter } = settings;
  const [firstRow = ''] = sample.replace(/"[^"]*"/g, '').split(/[\r\n]/, 1);
  const [shown] = /[\t;,|]/.exec(firstRow) ?? [];
  // Our writer quotes these wherever they are data, and may have had other settings than this reader.
  if (settings.isOwn) return [shown ?? delimiter ?? usualDelimiter ?? ','];
  if (delimiter) return [delimiter];
  if (usualDelimiter) {
    if (!shown || sample.includes(usualDelimiter)) return [usualDelimiter];
    const problem = `it has no tabs, but has "${shown}". Set the option delimiter to that, or to a tab for a file of one column.`;
    throw invalidCsv(file, 1, problem);
  }
  if (isColumnOfDecimals(sample)) return [';'];
  // The space need only be part of the delimiter where a quote follows it.
  const found = DELIMITERS.filter((it) => sample.includes(it.length > 1 ? `${it}"` : it));
  return [...new Set([...found, ','])];
}

/** Undefined for a file with nothing in it. */
export function layoutOf(
  block: Buffer,
  isLast: boolean,
  file: string,
  settings: Settings,
): Layout | undefined {
  const { headerLine = 1, quotes = true, trim = true } = settings;
  const text = block.toString('latin1');
  if (/^(?:[^\0]\0){2}|^(?:\0[^\0]){2}/.test(text))
    throw invalidCsv(
      file,
      1,
      'it is not UTF-8 text. If it is UTF-16, set the option encoding to utf-16le or utf-16be.',
    );
  const firstBreak = /\r*\n|\r/.exec(text.slice(0, 2 ** 16).replace(/"[^"]*"/g, '')) ?? /\r*\n|\r/.exec(text);
  const newline = firstBreak?.[0] === '\r' ? '\r' : '\n';
  const [sepLine = '', stated] =
    (!settings.isOwn && /^"?sep=([^\w"\r\n])"?\1*(?:\r\n?|\n)/i.exec(text)) || [];
  const start = Math.max(sepLine.length, afterLines(text, headerLine - 1, newline));
  const end = afterLines(text, SAMPLE_LINES, newline, start);
  const firstLine = 1 + countOf(text, newline, start);

  const candidates = delimitersFor(text.slice(start, end), file, {
    ...settings,
    delimiter: settings.delimiter ?? stated,
  }).map((delimiter) => {
    const cells = new Cells(
      block.subarray(start, end),
      { delimiter, newline, quotes, trim },
      firstLine,
      isLast && end === text.length,
    );
    const rows = rowsOf(cells);
    return { cells, rows, fit: fitOf(cells, rows) };
  });
  const best = candidates.reduce((a, b) => (b.fit > a.fit ? b : a));
  const { cells, rows } =
    best.fit > 0 ? best : (candidates.find((it) => it.cells.syntax.delimiter === ',') ?? best);
  // A header whose one name is empty looks like an empty row.
  if (declaredTypes(settings.schema).has('') && cells.rowCount > 0 && rows[0]?.index !== 0)
    rows.unshift({ index: 0, values: [''], extent: 1, followsGap: false, hasProseComma: false, line: 1 });
  if (rows.length === 0) {
    if (isLast && end === text.length && headerLine <= 1) return undefined;
    throw invalidCsv(
      file,
      firstLine,
      'no whole row starts here. Look for a quote that is never closed, or set the option headerLine.',
    );
  }

  const declared = declaredTypes(settings.schema);
  const isStated = settings.isOwn === true || (settings.delimiter ?? stated) !== undefined;
  const isOneColumn = settings.columnNames?.length === 1 || declared.has(rows[0]!.values[0]!);
  if (best.fit === 0 && !isStated && !isOneColumn) refuseSpaces(cells, rows, file, settings);

  const header = findHeader(rows, file, settings);
  if (header && cells.faults.has(header.index))
    throw invalidCsv(
      file,
      header.line,
      'the quotes of the header do not pair up. Correct them, or set the option quotes to false.',
    );
  if (
    settings.hasPlainNumbers &&
    header &&
    !header.values.some((name) => declared.has(unescapeFormula(name)) || declared.has(name))
  )
    throw invalidCsv(
      file,
      1,
      'its header has none of the declared columns. Give the format the delimiter that it was written with.',
    );
  const body = rows.filter(({ index }) => index > (header?.index ?? -1));
  const first = header ? header.index + 1 : 0;
  // A name that needs no quotes, but has them, shows that they mean nothing.
  const quotesAll =
    !settings.isOwn &&
    (header ?? rows[0]!).values.some((name) => /^[^\s",;|](?:[^",;|\t\r\n]*[^\s",;|])?$/.test(name)) &&
    [header ?? rows[0]!, ...body].every(({ index, values }) =>
      values.every((_, c) => cells.spans[cells.rows[index]! + 3 * c + 2] !== BARE),
    );
  const columns = columnNamesOf(header, body, file, settings);
  const mayRepeat =
    header && header.extent > 1 && settings.headerLine === undefined && !columns.keepsBareRows;
  return {
    syntax: cells.syntax,
    ...columns,
    headerText: mayRepeat ? cells.textOf(header.index) : undefined,
    quotesAll,
    start: { offset: start + cells.offsets[first]!, line: cells.lineOf(first) },
  };
}
