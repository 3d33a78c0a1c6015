import { writeFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { Repetition, type SchemaElement } from '../src/footer.js';
import { python, pythonPath, rewritten, rowsOf, withFooter, writtenBy } from './files.js';

const { required, optional, repeated } = Repetition;
const [MAP, MAP_KEY_VALUE, LIST] = [1, 2, 3];
const int = (name: string, repetition: number) => ({ name: Buffer.from(name), repetition, type: 1 });
const group = (name: string, repetition: number, childCount: number, convertedType?: number) => ({
  name: Buffer.from(name),
  repetition,
  childCount,
  convertedType,
});

// pyarrow writes only the modern layouts. Each old one has the same pages as one of those, under another schema.
const types = `
    must = lambda name, kind: pa.field(name, kind, nullable=False)
    ints = pa.list_(must('item', pa.int32()))
    pairs = lambda kind: pa.list_(must('item', pa.struct([kind('key', pa.int32()), pa.field('value', pa.int32())])))`;

const layouts: [name: string, type: string, value: string, elements: SchemaElement[], expected: unknown][] = [
  ['a bare repeated value', 'ints', '[1, 2]', [int('c', repeated)], [1, 2]],
  ['a two-level list', 'ints', '[1, 2]', [group('c', required, 1, LIST), int('array', repeated)], [1, 2]],
  [
    'a two-level list of lists',
    `pa.list_(must('item', ints))`,
    '[[1, 2], [3]]',
    [group('c', required, 1, LIST), group('array', repeated, 1, LIST), int('array', repeated)],
    [[1, 2], [3]],
  ],
  [
    'repeated values in a struct',
    `pa.struct([must('a', ints)])`,
    `{'a': [1]}`,
    [group('c', required, 1), int('a', repeated)],
    { a: [1] },
  ],
  [
    'a bare repeated group',
    'pairs(must)',
    `[{'key': 1, 'value': None}]`,
    [group('c', repeated, 2), int('key', required), int('value', optional)],
    [{ key: 1, value: null }],
  ],
  [
    'a map with no values',
    'ints',
    '[1, 2]',
    [group('c', required, 1, MAP), group('key_value', repeated, 1), int('key', required)],
    [1, 2],
  ],
  [
    'a map with optional keys',
    'pairs(pa.field)',
    `[{'key': 1, 'value': 2}]`,
    [
      group('c', required, 1, MAP),
      group('map', repeated, 2, MAP_KEY_VALUE),
      int('key', optional),
      int('value', optional),
    ],
    new Map([[1, 2]]),
  ],
];

describe.skipIf(!pythonPath)('layouts of older writers', () => {
  test.each(layouts)('%s', async (_, type, value, elements, expected) => {
    const modern = writtenBy(`${types}
    schema = pa.schema([('id', pa.int32()), must('c', ${type})])
    pq.write_table(pa.Table.from_pylist([{'id': 7, 'c': ${value}}], schema), path, store_schema=False)`);
    const file = withFooter(modern, ({ schema }) => ({ schema: [...schema.slice(0, 2), ...elements] }));
    expect(await rowsOf(file)).toEqual([{ id: 7, c: expected }]);
    expect(await rowsOf(file, { columns: ['c'] })).toEqual([{ c: expected }]);

    const copy = await rewritten(file);
    writeFileSync(`${copy}.original`, file);
    const differs = `
      try: original = pq.read_table(path + '.original').to_pylist()
      except pa.ArrowInvalid: original = [{'id': 7, 'c': [(1, 2)]}] # It refuses optional keys.
      print(original != pq.read_table(path).to_pylist())`;
    expect(python(differs, copy)).toBe('False\n');
  });

  test('a dictionary offset of zero means that there is none', async () => {
    const plain = writtenBy(`pq.write_table(pa.table({'a': [1], 'b': [2]}), path, use_dictionary=False)`);
    const file = withFooter(plain, ({ rowGroups: [only] }) => {
      const columns = only.columns.map((chunk) => ({
        ...chunk,
        metadata: { ...chunk.metadata, dictionaryPageOffset: 0n },
      }));
      return { rowGroups: [{ ...only, columns }] };
    });
    expect(await rowsOf(file)).toEqual([{ a: 1, b: 2 }]);
  });

  test('rows too large for the codec are refused before any is read', async () => {
    const file = withFooter(
      writtenBy(`pq.write_table(pa.table({'a': ['x', 'y']}), path)`),
      ({ rowGroups: [only] }) => {
        const columns = only.columns.map((chunk) => ({
          ...chunk,
          metadata: { ...chunk.metadata, uncompressedSize: 2n ** 31n },
        }));
        return { rowGroups: [{ ...only, columns }] };
      },
    );
    await expect(rowsOf(file)).rejects.toThrow(/sample.parquet.*over 1 GB/);
  });
});
