/** Brings Arrow data into the forms that Parquet holds and other readers understand. */
import { batchOf, castBatch } from '@quarrykit/io-core';
import { QuarrykitError } from '@quarrykit/objectstore';
import {
  Data,
  DataType,
  DateDay,
  IntervalUnit,
  type RecordBatch,
  RecordBatchStreamWriter,
  Schema,
  TimeMillisecond,
  Timestamp,
  TimeUnit,
  Type,
  type Field,
} from 'apache-arrow';
import { mapLeaves, plainForm } from './leaf-fields.js';

function refusal(type: DataType): string | undefined {
  if (DataType.isStruct(type)) return 'an object that never has a key. Give it one, or leave the column out';
  if (DataType.isUnion(type)) return 'a union. Store it as a struct';
  if (DataType.isInterval(type) && type.unit === IntervalUnit.MONTH_DAY_NANO) {
    return 'an interval in nanoseconds. Store it as a struct or as text';
  }
  return undefined;
}

/** Parquet has no type for these, and other readers would see plain integers. */
function portable(type: DataType): DataType {
  if (DataType.isDate(type)) return new DateDay();
  if (DataType.isTime(type) && type.unit === TimeUnit.SECOND) return new TimeMillisecond();
  if (DataType.isTimestamp(type) && type.unit === TimeUnit.SECOND) {
    return new Timestamp(TimeUnit.MILLISECOND, type.timezone);
  }
  return type;
}

/** The schema that the file will have, or an error that names a column that Parquet cannot hold. */
export function writableSchema({ fields, metadata }: Schema): Schema {
  const writable = (column: Field<DataType>): Field =>
    mapLeaves(column, (leaf) => {
      const reason = refusal(leaf.type);
      if (!reason) return leaf.clone({ type: portable(plainForm(leaf.type)) });
      const message = `Parquet cannot hold column ${JSON.stringify(column.name)}: it has ${reason}.`;
      throw new QuarrykitError('UNSUPPORTED_TYPE', message);
    });
  return new Schema(fields.map(writable), metadata);
}

/** Arrow JS loses the null count of a sliced Null column, unless it has a bitmap to count from. */
function withCountableNulls<T extends DataType>(data: Data<T>): Data<T> {
  const { type, offset, length } = data;
  if (DataType.isNull(type)) {
    return new Data<T>(type, 0, length, length, [
      undefined,
      undefined,
      new Uint8Array(Math.ceil(length / 8)),
    ]);
  }
  if (data.children.length === 0) return data;
  return data.clone<T>(type, offset, length, undefined, undefined, data.children.map(withCountableNulls));
}

const FLAT_TYPES = [Type.Bool, Type.Int, Type.Float, Type.Timestamp, Type.Date, Type.Utf8, Type.Binary];

/** The bits of a slice, moved to the start of a byte. */
function bitsOf(bitmap: Uint8Array, { offset, length }: Data): Uint8Array {
  const [first, shift] = [offset >> 3, offset & 7];
  const bits = new Uint8Array(Math.ceil(length / 64) * 8);
  for (let at = 0; 8 * at < length; at++)
    bits[at] = (bitmap[first + at]! >> shift) | ((bitmap[first + at + 1] ?? 0) << (8 - shift));
  return bits;
}

/** Arrow JS moves the bitmaps of a slice that starts within a byte a bit at a time, by way of an iterator. */
function withWholeBytes(data: Data): Data {
  const { type, length, nullCount } = data;
  if (data.offset % 8 === 0 || !FLAT_TYPES.includes(type.typeId)) return data;
  const values = data.values as Uint8Array;
  return new Data(type, 0, length, nullCount, [
    data.valueOffsets,
    type.typeId === Type.Bool ? bitsOf(values, data) : values,
    nullCount > 0 ? bitsOf(data.nullBitmap, data) : undefined,
  ]);
}

/** The batch with the schema that `writableSchema` gave. */
export function writableBatch(batch: RecordBatch, schema: Schema): RecordBatch {
  if (schema.fields.length === 0) {
    throw new QuarrykitError('UNSUPPORTED_TYPE', 'Parquet cannot hold rows that have no columns.');
  }
  const { children } = castBatch(batch, schema).data;
  return batchOf(schema, batch.numRows, children.map(withCountableNulls).map(withWholeBytes));
}

/** Batches of this schema as an Arrow IPC stream. */
export function toIpc(schema: Schema, batches: readonly RecordBatch[]): Uint8Array {
  const writer = new RecordBatchStreamWriter();
  writer.reset(undefined, schema);
  for (const batch of batches) writer.write(batch);
  return writer.finish().toUint8Array(true);
}
