import { DataType, Field, Int64, type RecordBatch, Schema, Utf8 } from 'apache-arrow';
import {
  batchFromRows,
  batchOf,
  castBatch,
  type DeclaredSchema,
  type Row,
  takeRows,
} from '../arrow/index.js';
import { partitionOf } from '../folder/partitions.js';
import { declaredFields, fieldOf, parseSchema, valueType } from '../schemas.js';
import type { DataFile, Snapshot } from './snapshot.js';

const INTEGER = /^(0|-?[1-9]\d{0,17})$/;

/** `007` stays text, since reading it as a number would lose its zeros. */
function inferType(texts: readonly (string | null)[]): DataType {
  return texts.every((text) => text === null || INTEGER.test(text)) ? new Int64() : new Utf8();
}

/** Text that does not fit the type stays text, for `batchFromRows` to refuse. */
function parse(text: string | null, type: DataType): unknown {
  if (text === null) return null;
  if (DataType.isInt(type) && /^-?\d+$/.test(text))
    return Number.isSafeInteger(Number(text)) ? Number(text) : BigInt(text);
  if (DataType.isFloat(type) && text.trim() !== '' && !Number.isNaN(Number(text))) return Number(text);
  if (DataType.isBool(type) && /^(true|false)$/i.test(text)) return text.toLowerCase() === 'true';
  return text;
}

/** The columns that Hive-style folder names hold. Types are declared, or else as written, or else inferred. */
export class PartitionColumns {
  readonly schema: Schema;

  constructor({ files, manifests }: Snapshot, declared: DeclaredSchema | undefined) {
    const partitions = files.map(({ name }) => partitionOf(name));
    const written = [...new Set(manifests.flatMap(({ partitionSchema }) => partitionSchema ?? []))];
    const known = [...declaredFields(declared), ...written.flatMap((it) => parseSchema(it).fields)];
    const names = new Set(partitions.flatMap((partition) => [...partition.keys()]));
    this.schema = new Schema(
      [...names].map((name) => {
        const field = (known as Field<DataType>[]).find(
          (it) => it.name === name && !DataType.isNull(it.type),
        );
        const type = field ? valueType(field.type) : inferType(partitions.map((it) => it.get(name) ?? null));
        return new Field(name, type, true);
      }),
    );
  }

  /** The values that a file's own folders give. */
  valuesOf({ name }: DataFile): Row {
    const entries = [...partitionOf(name)].map(([column, text]) => [
      column,
      parse(text, fieldOf(this.schema, column)!.type),
    ]);
    return Object.fromEntries(entries) as Row;
  }

  /** Adds the columns to rows, in place, except any that a row holds itself. */
  addToRows(rows: readonly Row[], file: DataFile): void {
    const values = new Map(Object.entries(this.valuesOf(file)));
    for (const { name } of this.schema.fields) {
      const property = {
        value: values.get(name) ?? null,
        enumerable: true,
        writable: true,
        configurable: true,
      };
      for (const row of rows) {
        if (!(name in row)) row[name] = property.value;
        else if (!Object.hasOwn(row, name)) Object.defineProperty(row, name, property);
      }
    }
  }

  /** Adds the columns to a batch, except any that the file holds itself. */
  addTo(batch: RecordBatch, file: DataFile): RecordBatch {
    const fields = this.schema.fields.filter(({ name }) => !fieldOf(batch.schema, name));
    if (fields.length === 0) return batch;
    const one = castBatch(batchFromRows([this.valuesOf(file)], { schema: this.schema }), new Schema(fields));
    const added = takeRows(one, new Array<number>(batch.numRows).fill(0));
    const schema = new Schema([...batch.schema.fields, ...added.schema.fields]);
    const children = [...batch.data.children, ...added.data.children];
    return batchOf(schema, batch.numRows, children);
  }
}
