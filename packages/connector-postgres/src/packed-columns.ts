// The server and the driver both pay for every row and field, so a table's columns come as one row. It has a
// character for each column, whose bits are its marks, and lists of text joined by NUL, which no text can hold.

import { batchFromRows, batchOf } from '@quarrykit/io-core';
import type { RowGroup } from '@quarrykit/sql-extraction';
import { Bool, Field, Int32, makeData, Schema, Utf8, type Data, type RecordBatch } from 'apache-arrow';

export const marks = {
  nullable: 1,
  identity: 2,
  generated: 4,
  defaulted: 8,
  commented: 16,
  /** A dropped column keeps its position, and has only the mark `slot`. */
  live: 32,
  slot: 64,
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
  for (let column = 0; column < all.length; column++)
    if (all[column]! & mark) bits[column >> 3]! |= 1 << (column & 7);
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

/** Deals each table's list out to its columns that have the mark. The others are null, and so is an empty item. */
function deal({ marks: all, ends }: Layout, { values, valueOffsets: from }: Data<Utf8>, mark: number): Texts {
  const texts = {
    data: new Uint8Array(from[ends.length]! - from[0]!),
    valueOffsets: new Int32Array(all.length + 1),
    nullBitmap: new Uint8Array((all.length + 7) >> 3),
  };
  const { data, valueOffsets, nullBitmap } = texts;
  for (let table = 0, column = 0, to = 0; table < ends.length && data.length > 0; table++) {
    const end = from[table + 1]!;
    for (let at = from[table]!; column < ends[table]!; valueOffsets[++column] = to) {
      if (!(all[column]! & mark)) continue;
      for (; at < end && values[at] !== 0; at++) data[to++] = values[at]!;
      at++;
      if (to > valueOffsets[column]!) nullBitmap[column >> 3]! |= 1 << (column & 7);
    }
  }
  return texts;
}

/** Turns the rows of `sql.packedColumns` into a row for each column. */
export function unpackColumns(group: RowGroup): RowGroup {
  if (!('numRows' in group)) return group.length > 0 ? unpackColumns(textBatch(group)) : group;
  const field = (name: string): Data<Utf8> => group.getChild(name)!.data[0] as Data<Utf8>;
  const layout = layoutOf(field('marks'));
  const { length } = layout.marks;
  const text = (texts: Texts): Data => makeData({ type: new Utf8(), length, ...texts });
  const place = (name: string): Data => text(repeat(layout, field(name)));
  const list = (name: string, mark: number): Data => text(deal(layout, field(name), mark));
  const flag = (mark: number): Data => makeData({ type: new Bool(), length, data: bitsOf(layout, mark) });
  const columns = Object.entries({
    table_catalog: place('table_catalog'),
    table_schema: place('table_schema'),
    table_name: place('table_name'),
    column_name: list('packed_names', marks.live),
    ordinal_position: makeData({ type: new Int32(), data: layout.positions }),
    data_type: list('packed_types', marks.live),
    is_nullable: flag(marks.nullable),
    is_identity: flag(marks.identity),
    is_generated: flag(marks.generated),
    column_default: list('packed_defaults', marks.defaulted),
    generation_expression: list('packed_expressions', marks.generated),
    remarks: list('packed_remarks', marks.commented),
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
