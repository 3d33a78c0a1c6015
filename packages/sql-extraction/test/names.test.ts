import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseServerUrl, redact } from '../src/connector/server-url.js';
import { routineSegment, segment } from '../src/entities/names.js';

const textOf = (...units) => fc.string({ unit: fc.constantFrom(...units), maxLength: 5 });
const name = textOf('a', '/', '%', '2F', '25', '28', '5F', '(', ')', '_procedures_', '_');
const decode = (text) => text.replace(/%(2F|25|28|5F)/g, decodeURIComponent);

test('ordinary names stay as they are', () => {
  for (const ordinary of ['Orders', 'growth %', 'Sales (2024)', 'größe 📦', '_id'])
    expect(segment(ordinary)).toBe(ordinary);
  expect(['a/b', 'a%2Fb', '_procedures_'].map(segment)).toEqual(['a%2Fb', 'a%252Fb', '%5Fprocedures_']);
});

test('a segment has no slash, and gives its name back', () => {
  const property = fc.property(
    name,
    (text) => !segment(text).includes('/') && decode(segment(text)) === text,
  );
  fc.assert(property, { seed: 1, numRuns: 3000 });
});

test("a routine's segment gives back its name and argument types", () => {
  const property = fc.property(name, name, (routine, types) => {
    const [, first, rest] = /^([^(]*)\((.*)\)$/.exec(routineSegment(routine, types));
    expect([decode(first), decode(rest)]).toEqual([routine, types]);
  });
  fc.assert(property, { seed: 1, numRuns: 1000 });
});

test('a password is read whether or not it is percent-encoded, and is redacted either way', () => {
  const password = textOf('x', ' ', '@', '/', '%', ':', '#', '?', '1', 'é', '\\').map((text) => `p${text}q`);
  const property = fc.property(password, (secret) => {
    fc.pre(!/%11/.test(secret));
    for (const spelling of [secret, encodeURIComponent(secret)]) {
      const url = `postgres://ann:${spelling}@DB.example:6543/my%20shop?application_name=a@b`;
      expect(parseServerUrl(url)).toEqual({
        user: 'ann',
        password: secret,
        host: 'db.example',
        port: 6543,
        database: 'my shop',
        parameters: new Map([['application_name', 'a@b']]),
      });
      expect(redact(`no ${url} with "${secret}"`, url)).toBe('no *** with "***"');
    }
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

test('a URL may leave parts out, and a bad one is not quoted', () => {
  expect(parseServerUrl('postgres://[::1]')).toMatchObject({
    host: '::1',
    port: undefined,
    database: undefined,
  });
  expect(parseServerUrl('postgres:///shop?user=ann')).toMatchObject({
    host: 'localhost',
    user: 'ann',
    database: 'shop',
  });
  for (const url of ['postgres://ann:canary', 'postgres://ann:canary@host:99999', 'canary']) {
    expect(() => parseServerUrl(url)).toThrow(/^The source URL is not of the form(?!.*canary)/);
  }
});
