import { extractCatalog } from '@quarrykit/sql-extraction/testing';
import { startPostgres } from '@quarrykit/test-servers';
import fc from 'fast-check';
import { afterAll, describe, expect, test } from 'vitest';
import { decodeUtf8 } from '../dist/encodings.js';
import { postgres } from '../dist/index.js';

const server = await startPostgres();
afterAll(() => server?.stop());

/** Each letter of the script is stored as one byte. */
function database(name, encoding, script) {
  server.sql('postgres', `create database "${name}" encoding '${encoding}' template template0`);
  server.sql(name, Buffer.from(`set client_encoding = '${encoding}';\n${script}`, 'latin1'));
  return server.url(name);
}

describe.skipIf(!server)('text with no UTF-8 equivalent', () => {
  test.for([
    ['SQL_ASCII', '\xc3\xa9\x96', 'é<96>'],
    ['WIN1252', '\xc3\xa9\x96\x81', 'Ã©–<81>'],
    ['LATIN1', '\xc3\xa9\x96', 'Ã©\u0096'],
    ['ISO_8859_7', '\xe1\xd2', 'α<D2>'],
    ['EUC_JP', '\xa4\xa2\xa9\xa1\x8e\xb1\x8f\xb0\xa1', 'あ<A9><A1>ｱ丂'],
    ['EUC_KR', '\xb0\xa1\xc9\xa1', '가<C9><A1>'],
    ['EUC_TW', '\xc4\xa1\x8e\xa2\xa1\xa1\xfe\xfe', '一乂<FE><FE>'],
  ])('is spelt out wherever a %s database has it', async ([encoding, stored, text]) => {
    const name = `${encoding} é`;
    const script = `
      create schema "s§";
      create table "s§"."t§" ("c§" text primary key default '§');
      comment on column "s§"."t§"."c§" is '§';
      create view v as table "s§"."t§";
      create function f() returns text language sql as $$select '§'$$`;
    const url = database(name, encoding, script.replaceAll('§', stored));
    const { at, entities } = await extractCatalog({ connector: postgres, url });
    const named = (wanted) => entities.find(({ attributes }) => attributes.name === wanted);
    expect(named(`t${text}`).customAttributes.primary_key).toEqual([`c${text}`]);
    expect(entities.map(({ attributes }) => attributes)).toContainEqual(
      expect.objectContaining({
        databaseName: name,
        schemaName: `s${text}`,
        name: `c${text}`,
        description: text,
        defaultValue: `'${text}'::text`,
      }),
    );
    expect(at(`${name}/public/v`).attributes.definition).toContain(`"t${text}"`);
    expect(named('f').attributes.functionDefinition).toContain(`'${text}'`);
  });

  test('keeps names apart, also for filters', async () => {
    const url = database(
      'twins',
      'SQL_ASCII',
      `create schema "s\xe8"; create schema "s\xe9"; create table "s\xe8".t ();
       create table "s\xe9"."t\xe8" ("c\xe8" int, "c\xe9" int); create table "s\xe9"."t\xe9" ()`,
    );
    const { paths } = await extractCatalog({
      connector: postgres,
      url,
      metadata: { 'include-filter': { twins: ['s<E9>'] } },
    });
    expect(paths('Table')).toEqual(['twins/s<E9>/t<E8>', 'twins/s<E9>/t<E9>']);
    expect(paths('Column')).toEqual(['twins/s<E9>/t<E8>/c<E8>', 'twins/s<E9>/t<E8>/c<E9>']);
  });

  test('in MULE_INTERNAL, which has no conversion at all, costs only its database', async () => {
    server.sql('postgres', `create database mule encoding 'MULE_INTERNAL' template template0`);
    const metadata = { 'include-filter': { mule: [], postgres: [] } };
    const { summary, paths } = await extractCatalog({ connector: postgres, url: server.url(), metadata });
    expect(paths('Database')).toEqual(['postgres']);
    expect(summary.warnings).toEqual([expect.stringMatching(/mule was not extracted.*MULE_INTERNAL/)]);
  });

  test('needs PL/pgSQL, which other text does not', async () => {
    const url = database('bare', 'WIN1252', 'drop extension plpgsql; create table "\x80" ()');
    expect((await extractCatalog({ connector: postgres, url })).paths('Table')).toEqual(['bare/public/€']);
    server.sql('bare', String.raw`comment on schema public is E'\x81'`);
    await expect(extractCatalog({ connector: postgres, url })).rejects.toThrow(/0x81.*plpgsql/);
  });
});

test('any bytes can be had back from their text, and UTF-8 is left as it is', () => {
  const bytesOf = (text) =>
    Buffer.concat(
      text.split(/<([89A-F][\dA-F])>/).map((part, i) => Buffer.from(part, i % 2 ? 'hex' : 'utf8')),
    );
  fc.assert(
    fc.property(fc.uint8Array(), fc.string({ unit: 'binary' }), (bytes, text) => {
      expect(bytesOf(decodeUtf8(Buffer.from(bytes)))).toEqual(Buffer.from(bytes));
      expect(decodeUtf8(Buffer.from(text))).toBe(text);
    }),
    { seed: 1 },
  );
});
