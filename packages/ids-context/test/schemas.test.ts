import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { generateTypes, IdsSchema, lintIds } from '@quarrykit/ids-context';
import ts from 'typescript';
import { expect, test } from 'vitest';
import { array, documentOf, number, object, schemaOf, scratch, text } from './fixtures.js';

const schema = new IdsSchema(schemaOf());
const lint = (json, earlier, beside = {}) =>
  lintIds({ schema: new IdsSchema(json), ...beside }, earlier && { schema: new IdsSchema(earlier) }).map(
    ({ severity, rule, path }) => `${severity} ${rule} ${path}`,
  );

test('each violation is listed with its path in the document', () => {
  const document = documentOf({ operator: { 'a/b': 1 }, samples: [{ id: null, peaks: [{ area: '1' }] }] });
  document.datacubes[0].measures[0].value[1].pop();
  expect(schema.violations(document)).toEqual([
    { path: '/operator/name', message: 'is required' },
    { path: '/operator/a~1b', message: 'is not in the schema' },
    { path: '/samples/0/id', message: 'must be string, not null' },
    { path: '/samples/0/peaks/0/area', message: 'must be number or null, not a string' },
    { path: '/datacubes/0/measures/0/value/1', message: 'has 2 items, but the scale of dimension 1 has 3' },
  ]);
});

test('a document is judged as JSON would store it', () => {
  expect(schema.validate(documentOf({ operator: { name: new Date(0), age: NaN, extra: undefined } }))).toBe(
    true,
  );
  expect(schema.violations(undefined)).toEqual([{ path: '', message: 'must be object, not null' }]);
});

test('a property may have the name of a method of objects', () =>
  expect(new IdsSchema(object({ constructor: text }, [])).validate({})).toBe(true));

test('a great many violations are all kept, and the message stays short', () => {
  const nested = new IdsSchema({
    items: { $ref: '#/definitions/a' },
    definitions: { a: { items: { $ref: '#/definitions/b' } }, b: text },
  });
  const document = Array.from({ length: 200_000 }, () => [1]);
  expect(nested.violations(document)).toHaveLength(200_000);
  expect(() => nested.validate(document)).toThrow(/\/99\/0: .*\n {2}and 199900 more$/);
});

test.for([
  [{ properties: { a: { type: 'text' } } }, '#/properties/a/type must be one of'],
  [{ $ref: 'other.json' }, 'other.json'],
  [{ $schema: 'https://json-schema.org/draft/2020-12/schema' }, '2020-12'],
])('the schema %j is refused', ([json, cause]) => expect(() => new IdsSchema(json).compile()).toThrow(cause));

test('a sound schema has no findings', () =>
  expect(lint(schemaOf(), schemaOf(), { expected: documentOf() })).toEqual([]));

test.for([
  [{ a: { ...object({ b: text }), additionalProperties: true } }, 'additional-properties /a'],
  [{ a: object({ b: text }, ['c']) }, 'required-undefined /a'],
  [{ a: object({}) }, 'properties /a'],
  [{ a: {} }, 'type /a'],
  [{ a: { type: 'array' } }, 'type /a'],
  [{ a: { type: ['string', 'number'] } }, 'union /a'],
  [{ a: { ...array(text), type: ['array', 'null'] } }, 'union /a'],
  [{ a: { ...number, const: 1 } }, 'const /a'],
  [{ a: { $ref: '#' } }, 'ref /a'],
  [{ a__b: text }, 'name /a__b'],
  [{ uuid: text }, 'name-collision /uuid'],
  [{ operator_name: text }, 'name-collision /operator_name'],
  [{ '@idsConventionVersion': { ...text, const: 'v1.0.0' }, runTime: text }, 'snake-case /runTime'],
  [
    { '@idsConventionVersion': { ...text, const: 'v1.0.0' }, users: array(object({ id: text })) },
    'standard-shape /users/*/id',
  ],
])('%j breaks the rule %s', ([more, finding]) =>
  expect(lint(schemaOf({ more }))).toEqual([`error ${finding}`]),
);

test('datacubes, and the files beside a schema, are linted', () => {
  const json = schemaOf();
  json.properties.datacubes.items.properties.dimensions.maxItems = 3;
  const athena = {
    root: 'root',
    partitions: [
      { name: 'who', path: 'operator.name' },
      { name: 'id', path: 'samples.id' },
    ],
  };
  expect(lint(json, undefined, { athena, expected: documentOf({ keywords: 1 }) })).toEqual([
    'error datacube /datacubes/*/dimensions',
    'error datacube /datacubes/*/measures/*/value',
    'error expected /keywords',
    'error athena /samples/id',
  ]);
});

test.for([
  ['v1.1.0', 'error'],
  ['v2.0.0', 'warning'],
])('in %s, a breaking change is an %s', ([version, severity]) => {
  const earlier = schemaOf({ more: { gone: text, retyped: text, nullable: text, needed: text } });
  const later = schemaOf({
    version,
    more: { retyped: number, nullable: { type: ['string', 'null'] }, needed: text, added: text },
  });
  later.required.push('needed');
  expect(lint(later, earlier)).toEqual(
    ['gone', 'retyped', 'needed', 'added'].map((key) => `${severity} breaking-change /${key}`),
  );
});

test('with the types, a right document compiles and wrong ones do not', async () => {
  const more = { note: { ...text, description: 'ends */ a comment' }, odd: { type: 'nos' } };
  const wrong = [{ version: 'v2.0.0' }, { operator: {} }, { keywords: [1] }, { extra: 1 }];
  const path = join(scratch(), 'check.ts');
  const lines = [{}, ...wrong].map(
    (changes, index) =>
      `${index ? '// @ts-expect-error\n' : ''}export const d${index}: ScanIds = ${JSON.stringify(documentOf(changes))};`,
  );
  writeFileSync(path, (await generateTypes(new IdsSchema(schemaOf({ more })))) + lines.join('\n'));
  const program = ts.createProgram([path], { strict: true, types: [], lib: ['lib.es5.d.ts'] });
  expect(ts.getPreEmitDiagnostics(program).map(({ messageText }) => messageText)).toEqual([]);
});
