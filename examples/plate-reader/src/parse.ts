import { wellName, type Block } from './blocks.js';
import { timestampOf } from './dates.js';
import type { Datacube, PlateReaderIds, Run } from './ids.js';
import { readSheet } from './lines.js';
import { checkNumbers, isMark, numberOf } from './numbers.js';
import { readRuns, type RawRun } from './runs.js';
import type { Settings } from './settings.js';

type Warn = (message: string) => void;

const isLabels = ({ title }: Block): boolean => /^(layout|content|group|sample ids?|well ids?)$/i.test(title);
/** Whether it has the reader's signal, and not something worked out from it in another unit. */
const isSignal = ({ title }: Block): boolean => /^(raw data|blank corrected)/i.test(title);
const UNITS: Partial<Record<string, string>> = { absorbance: 'OD', fluorescence: 'RFU', luminescence: 'RLU' };

function runOf({ fields, notes, blocks, mode }: RawRun, settings: Settings, warn: Warn): Run {
  const field = (pattern: RegExp): string | null =>
    fields.find(({ name, value }) => value && pattern.test(name))?.value ?? null;
  const labels = blocks
    .filter(isLabels)
    .flatMap(({ title, cells }) =>
      cells
        .filter(({ text }) => text)
        .map((cell) => ({ well: wellName(cell), name: title, value: cell.text })),
    );
  return {
    user: field(/^user$/i),
    test_name: field(/^test ?name$/i),
    test_run: field(/^test (run no\.?|id)$/i),
    plate_id: field(/^id1$/i),
    mode: mode ?? null,
    measured_at: timestampOf(field(/^date$/i) ?? '', field(/^time$/i) ?? '', settings, warn),
    fields,
    notes,
    // A kinetic export repeats the layout in each cycle.
    well_labels: [...new Map(labels.map((label) => [JSON.stringify(label), label])).values()],
  };
}

function cubeOf(block: Block, { mode = '', notes }: RawRun, runIndex: number): Datacube {
  const { title, rows, columns, cells } = block;
  const value = rows.map(() => columns.map((): number | null => null));
  for (const { row, column, text } of cells)
    value[rows.indexOf(row)]![columns.indexOf(column)] = numberOf(text);
  const signal = /^[a-z]+/i.exec(mode)?.[0].toLowerCase();
  // The software can show absorbance as mOD or as transmission, and then says so beside the mode.
  const isRescaled = /\bmOD\b|milli|transmission|%/i.test([mode, ...notes].join());
  const [, stated] = /^[^(]*\((\d{3,4})(?: \d+)?\)$/.exec(title) ?? [];
  const name = isSignal(block) && signal ? signal : title;
  return {
    name: title,
    run_index: runIndex,
    time_s: block.seconds ?? null,
    wavelength_nm: block.wavelength ?? (stated ? Number(stated) : null),
    measures: [{ name, unit: isSignal(block) && !isRescaled ? (UNITS[name] ?? null) : null, value }],
    dimensions: [
      { name: 'row', unit: null, scale: [...rows] },
      { name: 'column', unit: null, scale: [...columns] },
    ],
    marks: cells
      .filter(({ text }) => isMark(text))
      .map((cell) => ({ well: wellName(cell), text: cell.text })),
  };
}

/** A cube of rows × columns for each plate, wavelength and cycle in the file. */
export function parseExport(bytes: Uint8Array, settings: Settings, warn: Warn): PlateReaderIds {
  const sheet = readSheet(bytes, settings.encoding);
  const runs = readRuns(sheet, settings);
  const datacubes = runs.flatMap((run, index) => {
    const blocks = run.blocks.filter((block) => !isLabels(block));
    const cubes = blocks.map((block) => cubeOf(block, run, index));
    const isAbsorbance = cubes.some(({ measures }) => measures[0].unit === 'OD');
    checkNumbers(
      blocks.flatMap(({ cells }) => cells),
      isAbsorbance,
      sheet.delimiter,
      settings,
    );
    return cubes;
  });
  return {
    '@idsNamespace': 'common',
    '@idsType': 'plate-reader',
    '@idsVersion': 'v1.0.0',
    runs: runs.map((run) => runOf(run, settings, warn)),
    datacubes,
  };
}
