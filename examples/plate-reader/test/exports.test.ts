import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { testContext } from '@quarrykit/ids-context/testing';
import { expect, test } from 'vitest';
import { main } from '../src/main.js';

const taskFolder = fileURLToPath(new URL('..', import.meta.url));
const sample = readFileSync(`${taskFolder}/samples/protein-96.csv`, 'utf8');
const header = sample.slice(0, sample.indexOf('Raw Data'));
const counts = header.replace('Absorbance', 'Luminescence');
const european = (text) => text.replaceAll(',', ';').replace(/(\d)\.(\d)/g, '$1,$2');
const grid = (title, first) => `${title}\n\n,1,2,3\nA,${first},0.2,0.3\nB,0.4,,0.6\n\n`;

async function parse(content, pipelineConfig = {}) {
  const { input, context } = await testContext({ content, taskFolder, pipelineConfig });
  return JSON.parse((await context.readFile(await main(input, context))).body);
}
const firstWells = ({ datacubes }) =>
  datacubes.map((cube) => [cube.run_index, cube.wavelength_nm, cube.time_s, cube.measures[0].value[0][0]]);

test('the sample becomes an 8 × 12 cube, with null for empty wells and overflows', async () => {
  const { runs, datacubes } = await parse(sample);
  expect(runs).toMatchObject([
    { plate_id: 'P-0042', mode: 'Absorbance', measured_at: '2025-05-21T09:41:07.000' },
  ]);
  expect(datacubes).toMatchObject([
    { name: 'Raw Data (595)', wavelength_nm: 595, marks: [{ well: 'A12', text: 'overflow' }] },
  ]);
  const [{ unit, value }] = datacubes[0].measures;
  expect([unit, value.length, value[0].slice(9), value[6]]).toEqual([
    'OD',
    8,
    [2.3, 2.55, null],
    Array(12).fill(null),
  ]);
});

test.for(
  Object.entries({
    'CRLF and a byte order mark': `\uFEFF${sample.replaceAll('\n', '\r\n')}`,
    CR: sample.replaceAll('\n', '\r'),
    'UTF-16 and tabs': Buffer.from(`\uFEFF${sample.replaceAll(',', '\t')}`, 'utf16le'),
    'semicolons and decimal commas': european(sample),
    'quoted decimal commas': sample.replace(/(\d)\.(\d+)/g, '"$1,$2"'),
    'no separators at the ends of lines': sample.replace(/,+$/gm, ''),
    'a separator after the last column and field': sample.replace(/^(,1,.*|ID1.*)$/gm, '$1,'),
    'empty lines': sample.replaceAll('\n', '\n\n'),
    'a title': `Assay 7\n${sample}`,
    'a note below the title': sample.replace('(595)\n', '(595)\nChecked twice\n'),
    'no last line end': sample.trim(),
  }),
)('%s: the same cubes', async ([, content]) =>
  expect((await parse(content)).datacubes).toEqual((await parse(sample)).datacubes),
);

test.for([
  [
    'wavelengths',
    header + grid('1. Raw Data (450 1)', 0.1) + grid('2. Raw Data (620 2)', 0.7),
    [
      [0, 450, null, 0.1],
      [0, 620, null, 0.7],
    ],
  ],
  [
    'plates',
    header + grid('Raw Data (450)', 0.1) + header + grid('Raw Data (450)', 0.7),
    [
      [0, 450, null, 0.1],
      [1, 450, null, 0.7],
    ],
  ],
  [
    'cycles',
    `${header}Cycle 1 (0 min)\n${grid(',Raw Data (600)', 0.1)}Cycle 2 (1 h 2 min 3 s)\n${grid(',Raw Data (600)', 0.7)}`,
    [
      [0, 600, 0, 0.1],
      [0, 600, 3723, 0.7],
    ],
  ],
  [
    'a kinetic table',
    `${header}Well Row,Well Col,Content,Raw Data (600),Raw Data (600)\n,,Time,0 h ,0 h 15 min\nA,1,Sample X1,0.1,0.7\n`,
    [
      [0, 600, 0, 0.1],
      [0, 600, 900, 0.7],
    ],
  ],
  [
    'a spectrum',
    `${header}Well,Content,Raw Data,Raw Data\n,Wavelength [nm],260,261\nB02,Blank B,1.5,1.6\nA01,Sample X1,0.1,overflow\n`,
    [
      [0, 260, null, 0.1],
      [0, 261, null, null],
    ],
  ],
])('%s: a cube for each read', async ([, content, expected]) =>
  expect(firstWells(await parse(content))).toEqual(expected),
);

test('rows past Z, and labels of wells, are kept', async () => {
  const { runs, datacubes } = await parse(
    `${counts}Raw Data (No filter)\n,47,48\nZ,1,2\ne,3,4\nLayout\n,47,48\nAE,B,X1\n`,
  );
  expect(datacubes[0].dimensions.map(({ scale }) => scale)).toEqual([
    [26, 31],
    [47, 48],
  ]);
  expect(runs[0].well_labels[1]).toEqual({ well: 'AE48', name: 'Layout', value: 'X1' });
});

const latin = Buffer.from(sample.replace('standards in row A', '20 µl'), 'latin1');
const thousands = european(`${counts}Raw Data\n,1,2\nA,1.234,25.104\n`);
const half = sample.slice(0, sample.indexOf('\nE,') + 1);

test.for([
  [latin, 'Line 4: this is not text in utf-8'],
  [thousands, 'could mark decimals or thousands'],
  [half, "with 4 of the plate's 8 rows"],
  [sample.slice(0, -20), 'Line 17: the file ends within a line'],
  [`${sample}\nRaw Data (620)\n`, 'the file ends before the plate'],
  [sample.replace(/(\d)\.(\d)/g, '$1,$2'), 'Line 10: there are more cells'],
  [sample.replace('0.050', '0.05O'), 'Line 10: well A1 has "0.05O"'],
  [european(sample).replace('0,300', '1.300'), 'well A2 has "1.300", but the decimal mark is ","'],
  [sample.replace('\nB,', '\nA,'), 'Line 11: well A1 is listed twice'],
  [sample.replace('\nB,', '\n,'), 'Line 11'],
  [sample.replace('Test name', 'Protocol'), 'not an export of MARS'],
  ['', 'There is no plate'],
])('refuses, with the cause (%#)', ([content, cause]) => expect(parse(content)).rejects.toThrow(cause));

test('settings settle what a file leaves open', async () => {
  expect((await parse(latin, { encoding: 'windows-1252' })).runs[0].fields).toContainEqual({
    name: 'ID2',
    value: '20 µl',
  });
  expect(firstWells(await parse(thousands, { decimalMark: ',' }))).toEqual([[0, null, null, 1.234]]);
  expect((await parse(half, { partialPlates: true })).datacubes[0].dimensions[0].scale).toEqual([1, 2, 3, 4]);
  await expect(parse(sample, { dateOrder: 'ymd' })).rejects.toMatchObject({ retryable: false });
  const unclear = sample.replace('21/05/2025', '2/5/2025').replace('09:41:07', '12:41:07 AM');
  expect((await parse(unclear)).runs[0].measured_at).toBeNull();
  expect((await parse(unclear, { dateOrder: 'mdy' })).runs[0].measured_at).toBe('2025-02-05T00:41:07.000');
});
