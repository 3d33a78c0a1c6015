/** Divides a file into runs, each a header and its blocks. */
import {
  gridBlock,
  isAxis,
  isGridHeading,
  isGridRow,
  isTableHeading,
  isTableRow,
  PLATES,
  secondsOf,
  tableBlocks,
  wellName,
  type Block,
} from './blocks.js';
import { refusal, type Line, type Sheet } from './lines.js';
import type { Settings } from './settings.js';

export interface RawRun {
  readonly fields: { name: string; value: string }[];
  readonly notes: string[];
  readonly blocks: Block[];
  mode?: string;
}

const FIELD = /^([a-z][\w .[\]]*):(?!\\)\s*(.*)$/is;
const STARTS_RUN = /^(user|test name|test run no\.?|test id|id1|plate)$/i;
const MODE = /^(absorbance|fluorescence|luminescence|time.resolved|alpha ?(screen|lisa)|nephelometry)/i;
const TITLE = /^raw data|^layout$| based on /i;
const CYCLE = /^(?:cycle|interval):? \d+\b\s*(?:\(([^)-]*))?/i;
/** Text that holds measurements, which must never be set aside as a note. */
const isNumeric = (cell: string): boolean => /^[+-]?[\d.,]*\d$/.test(cell);

/** A file that was cut short looks like the export of part of a plate. */
function checkWhole(
  sheet: Sheet,
  lines: readonly Line[],
  grid: Block | undefined,
  heading: Line,
  settings: Settings,
): void {
  const last = lines.at(-1)!;
  if (last !== sheet.lines.at(-1) || settings.partialPlates) return;
  const cut = (sign: string): Error =>
    refusal(
      last,
      `the file ends ${sign}, as if it was cut short. If it is whole, add --set partialPlates=true.`,
    );
  const widths = (lines.length > 1 ? lines.slice(0, -1) : [heading]).map(({ width }) => width);
  if (!sheet.isTerminated && last.width < Math.min(...widths)) throw cut('within a line');
  const [rows = 0] = PLATES.find(([, columns]) => columns === grid?.columns.length) ?? [];
  if (grid && grid.rows.at(-1) === grid.rows.length && grid.rows.length < rows)
    throw cut(
      `after well ${wellName(grid.cells.at(-1)!)}, with ${grid.rows.length} of the plate's ${rows} rows`,
    );
}

function addFields(run: RawRun, cells: readonly string[], delimiter: string): void {
  for (const cell of cells) {
    const [, name, value = ''] = FIELD.exec(cell) ?? [];
    // The software does not quote a value that has the separator in it.
    if (name) run.fields.push({ name: name.trim(), value });
    else run.fields.at(-1)!.value += delimiter + cell;
  }
}

export function readRuns(sheet: Sheet, settings: Settings): RawRun[] {
  const { lines, delimiter } = sheet;
  if (!lines.some(({ cells }) => cells.some((cell) => /^test ?name:/i.test(cell))))
    throw refusal(undefined, 'This is not an export of MARS with its header: there is no "Test name:".');
  let run: RawRun = { fields: [], notes: [], blocks: [] };
  const runs = [run];
  let seconds: number | undefined;
  /** The free text since the last block, among which is the next one's title. */
  let above: string[] = [];
  let at = 0;
  const takeWhile = (belongs: (line: Line) => boolean): Line[] => {
    const start = at;
    while (lines[at] && belongs(lines[at]!)) at++;
    return lines.slice(start, at);
  };
  const takeTitle = (): string | undefined => {
    const title = above.findLast((text) => TITLE.test(text)) ?? above.at(-1);
    if (title !== undefined) run.notes.splice(run.notes.lastIndexOf(title), 1);
    above = [];
    return title;
  };

  while (at < lines.length) {
    const line = lines[at++]!;
    const cells = line.cells.filter(Boolean);
    const text = cells.join(delimiter);
    const cycle = CYCLE.exec(text);
    const field = FIELD.exec(cells[0]!)?.[1];
    if (isGridHeading(line)) {
      // A kinetic export may give the title once, above all its cycles.
      const name = takeTitle() ?? (seconds === undefined ? undefined : run.blocks.at(-1)?.title);
      if (!name) throw refusal(line, 'the plate has no title above it, such as "Raw Data (450)".');
      const rows = takeWhile(isGridRow);
      const block = gridBlock(name, line, rows);
      checkWhole(sheet, rows, block, line, settings);
      run.blocks.push({ ...block, seconds });
    } else if (isTableHeading(line)) {
      const [axis, second] = takeWhile(isAxis);
      if (second)
        throw refusal(second, 'the columns have both a time and a wavelength, which is not supported.');
      const rows = takeWhile(isTableRow);
      const shared = line.cells.some((cell) => /^\d[\d -]*$/.test(cell)) ? takeTitle() : undefined;
      run.blocks.push(...tableBlocks(line, axis, rows, shared).map((block) => ({ seconds, ...block })));
      checkWhole(sheet, rows, undefined, line, settings);
      above = [];
    } else if (cycle) {
      seconds = secondsOf(cycle[1]?.trim() ?? text, line);
    } else if (field) {
      if (run.blocks.length > 0 && STARTS_RUN.test(field)) {
        // Where only a plate's own fields are given again, the rest of the header still holds.
        const isSameTest = /^(id1|plate)$/i.test(field);
        const fields = isSameTest ? run.fields.filter(({ name }) => !/^(id\d|plate)$/i.test(name)) : [];
        runs.push((run = { fields, notes: [], blocks: [], mode: isSameTest ? run.mode : undefined }));
        [seconds, above] = [undefined, []];
      }
      addFields(run, cells, delimiter);
    } else if (line.cells[0] === '' && isNumeric(cells[0]!)) {
      throw refusal(line, "the line has neither a row's letter nor only column numbers.");
    } else if (run.fields.length > 0 && cells.slice(1).some(isNumeric) && !/\([^)]*$/.test(cells[0]!)) {
      throw refusal(
        line,
        `"${text.slice(0, 40)}" has numbers, but is not a row of a plate or of a table of wells.`,
      );
    } else if (run.blocks.length === 0 && run.fields.length > 0 && MODE.test(text) && !run.mode) {
      run.mode = cells[0];
      above = [];
      run.notes.push(...cells.slice(1));
    } else {
      const note = text.replace(/^\d+\.\s+|#$/g, '').replace(/\s+/g, ' ');
      above.push(note);
      run.notes.push(note);
    }
  }
  if (run.blocks.length === 0 || above.some((text) => /^(raw data|blank corrected)/i.test(text)))
    throw refusal(lines.at(-1), 'the file ends before the plate that its last lines announce.');
  return runs;
}
