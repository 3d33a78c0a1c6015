import { expect, test } from 'vitest';
import { read } from './files.js';

test.for([
  ['Animals of Kent,,\n', 'species,habitat,diet\nfox,forest,\nowl,barn,\ncarp,pond,algae\n'],
  ['Animals,,\nKent,,\n', 'species,habitat,diet\nfox,,\nowl,,\n'],
  ['Animals;\n', 'species;habitat\nfox;\nowl;barn\nhare;\n'],
  [',,Animals\n', 'species,habitat,diet\nfox,forest,mice\n'],
  ['Animals,,\n', ',habitat,diet\nfox,forest,mice\nowl,barn,voles\n'],
  ['Animals,,\n', 'species,habitat,2024\nfox,forest,seen\nowl,barn,heard\n'],
  ['Animals,,\n', 'species,habitat,diet\n'],
])('the padded title %j is not taken for the header of %j', async ([title, table]) => {
  const headerLine = title.split('\n').length;
  await expect(read(title + table)).rejects.toThrow(
    new RegExp(`may be a title.*headerLine to ${headerLine} `),
  );
  expect(await read(title + table, { headerLine })).toEqual(await read(table));
});

test.for([
  'Ann,ann@example.com\nBo,\nCy,cy@example.com\n',
  'ann@example.com\nbo@example.com\n',
  'Home,https://example.com\nShop,https://example.com/shop\n',
  '550e8400-e29b-41d4-a716-446655440000,new\n650e8400-e29b-41d4-a716-446655440001,old\n',
])('the first row of %j is not taken for a header', async (content) => {
  await expect(read(content)).rejects.toThrow(/line 1: .*looks like data.*headerLine to 0/);
  expect(await read(content, { headerLine: 0 })).toHaveLength(content.split('\n').length - 1);
});

test.for([
  ',habitat\nfox,forest\nowl,barn\n',
  'species,,\nfox,,\nowl,,\n',
  'species,,\nfox,1,2\nowl,3,5\n',
  'day,ann@example.com,bo@example.com\nMonday,early,late\n',
  'name,\nAnn,\nBo,left in May\nCy,\n',
  'https://schema.org/url,https://schema.org/name\nhttps://example.com,Home\n',
  'https://schema.org/url,visits\nhttps://example.com,3\n',
])('the first row of %j is its header', async (content) => {
  expect(await read(content)).toEqual(await read(content, { headerLine: 1 }));
});
