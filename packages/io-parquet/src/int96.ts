/**
 * An INT96 timestamp has nanoseconds and any year, but Arrow's 64 bits hold only one of those: nanoseconds
 * from 1677 to 2262, or microseconds beyond. The decoder wraps around in silence, so the unit is chosen here.
 */
import type { ByteSource } from '@quarrykit/io-core';
import { DataType, Timestamp, TimeUnit, type Data } from 'apache-arrow';
import { type Column, retyped } from './file-schema.js';
import { hasKey, PhysicalType, type Footer } from './footer.js';
import { readBatches } from './read-batches.js';

const BATCH_ROWS = 65_536;

function inUnit(column: Column, unit: TimeUnit): Column {
  return retyped(column, (type, { element }) =>
    element.type === PhysicalType.int96
      ? new Timestamp(unit, DataType.isTimestamp(type) ? type.timezone : null)
      : type,
  );
}

function leafData(data: Data): Data[] {
  return data.children.length > 0 ? data.children.flatMap(leafData) : [data];
}

/** Decodes the column in both units. The two readings differ where either unit loses something. */
async function exactUnit(source: ByteSource, footer: Footer, column: Column): Promise<TimeUnit> {
  const both = [TimeUnit.NANOSECOND, TimeUnit.MICROSECOND].map((unit) => {
    const {
      field,
      elements: [top, ...rest],
      leaves,
    } = inUnit(column, unit);
    const name = TimeUnit[unit];
    return {
      field: field.clone({ name }),
      elements: [{ ...top!, name: Buffer.from(name) }, ...rest],
      leaves,
    };
  });
  let isFar = false;
  let isFine = false;
  for await (const { data } of readBatches(source, footer, both, footer.rowGroups, BATCH_ROWS)) {
    const [fine, coarse] = data.children.map(leafData) as [Data[], Data[]];
    for (const [index, leaf] of fine.entries()) {
      if (column.leaves[index]?.element.type !== PhysicalType.int96) continue;
      const nanos = leaf.values as BigInt64Array;
      const micros = coarse[index]!.values as BigInt64Array;
      for (let row = 0; row < leaf.length; row++) {
        const difference = nanos[row]! - micros[row]! * 1000n;
        if (difference === 0n || !leaf.getValid(row)) continue;
        const rest = BigInt.asIntN(64, difference);
        isFar ||= rest !== difference;
        isFine ||= rest !== 0n;
      }
    }
  }
  if (!isFar) return TimeUnit.NANOSECOND;
  if (!isFine) return TimeUnit.MICROSECOND;
  const name = JSON.stringify(column.field.name);
  throw new Error(
    `column ${name} has both nanoseconds and years outside 1677 to 2262, which no Arrow type holds`,
  );
}

/** Gives INT96 timestamps the unit that holds all of their values. */
export async function withExactInt96(source: ByteSource, footer: Footer, column: Column): Promise<Column> {
  if (!column.leaves.some(({ element }) => element.type === PhysicalType.int96)) return column;
  // Spark has only microseconds. Its files need no scan, and agree with each other whatever their dates.
  const isSpark = hasKey(footer, 'org.apache.spark.');
  return inUnit(column, isSpark ? TimeUnit.MICROSECOND : await exactUnit(source, footer, column));
}
