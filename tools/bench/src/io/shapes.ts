import type { Row } from '@quarrykit/io-core';

const words = 'customer order invoice amount created updated status région product price total ref'.split(
  ' ',
);
const types = ['integer', 'text', 'character varying', 'timestamp with time zone', 'numeric', 'boolean'];
const phrases = ['données à vérifier', '注文の状態を更新', 'обновление заказа', 'Größe 📦', 'تحديث الطلب'];

/** A number in [0, 1) that depends only on its arguments, so that every process makes the same rows. */
function chance(index: number, salt: number): number {
  const mixed = Math.imul(index ^ (index >>> 15) ^ Math.imul(salt, 0x9e3779b9), 0x85ebca6b);
  return (Math.imul(mixed ^ (mixed >>> 13), 0xc2b2ae35) >>> 0) / 2 ** 32;
}

const pick = (items: readonly string[], index: number, salt: number): string =>
  items[Math.floor(chance(index, salt) * items.length)]!;

const hex = (index: number, salt: number): string =>
  (chance(index, salt) * 2 ** 32).toString(16).padStart(8, '0');

const sentence = (items: readonly string[], index: number, length: number): string =>
  Array.from({ length }, (_, salt) => pick(items, index, salt)).join(' ');

function columns(count: number, valueOf: (column: number) => unknown): Row {
  return Object.fromEntries(Array.from({ length: count }, (_, column) => [`c${column}`, valueOf(column)]));
}

const plainValue = (i: number, column: number): unknown =>
  [Math.floor(chance(i, column) * 1e6), chance(i, column), pick(words, i, column)][column % 3];

/** Like the rows of `io_peers.py make`, for runs that make theirs as they go. */
export function catalogRow(i: number): Row {
  return {
    table_catalog: 'warehouse',
    table_schema: `schema_${Math.floor(i / 20_000)}`,
    table_name: `${pick(words, Math.floor(i / 20), 1)}_${Math.floor(i / 20)}`,
    column_name: `${pick(words, i, 2)}_${pick(words, i, 3)}_${i % 20}`,
    ordinal_position: (i % 20) + 1,
    data_type: pick(types, i, 4),
    is_nullable: chance(i, 5) < 0.5 ? 'YES' : 'NO',
    column_default: chance(i, 6) < 0.8 ? null : `'${Math.floor(chance(i, 7) * 1e6)}'::text`,
    remarks: chance(i, 8) < 0.6 ? null : sentence(words, i, 6),
    max_length: chance(i, 9) < 0.5 ? null : Math.floor(chance(i, 10) * 4000),
    score: chance(i, 11),
    is_primary: i % 20 === 0,
  };
}

export interface Shape {
  readonly rowCount: number;
  readonly row: (index: number) => Row;
}

/** Kinds of data other than the catalog's, to show whether a ratio holds beyond it. */
export const shapes: Record<string, Shape> = {
  '500 columns': { rowCount: 10_000, row: (i) => columns(500, (column) => plainValue(i, column)) },
  nested: {
    rowCount: 300_000,
    row: (i) => ({
      id: i,
      owner: { name: pick(words, i, 1), score: chance(i, 2) },
      lines: Array.from({ length: i % 5 }, (_, line) => ({ item: pick(words, i, line), count: line })),
    }),
  },
  'long non-ASCII text': { rowCount: 50_000, row: (i) => ({ id: i, text: sentence(phrases, i, 60) }) },
  'mostly null': {
    rowCount: 300_000,
    row: (i) =>
      columns(20, (column) => (i === 0 || chance(i, column + 99) < 0.05 ? plainValue(i, column) : null)),
  },
  'unique ids': {
    rowCount: 400_000,
    row: (i) => ({
      id: [1, 2, 3, 4].map((salt) => hex(i, salt)).join('-'),
      stamp: 1_700_000_000 + 97 * i,
      ok: chance(i, 5) < 0.9,
      price: Math.round(chance(i, 6) * 1e5) / 100,
      url: `https://example.com/${pick(words, i, 7)}/${hex(i, 8)}`,
      delta: Math.floor(chance(i, 9) * 2000) - 1000,
    }),
  },
  'escaped text': {
    rowCount: 200_000,
    row: (i) => ({
      id: i,
      body: `He said "${sentence(words, i, 5)}"\n\tC:\\${sentence(words, i + 1, 14)}`,
      tags: [pick(words, i, 1), pick(words, i, 2)],
    }),
  },
  'float vectors': {
    rowCount: 30_000,
    row: (i) => ({ id: i, vector: Array.from({ length: 96 }, (_, salt) => 2 * chance(i, salt) - 1) }),
  },
  '100 rows': { rowCount: 100, row: catalogRow },
};

export function* batchesOf({ rowCount, row }: Shape, size = 10_000): Generator<Row[]> {
  for (let start = 0; start < rowCount; start += size) {
    yield Array.from({ length: Math.min(size, rowCount - start) }, (_, index) => row(start + index));
  }
}
