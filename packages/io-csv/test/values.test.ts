import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Bool, DateDay, Decimal, Float64, Int32, TimestampMillisecond, Utf8 } from 'apache-arrow';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { CsvFileReader, CsvFileWriter } from '../dist/index.js';
import { newPath, read, readPath, written } from './files.js';

async function column(cells, delimiter = ',', options = {}) {
  const lines = ['v', ...cells].map(
    (cell) => `${cell.includes(delimiter) ? `"${cell}"` : cell}${delimiter}x\n`,
  );
  return (await read(lines.join(''), options)).map(({ v }) => v);
}

test.for([
  [
    ['1', '-2', '', '9007199254740991'],
    [1, -2, null, 9007199254740991],
  ],
  [
    ['1', '2.5', '1e-3', '.5', '-0', 'NaN', '-inf'],
    [1, 2.5, 0.001, 0.5, -0, NaN, -Infinity],
  ],
  [
    ['TRUE', 'false', ''],
    [true, false, null],
  ],
  [
    ['1.234', '2.500'],
    [1.234, 2.5],
  ],
  [
    ['1,234', '1,234,567', '5'],
    [1234, 1234567, 5],
  ],
  [
    ['\u22121.5', '2.50-', '１２'],
    [-1.5, -2.5, 12],
  ],
  [
    ['1 234', '+3', '(12)', '0.5'],
    [1234, 3, -12, 0.5],
  ],
  [
    ['="007"', '="x"'],
    ['007', '="x"'],
  ],
  [
    ['1,5', '2,05', '1.234'],
    [1.5, 2.05, 1234],
  ],
])('reads %j as values', async ([cells, values]) => {
  expect(await column(cells)).toEqual(values);
});

test.for(
  [
    '007',
    '00.5',
    '12345678901234567890',
    '9007199254740993',
    '12345678901234567.89',
    '+4930123',
    '1e999',
    'n/a',
  ]
    .concat('2024-01-31', '1,2', '192.168.100.200', '555 123', 'true', '1.', '0x10', '(12)')
    .map((cell) => [cell]),
)('leaves a column with %j as typed', async ([cell]) => {
  expect(await column(['10', cell])).toEqual(['10', cell]);
});

test('takes the decimal mark from the file, and asks where nothing shows it', async () => {
  expect(await read('n;price\n1.234;2,5\n', { columns: ['n'] })).toEqual([{ n: 1234 }]);
  expect(await column(['1,234', '0,5'], ';')).toEqual([1.234, 0.5]);
  await expect(column(['5', '1.234'], ';')).rejects.toThrow(/line 3: 1\.234 in the column "v".*decimal/);
  await expect(column(['2.500', '12'], '\t')).rejects.toThrow(/could be a fraction/);
  expect(await column(['2.500', '12.000'], '\t')).toEqual([2.5, 12]);
  await expect(read('a,b\n"1,5",1.234\n')).rejects.toThrow(/could be a fraction/);
  await expect(column(['1,234'])).rejects.toThrow(/could be a fraction/);
  expect(await column(['1,234', '1,5'], ',', { decimal: ',' })).toEqual([1.234, 1.5]);
});

test('any double is read as JavaScript reads it', async () => {
  const spellings = fc.oneof(
    fc.double(),
    fc.double({ min: -1e12, max: 1e12, noNaN: true }),
    fc.integer().map((n) => n / 100),
  );
  const numbers = [0.5, ...fc.sample(spellings, { seed: 6, numRuns: 3000 })];
  expect((await read(await written(numbers.map((v) => ({ v }))))).map(({ v }) => v)).toEqual(numbers);
});

test('a late surprise widens its column from the first batch on', async () => {
  const path = newPath('.csv');
  writeFileSync(path, `a;b;c;d\n${'1.50;1;1.234;\n'.repeat(200_000)}n/a;2,5;0,5;7\n`);
  await using reader = new CsvFileReader({ path });
  const ends = [];
  for await (const rows of reader.readBatches()) ends.push(rows.at(-1));
  expect([ends[0], ends.at(-1)]).toEqual([
    { a: '1.50', b: 1, c: 1234, d: null },
    { a: 'n/a', b: 2.5, c: 0.5, d: 7 },
  ]);
});

test('the files of a folder agree on types, each in its own dialect', async () => {
  const path = newPath();
  mkdirSync(path);
  writeFileSync(join(path, '1.csv'), 'zip,n\n1.0,1\n');
  writeFileSync(join(path, '2.csv'), 'n;zip\n2,5;007\n');
  expect(await readPath(path)).toEqual([
    { zip: '1.0', n: 1 },
    { zip: '007', n: 2.5 },
  ]);
});

test.for([
  [new DateDay(), ['2024-01-31', '01/31/2024', '2024/1/31', '31 Jan 2024', 'January 31, 2024'], '2024-01-31'],
  [new TimestampMillisecond(), ['2024-01-31 16:05', '1/31/2024 4:05 PM'], new Date('2024-01-31T16:05Z')],
  [new Decimal(2, 30), ['1,234,567,890,123,456,789.5'], '1234567890123456789.50'],
  [new Int32(), ['007', '7.0', '+7', '0.7e1'], 7],
  [new Bool(), ['Yes', 't', '1'], true],
  [new Float64(), ['NA', ''], null],
])('reads other spellings of a declared %s', async ([v, cells, value]) => {
  const found = await column(cells, ',', { schema: { v }, dateOrder: 'mdy', nullValues: ['NA'] });
  expect(found).toEqual(cells.map(() => value));
});

test('a value that does not fit its declared type names its line', async () => {
  await expect(column(['1', '1.5'], ',', { schema: { v: new Int32() } })).rejects.toThrow(/"v".*line 3/);
  await expect(column(['1,5'], ',', { schema: { v: new Float64() } })).rejects.toThrow(/"v".*line 2/);
  await expect(column(['01/02/2024'], ',', { schema: { v: new DateDay() } })).rejects.toThrow(
    /line 2.*dateOrder/,
  );
  expect(await read('ID,b\n007,x\n', { schema: { id: new Int32() } })).toEqual([{ id: 7, b: 'x' }]);
});

test('escapes only what a spreadsheet would run', async () => {
  const escaped = ['=1+1', '+SUM(A1)', '-2+3', '@cmd', "'=1", '-x'];
  const plain = ['-5', '-1.5e-3', '+1 (555) 010-0100', '-', "'tis", "'-5", 'a=b'];
  const text = await written([...escaped, ...plain].map((v) => ({ '=v': v })));
  expect(text.split('\n')).toEqual(["'=v", ...escaped.map((v) => `'${v}`), ...plain, '']);
  expect(await read(text)).toEqual([...escaped, ...plain].map((v) => ({ '=v': v })));
});

test('any text comes back as it was written', async () => {
  const text = fc.string({ unit: fc.constantFrom(...' \t\r\n",;|\'=+-@1a.é\ufeff\u00a0'), maxLength: 5 });
  const tables = fc
    .uniqueArray(text, { minLength: 1, maxLength: 3 })
    .chain((names) =>
      fc.array(fc.record(Object.fromEntries(names.map((name) => [name, fc.option(text)]))), { minLength: 1 }),
    );
  const property = fc.asyncProperty(tables, async (rows) => {
    const schema = Object.fromEntries(Object.keys(rows[0]).map((name) => [name, new Utf8()]));
    expect(await read(await written(rows, { schema }), { schema })).toEqual(rows);
  });
  await fc.assert(property, { seed: 6, numRuns: 150 });
});

test.for([
  [
    [
      { name: 'A', n: 1 },
      { name: 'B', n: 2 },
      { name: 'Total', n: 3 },
    ],
  ],
  [
    [
      { a: 'a', b: 'b' },
      { a: null, b: null },
      { a: 'x', b: 'y' },
    ],
  ],
  [[{ 260: 1, 280: 2 }]],
])("a writer's folder has no title, gap or footer: %j", async ([rows]) => {
  const path = newPath();
  await CsvFileWriter.use({ path }, (writer) => writer.write(rows));
  expect(await readPath(path)).toEqual(rows);
});

test('a writer whose columns widen rewrites its earlier files', async () => {
  const path = newPath();
  const rows = [{ a: 1.234 }, { a: null }, { a: 2, b: 'Total' }];
  await CsvFileWriter.use(
    { path, chunkSize: 2, delimiter: ';', decimal: ',', bom: true, compression: 'gzip' },
    async (writer) => {
      for (const row of rows) await writer.write(row);
    },
  );
  expect(await readPath(path, { decimal: ',' })).toEqual(rows.map((row) => ({ b: null, ...row })));
});
