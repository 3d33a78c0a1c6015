// The server and the driver both pay for every row and field, so a table's columns come as one row. It has a
// character for each column, whose bits are its marks, and lists of text joined by NUL, which no text can hold.
// Names and types have an item for every column. Expressions and comments, which many lack, are numbered.

import { batchFromRows, batchOf, setBit } from '@quarrykit/io-core';
import type { RowGroup } from '@quarrykit/sql-extraction';
import { Bool, Field, Int32, makeData, Schema, Utf8, type Data, type RecordBatch } from 'apache-arrow';

export const marks = {
  nullable: 1,
  identity: 2,
  generated: 4,
  defaulted: 8,
  /** A dropped column keeps its position, and has only the mark `slot`. */
  live: 16,
  slot: 32,
} as const;

/** The live columns of some tables. Those of table `t` end at `ends[t]`. */
interface Layout {
  readonly marks: Uint8Array;
  readonly positions: Int32Array;
  readonly ends: Int32Array;
}

function layoutOf({ length, values, valueOffsets }: Data<Utf8>): Layout {
  const size = valueOffsets[length]! - valueOffsets[0]!;
  const [live, positions, ends] = [new Uint8Array(size), new Int32Array(size), new Int32Array(length)];
  let column = 0;
  for (let table = 0; table < length; table++) {
    for (let start = valueOffsets[table]!, at = start; at < valueOffsets[table + 1]!; at++) {
      if (!(values[at]! & marks.live)) continue;
      live[column] = values[at]!;
      positions[column++] = at - start + 1;
    }
    ends[table] = column;
  }
  return { marks: live.subarray(0, column), positions: positions.subarray(0, column), ends };
}

/** The buffers of a text column. */
interface Texts {
  readonly data: Uint8Array;
  readonly valueOffsets: Int32Array;
  readonly nullBitmap?: Uint8Array;
}

function bitsOf({ marks: all }: Layout, mark: number): Uint8Array {
  const bits = new Uint8Array((all.length + 7) >> 3);
  for (let column = 0; column < all.length; column++) if (all[column]! & mark) setBit(bits, column);
  return bits;
}

/** Gives every column its table's text. */
function repeat({ marks: all, ends }: Layout, { values, valueOffsets: from }: Data<Utf8>): Texts {
  const sizeOf = (table: number): number => from[table + 1]! - from[table]!;
  const size = ends.reduce((sum, end, table) => sum + (end - (ends[table - 1] ?? 0)) * sizeOf(table), 0);
  const texts = { data: new Uint8Array(size), valueOffsets: new Int32Array(all.length + 1) };
  const { data, valueOffsets } = texts;
  for (let table = 0, column = 0, to = 0; table < ends.length; table++) {
    const [start, end] = [from[table]!, from[table + 1]!];
    for (; column < ends[table]!; valueOffsets[++column] = to)
      for (let at = start; at < end; at++) data[to++] = values[at]!;
  }
  return texts;
}

/** Room for all the items of these lists, with every column null. */
function roomFor({ marks: all }: Layout, { length, valueOffsets: from }: Data<Utf8>): Required<Texts> {
  return {
    data: new Uint8Array(from[length]! - from[0]!),
    valueOffsets: new Int32Array(all.length + 1),
    nullBitmap: new Uint8Array((all.length + 7) >> 3),
  };
}

/** Deals out lists that have an item for each column. An empty item is null. */
function deal(layout: Layout, lists: Data<Utf8>): Texts {
  const { ends } = layout;
  const { values, valueOffsets: from } = lists;
  const texts = roomFor(layout, lists);
  const { data, valueOffsets, nullBitmap } = texts;
  for (let table = 0, column = 0, to = 0; table < ends.length; table++) {
    const end = from[table + 1]!;
    for (let at = from[table]!; column < ends[table]!; at++, valueOffsets[++column] = to) {
      for (; at < end && values[at] !== 0; at++) data[to++] = values[at]!;
      if (to > valueOffsets[column]!) setBit(nullBitmap, column);
    }
  }
  return texts;
}

const [ZERO, COLON] = [0x30, 0x3a];

/**
 * Deals out lists whose items start with a position and a colon, in order. An item is passed over unless the column at
 * its position has the mark.
 */
function dealNumbered(layout: Layout, lists: Data<Utf8>, mark: number): Texts {
  const { marks: all, positions, ends } = layout;
  const { values, valueOffsets: from } = lists;
  const texts = roomFor(layout, lists);
  const { data, valueOffsets, nullBitmap } = texts;
  for (let table = 0, column = 0, to = 0; table < ends.length && data.length > 0; table++) {
    const end = from[table + 1]!;
    const columnsEnd = ends[table]!;
    for (let at = from[table]!; at < end; at++) {
      let position = 0;
      for (; at < end && values[at] !== COLON; at++) position = 10 * position + values[at]! - ZERO;
      while (column < columnsEnd && positions[column]! < position) valueOffsets[++column] = to;
      const start = to;
      for (at++; at < end && values[at] !== 0; at++) data[to++] = values[at]!;
      if (column < columnsEnd && positions[column] === position && all[column]! & mark)
        setBit(nullBitmap, column);
      else to = start;
    }
    while (column < columnsEnd) valueOffsets[++column] = to;
  }
  return { ...texts, data: data.slice(0, valueOffsets[all.length]) };
}

/** Turns the rows of `sql.packedColumns` into a row for each column. */
export function unpackColumns(group: RowGroup): RowGroup {
  if (!('numRows' in group)) return group.length > 0 ? unpackColumns(textBatch(group)) : group;
  const field = (name: string): Data<Utf8> => group.getChild(name)!.data[0] as Data<Utf8>;
  const layout = layoutOf(field('marks'));
  const { length } = layout.marks;
  const text = (texts: Texts): Data => makeData({ type: new Utf8(), length, ...texts });
  const place = (name: string): Data => text(repeat(layout, field(name)));
  const list = (name: string): Data => text(deal(layout, field(name)));
  const numbered = (name: string, mark: number): Data => text(dealNumbered(layout, field(name), mark));
  const flag = (mark: number): Data => makeData({ type: new Bool(), length, data: bitsOf(layout, mark) });
  const columns = Object.entries({
    table_catalog: place('table_catalog'),
    table_schema: place('table_schema'),
    table_name: place('table_name'),
    column_name: list('packed_names'),
    ordinal_position: makeData({ type: new Int32(), data: layout.positions }),
    data_type: list('packed_types'),
    is_nullable: flag(marks.nullable),
    is_identity: flag(marks.identity),
    is_generated: flag(marks.generated),
    column_default: numbered('packed_expressions', marks.defaulted),
    generation_expression: numbered('packed_expressions', marks.generated),
    remarks: numbered('packed_remarks', marks.live),
  });
  const schema = new Schema(columns.map(([name, { type }]) => new Field(name, type, true)));
  return batchOf(
    schema,
    length,
    columns.map(([, data]) => data),
  );
}

function textBatch(rows: readonly object[]): RecordBatch {
  const schema = Object.fromEntries(Object.keys(rows[0]!).map((name) => [name, new Utf8()]));
  return batchFromRows(rows, { schema });
}
