// The server fails a whole query on one character that it cannot turn into UTF-8, such as 0x81 in WIN1252. So text
// in another encoding is sent as it is stored. What has no meaning is spelt out, as <81>: it loses nothing, keeps
// two names apart, and needs no escape in JSON.

import { isUtf8 } from 'node:buffer';
import type pg from 'pg';
import { hasPlpgsql } from './definitions.js';

export type Decode = (bytes: Buffer) => string;

/** `character` finds what is not ASCII in text that has a letter for each byte. */
function decoder(character: RegExp, meaningOf: (bytes: Buffer) => string | undefined): Decode {
  return (text) =>
    text.toString('latin1').replace(character, (found) => {
      const bytes = Buffer.from(found, 'latin1');
      return meaningOf(bytes) ?? bytes.toString('hex').toUpperCase().replace(/../g, '<$&>');
    });
}

/** A SQL_ASCII database holds whatever bytes it was given, which are mostly UTF-8. */
export const decodeUtf8 = decoder(
  /[\xc2-\xdf][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}|[\xf0-\xf4][\x80-\xbf]{3}|[\x80-\xff]/g,
  (bytes) => (isUtf8(bytes) ? bytes.toString() : undefined),
);

/** The form of an encoding's characters, and a query for all of them as numbers. */
function repertoireOf(encoding: string): [character: RegExp, codes: string] {
  if (!encoding.startsWith('EUC_')) return [/[\x80-\xff]/g, 'select generate_series(128, 255)'];
  const pairsAfter = (prefixes: string): string => `
    select (prefix::bigint * 256 + lead) * 256 + trail
    from (${prefixes}) p (prefix), generate_series(161, 254) lead, generate_series(161, 254) trail`;
  // Taiwan's has seven planes after 8E. Japan's have kana after 8E, and a second plane after 8F.
  if (encoding === 'EUC_TW') {
    const planes = `select 0 union select generate_series(x'8ea1'::int, x'8ea7'::int)`;
    return [/\x8e[\xa1-\xfe]{3}|[\x80-\xff]{1,2}/g, pairsAfter(planes)];
  }
  const kana = `select generate_series(x'8ea1'::int, x'8edf'::int)`;
  return [/\x8f[\xa1-\xfe]{2}|[\x80-\xff]{1,2}/g, `${pairsAfter('values (0), (143)')} union all ${kana}`];
}

const listConvertible = (codes: string): string => `
  do $$
  declare
    code bigint;
    convertible text[] := '{}';
  begin
    for code in ${codes} loop
      begin
        perform convert(decode(to_hex(code), 'hex'), getdatabaseencoding(), 'UTF8');
        convertible := array_append(convertible, to_hex(code));
      exception when data_exception then null;
      end;
    end loop;
    perform set_config('quarrykit.characters', convertible::text, true);
  end $$`;

const characters = `
  select code, convert_from(decode(code, 'hex'), getdatabaseencoding()) as meaning
  from unnest(current_setting('quarrykit.characters')::text[]) code`;

/** Decodes by the server's own table, from which other tables differ. Undefined leaves it to the server. */
export async function decoderFor(client: pg.Client, encoding: string): Promise<Decode | undefined> {
  if (encoding === 'UTF8' || encoding === 'SQL_ASCII') return undefined;
  if ((await client.query(hasPlpgsql)).rows.length === 0) return undefined;
  const [character, codes] = repertoireOf(encoding);
  await client.query(listConvertible(codes));
  const { rows } = await client.query<[string, string]>({ text: characters, rowMode: 'array' });
  const meanings = new Map(rows);
  return decoder(character, (bytes) => meanings.get(bytes.toString('hex')));
}
