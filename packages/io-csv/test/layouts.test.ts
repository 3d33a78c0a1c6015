import { writeFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { FileReader } from '@quarrykit/io-core';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { tsv } from '../dist/index.js';
import { newPath, read } from './files.js';

const clean = 'id,name,amount\n1,"Lee, Ann",1234.5\n2,Bö,-0.25\n';
const rows = [
  { id: 1, name: 'Lee, Ann', amount: 1234.5 },
  { id: 2, name: 'Bö', amount: -0.25 },
];
const german = 'id;name;amount\n1;Lee, Ann;1.234,5\n2;Bö;-0,25\n';

test.for(
  Object.entries({
    'a byte-order mark': `\ufeff${clean}`,
    'UTF-16': Buffer.from(`\ufeff${clean}`, 'utf16le'),
    'big-endian UTF-16': Buffer.from(`\ufeff${clean}`, 'utf16le').swap16(),
    gzip: gzipSync(clean),
    'Windows line ends': clean.replaceAll('\n', '\r\n'),
    'old Mac line ends': clean.replaceAll('\n', '\r'),
    'mixed line ends': clean.replace('\n', '\r\n'),
    'doubled returns': clean.replaceAll('\n', '\r\r\n'),
    'no last line end': clean.trim(),
    'empty rows': `\n${clean.replace('\n2', '\n\n,,\n  \n2')},,\n\n`,
    'semicolons and decimal commas': german,
    'decimal commas between commas': 'id,name,amount\n1,"Lee, Ann","1.234,5"\n2,Bö,"-0,25"\n',
    'a sep line': `sep=;\n${german}`,
    tabs: german.replaceAll(';', '\t').replace('1.234', '1\u00a0234'),
    bars: 'id|name|amount\n1|Lee, Ann|1,234.5\n2|Bö|(0.25)\n',
    'spaces after commas': 'id, name, amount\n1, "Lee, Ann", 1234.5\n2, Bö, -0.25\n',
    'a delimiter after each row': clean.replaceAll('\n', ',\n'),
    'a delimiter after each row but the header': clean.replace(/5\n/g, '5,\n'),
    'quotes everywhere': '"id","name","amount"\n"1","Lee, Ann","1234.5"\n"","",""\n"2","Bö","-0.25"\n',
    'a title': `Sales of 5" disks\n${clean}`,
    'a title with a comma': `Sales, Q1\n\n${german}`,
    'a padded title and notes': `Sales,,\nExported,2024-01-31,\n,,\n${clean}`,
    'a comment as wide as the table': `# by me, today, here\n${clean}`,
    comments: `# made by a tool\n# v1.2\n${clean}`,
  }),
)('reads a file with %s like a clean one', async ([, content]) => {
  expect(await read(content)).toEqual(rows);
});

test.for([
  ['', []],
  ['a,b\n', []],
  ['# a note\nname,city\nAnn,Oslo\n', [{ name: 'Ann', city: 'Oslo' }]],
  ['note\nfoo;bar\nbaz\nx;y\n', [{ note: 'foo;bar' }, { note: 'baz' }, { note: 'x;y' }]],
  ['# a note\nname\nAnn\n', [{ name: 'Ann' }]],
  ['amount\n1,5\n2\n', [{ amount: 1.5 }, { amount: 2 }]],
  [
    'id,tags\n1,a;b;c\n2,d;e;f\n',
    [
      { id: 1, tags: 'a;b;c' },
      { id: 2, tags: 'd;e;f' },
    ],
  ],
  [',a,a\n0,x,y\n', [{ column_1: 0, a: 'x', a_2: 'y' }]],
  ['country,2023,2024\nFR,1,2\n', [{ country: 'FR', 2023: 1, 2024: 2 }]],
  ['0,1\n5,6\n', [{ 0: 5, 1: 6 }]],
  [
    'name,code\nAnn,A1\nBo,12\nCy,13\n',
    [
      { name: 'Ann', code: 'A1' },
      { name: 'Bo', code: '12' },
      { name: 'Cy', code: '13' },
    ],
  ],
  [
    'metric,value\nmean,3\ntotal,7\n',
    [
      { metric: 'mean', value: 3 },
      { metric: 'total', value: 7 },
    ],
  ],
  ['a,b\n5" disk,"x\r\n""y"""\n', [{ a: '5" disk', b: 'x\r\n"y"' }]],
  [
    'a,b,c\n,,x\n"", ," "\n',
    [
      { a: null, b: null, c: 'x' },
      { a: '', b: null, c: ' ' },
    ],
  ],
  ['__proto__,b\n1,2\n', [JSON.parse('{"__proto__":1,"b":2}')]],
])('reads %j', async ([content, expected]) => {
  expect(await read(content)).toEqual(expected);
});

test.for([
  ['a short row', `${clean}3,Cy`, /line 4: it has 2 of 3 cells/, { footerRows: 1 }],
  ['totals', `${clean}Total,,1234.25\n`, /line 4: the row "Total, 1234.25"/, { footerRows: 1 }],
  [
    'totals above other rows',
    `${clean}Q1 total,,$1234\nMean,,617\n`,
    /line 4: .*totals.*to 2 /,
    { footerRows: 2 },
  ],
  [
    'totals above a note',
    `${clean}Total,,1234.25\n,,\nSource: us,,\n`,
    /line 4: .*totals.*to 2 /,
    { footerRows: 2 },
  ],
  ['padded notes', `${clean}Not final,,\nAsk Ann,,\n`, /line 4: .*a note.*to 2 /, { footerRows: 2 }],
  ['a rule below the header', clean.replace('\n', '\n--,----,------\n'), /line 2/, { skipRows: 1 }],
  [
    'a title as wide as the table',
    `Sales,,Page one\n${clean}`,
    /line 2: .*headerLine to 2/,
    { headerLine: 2 },
  ],
  ['units', clean.replace('\n', '\n,,EUR\n'), /line 2: .*units/, { skipRows: 1 }],
  [
    'no header',
    clean.slice(15),
    /line 1: .*looks like data/,
    { headerLine: 0, columnNames: ['id', 'name', 'amount'] },
  ],
  ['a table above', `By,Ann,today\nFor,Bo,now\n\n${clean}`, /line 4: .*second header/, { headerLine: 4 }],
  ['another encoding', Buffer.from(clean, 'latin1'), /line 3: it is not UTF-8/, { encoding: 'windows-1252' }],
  ['UTF-16 with no mark', Buffer.from(clean, 'utf16le'), /not UTF-8/, { encoding: 'utf-16le' }],
])('names the cause in a file with %s, and reads it once told', async ([, content, message, options]) => {
  await expect(read(content)).rejects.toThrow(message);
  expect(await read(content, options)).toEqual(rows);
});

test.for([
  ['a,b\n"x\ny",1\n2,3,4\n5,6\n', /line 4: it has 3 cells, but the header has 2/],
  ['a,b\n1,2\n3,"x\n4,5\n', /line 3: a quote is never closed/],
  ['a,b\n1,2\n3,"x"y"\n', /line 3: a quote ends in the middle/],
  ['name\nLee, Ann\nRoe, Bo\n', /line 1: "name" may be a title/],
  ['People,\nname,city\nAnn,Oslo\n', /line 1: "People" may be a title/],
  [clean + clean, /line 4: .*second header/],
  [`${clean}${'3,Cy,1\n'.repeat(400)}\ufeff${clean}`, /line 404: .*second header/],
  ['name,city\r\nAnn,Oslo\r\nname,city\r\nBo,Rome\r\n', /line 3: .*second header/],
  ['name,,\nAnn,x,y\nBo,z,w\n', /line 1: "name" may be a title/],
  ['Sales, Q1\nname,total\nAnn,1\nBo,2\nCy,4\n', /line 2: .*header below a title/],
  ['Sales, Q1\nname,total\nAnn,1\n', /line 2: .*header below a title/],
  ['Staff, Oslo\n\nname,city\nAnn,Oslo\n', /line 3: .*header below a title/],
  ['Sales\n\namount\n1\n2\n', /line 3: .*header below a title/],
  ['name,weight\n,kilograms\nAnn,2\n', /line 2: .*units/],
  ['name,n\nA,1\nB,2\nC,4\n,7\n', /line 5: .*totals/],
  ['name,n\nA,1\nB,2\nSubtotal,3\nC,4\nSubtotal,4\n', /line 6: .*totals/],
  ['name,n\nA,1\n,\nMade on 2024-01-31,\n', /line 4: .*a note/],
  [Buffer.from('PK\x03\x04\xff', 'latin1'), /a workbook/],
  ['1,2,3\n4,5,6\n', /looks like data/],
  ['a,b\nr1,1,2\nr2,3,4\n', /line 2: it has 3 cells/],
])('refuses %j', async ([content, message]) => {
  await expect(read(content)).rejects.toThrow(message);
});

test.for([
  'company,n\nShell,5\nTotalEnergies,5\n',
  'key,value\nhost,localhost\nport,80\ntries,3\nwait,5\n',
  'sample,a,b\nA,<0.1,<0.5\nB,1,2\nC,3,4\nD,5,6\n',
  'sample,a,b\nA,#DIV/0!,n.d.\nB,1,2\nC,3,4\nD,5,6\n',
  'name, city\nAnn,Oslo\n',
  'item,price\nA,$5\nB,1\nC,3\n',
  'name,phone\nAnn Lee,1\nBo Roe,2\nCy Poe,\n',
  'name,n\nA,1\nB,2\nC,4\n,8\n',
  'who,where\n\nAnn,Oslo\nBo,Rome\n',
  'who\n\nAnn\nBo\n',
  'English,German\nname,Name\ncity,Stadt\n',
  'field,label\nname,Full name\ndob,Born on\n',
  'name,email,phone\nAnn,withheld,private\nBo,b@x,+1 2\nCy,c@x,+1 3\nDi,d@x,+1 4\n',
])('takes every row of %j as data', async (content) => {
  expect(await read(content)).toEqual(await read(content, { headerLine: 1, footerRows: 0 }));
});

test.for([
  ['Staff list,Oslo office\nname,city\nAnn,Oslo\n', 2],
  ['Freezer report\n\nsample id\nTube 1\nTube 2\n', 3],
  ['Title;Staff\n\nVorname;Ort\nAnn;Oslo\n', 3],
  ['Staff,,Page one\nFirst name,Shift,E-mail\nAnn,early,ann@example.com\n', 2],
  ['Report,Staff\nMade by,Ann\n\nuser_name,role\nann,clerk\n', 4],
  ['Freezer two,Checked by Ann\nTube,Rack\nT-1,A1\nT-2,A2\nT-3,B1\n', 2],
])('names the header below a title as wide as the text table %j', async ([content, headerLine]) => {
  await expect(read(content)).rejects.toThrow(new RegExp(`line ${headerLine}: .*headerLine`));
  const table = content.split('\n').slice(headerLine - 1);
  expect(await read(content, { headerLine })).toEqual(await read(table.join('\n')));
});

test.for([
  ['id name amount\n1 "Ann Lee" 2.5\n2 Bo 3\n', 1],
  ['"x" "y"\n1 2\n', 1],
  ['name city\nAnn Oslo\n', 1],
  ['# made by a tool\nx y\n1 2\n3 4\n', 2],
  ['who did what where\nAnn ate soup here\nBo ran laps there\nCy sang songs outside\n', 1],
])('names the spaces between the columns of %j, and reads it once told', async ([content, line]) => {
  await expect(read(content)).rejects.toThrow(new RegExp(`line ${line}: .*separated by spaces`));
  const withTabs = content.replace(/"[^"]*"| /g, (it) => (it === ' ' ? '\t' : it));
  expect(await read(content, { delimiter: ' ', headerLine: line })).toEqual(
    await read(withTabs, { headerLine: line }),
  );
});

test.for(['who   where\nAnn   Oslo\n', '1 2 3\n4 5 6\n', 'Run five of nine\nx y\n1 2\n3 4\n'])(
  'does not take %j for one column',
  (content) => expect(read(content)).rejects.toThrow(/separated by spaces/),
);

test.for([
  'full name\nAnn Lee\nBo Roe\n',
  'Latin binomial\nHomo sapiens\nMus musculus\n',
  'sample name\nSample 1\nSample 2\n',
  'label\nUnit price\nTotal amount\nItem count\n',
  'net weight\n12 kg\n5 kg\n',
  'created at\n2024-01-31 10:00\n2024-02-01 11:30\n',
  'date of birth\n31 Jan 1990\n1 Feb 1985\n',
  'phone number\n555 0100\n555 0199\n',
  'street\n12 Main\n5 High\n7 Mill\n',
  'best player\n"Ann 12"\n"Bo 7"\n',
])('reads %j as one column', async (content) => {
  expect(await read(content)).toEqual(await read(content, { delimiter: ',' }));
});

test('reads the marks that Windows-1252 has beyond Latin-1', async () => {
  expect(await read(Buffer.from('a\n\x80\x93\n', 'latin1'), { encoding: 'windows-1252' })).toEqual([
    { a: '€“' },
  ]);
});

test('a .tsv file without tabs is not taken for one column', async () => {
  const path = newPath('.tsv');
  const readTsv = (content) => {
    writeFileSync(path, content);
    return new FileReader(tsv, { path }).read();
  };
  await expect(readTsv('a,b\n1,2\n')).rejects.toThrow(/no tabs, but has ","/);
  expect(await readTsv('name\nLee, Ann\n')).toEqual([{ name: 'Lee, Ann' }]);
});

test('counts lines and joins rows across blocks', async () => {
  const long = 'é\n'.repeat(1_200_000);
  const content = `a,b\n${'1,"x\ny"\n'.repeat(200_000)}2,"${long}"\n3,z\n`;
  const found = await read(content, { footerRows: 1 });
  expect([found.length, found.at(-2), found.at(-1).b === long]).toEqual([200_001, { a: 1, b: 'x\ny' }, true]);
  await expect(read(`${content}4\n`)).rejects.toThrow(/line 1600004:/);
});

test('text without quotes is split as the parser splits it', async () => {
  const cell = fc.string({ unit: fc.constantFrom(...'a1 é\r\t'), maxLength: 3 });
  const lines = fc.array(fc.array(cell, { maxLength: 3 }).map((cells) => cells.join(',')));
  const options = { delimiter: ',', headerLine: 1, padShortRows: true };
  const property = fc.asyncProperty(lines, async (lines) => {
    const body = `,b,c\n${lines.join('\n')}`;
    // One quote sends the whole block through the parser.
    expect(await read(`a${body.replace('\n', '\nx\n')}`, options)).toEqual(
      await read(`a${body.replace('\n', '\n"x"\n')}`, options),
    );
  });
  await fc.assert(property, { seed: 6, numRuns: 60 });
});
