import { columnValues, type ColumnBounds, isText, valueType } from '@quarrykit/io-core';
import { Data, DataType, DateUnit, RecordBatch, Type } from 'apache-arrow';
import { isUtf8 } from 'node:buffer';
import type { Column } from './file-schema.js';
import { PhysicalType, type Footer, type RowGroup } from './footer.js';

type Bound = NonNullable<ColumnBounds['min']>;

const FIXED_WIDTH_TYPES = [
  Type.Bool,
  Type.Int,
  Type.Float,
  Type.Decimal,
  Type.Date,
  Type.Time,
  Type.Timestamp,
];

function textBound(bytes: Uint8Array): string | undefined {
  // A bound that was cut within a character is not text.
  return isUtf8(bytes) ? Buffer.from(bytes).toString() : undefined;
}

/** Decodes a bound as a one-row Arrow column, so that it comes out exactly as the values in rows do. */
function fixedWidthBound(bytes: Uint8Array, type: DataType, isBigEndian: boolean): Bound | undefined {
  const littleEndian = isBigEndian ? bytes.toReversed() : bytes;
  const slot = new Uint8Array(Math.max(32, bytes.length)).fill(littleEndian.at(-1)! < 0x80 ? 0 : 0xff);
  slot.set(littleEndian);
  const values = new (type.ArrayType as Uint8ArrayConstructor)(slot.buffer, 0, 32 / bytesPerElement(type));
  const batch = new RecordBatch({ bound: new Data(type, 0, 1, 0, [undefined, values]) });
  const bound = columnValues(batch, 'bound')[0] as Bound;
  // Dates are compared as text, which is in order only for years of four digits.
  if (DataType.isDate(type) && !/^\d{4}-/.test(bound as string)) return undefined;
  return Number.isNaN(bound.valueOf()) ? undefined : bound;
}

function bytesPerElement(type: DataType): number {
  return (type.ArrayType as Uint8ArrayConstructor).BYTES_PER_ELEMENT;
}

function boundOf(bytes: Uint8Array | undefined, { field, leaves }: Column): Bound | undefined {
  const type = valueType(field.type);
  const physical = leaves[0]!.element.type;
  if (!bytes || physical === PhysicalType.int96) return undefined;
  if (isText(type)) return textBound(bytes);
  if (!FIXED_WIDTH_TYPES.includes(type.typeId) || bytes.length === 0) return undefined;
  if (DataType.isDate(type) && type.unit !== DateUnit.DAY) return undefined;
  const isBytes = physical === PhysicalType.bytes || physical === PhysicalType.fixedBytes;
  try {
    return fixedWidthBound(bytes, type, isBytes && DataType.isDecimal(type));
  } catch {
    // A value that rows cannot hold, such as a year past the end of `Date`, bounds nothing.
    return undefined;
  }
}

/** What a row group's statistics prove about a column of plain values. A float's bounds leave NaN out. */
export function boundsOf(footer: Footer, group: RowGroup, column: Column): ColumnBounds | undefined {
  const leaf = column.leaves[0]!;
  const statistics = group.columns[leaf.index]?.metadata.statistics;
  if (!statistics || column.elements.length > 1 || leaf.isRepeated) return undefined;
  const { nullCount } = statistics;
  const nulls =
    nullCount === undefined ? {} : { hasNulls: nullCount > 0n, allNull: nullCount === group.rowCount };
  // Without the type's own order, a writer may have compared unsigned values or text as signed.
  if (!footer.columnOrders?.[leaf.index]?.field_1) return nulls;
  const [min, max] = [boundOf(statistics.min, column), boundOf(statistics.max, column)];
  return min === undefined || max === undefined ? nulls : { ...nulls, min, max };
}
