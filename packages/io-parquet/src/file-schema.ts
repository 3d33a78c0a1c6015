import { DataType, Field, RecordBatchReader, RecordBatchStreamWriter, Schema } from 'apache-arrow';
import { decodeSchema } from './codec.js';
import { MAGIC, serializeFooter, type Footer, type SchemaElement } from './footer.js';

/** A top-level column, as Parquet and Arrow each see it. */
export interface Column {
  readonly field: Field<DataType>;
  /** Its part of the footer's schema. */
  readonly elements: readonly SchemaElement[];
  /** The positions of its chunks in each row group. */
  readonly leaves: readonly number[];
}

/** Under this key, Arrow writers record what Parquet's types cannot say, such as a time zone. */
const ARROW_SCHEMA = 'ARROW:schema';

export function isLeaf(element: SchemaElement): boolean {
  return element.type !== undefined && !element.childCount;
}

function arrowSchemaOf(footer: Footer): Schema {
  const file = Buffer.concat([MAGIC, serializeFooter({ ...footer, rowCount: 0n, rowGroups: [] })]);
  return RecordBatchReader.from(decodeSchema(file)).open().schema;
}

/** The file's Arrow schema. A recorded one that is damaged, or too new for Arrow JS, is set aside. */
export function readSchema(footer: Footer): Schema {
  try {
    return arrowSchemaOf(footer);
  } catch {
    const keyValues = footer.keyValues?.filter(({ key }) => Buffer.from(key).toString() !== ARROW_SCHEMA);
    return arrowSchemaOf({ ...footer, keyValues });
  }
}

export function columnsOf(footer: Footer, schema: Schema): Column[] {
  let next = 1;
  let nextLeaf = 0;
  return schema.fields.map((field: Field<DataType>) => {
    const start = next;
    for (let pending = 1; pending > 0; pending--) pending += footer.schema[next++]!.childCount ?? 0;
    const elements = footer.schema.slice(start, next);
    return { field, elements, leaves: elements.filter(isLeaf).map(() => nextLeaf++) };
  });
}

/** The footer of a file with only these columns and no rows, which asks the decoder for their Arrow types. */
export function footerFor(footer: Footer, columns: readonly Column[]): Footer {
  const writer = new RecordBatchStreamWriter();
  writer.reset(undefined, new Schema(columns.map(({ field }) => field)));
  const recorded = Buffer.from(writer.finish().toUint8Array(true)).toString('base64');
  return {
    version: footer.version,
    schema: [{ ...footer.schema[0]!, childCount: columns.length }, ...columns.flatMap(({ elements }) => elements)],
    rowCount: 0n,
    rowGroups: [],
    keyValues: [{ key: Buffer.from(ARROW_SCHEMA), value: Buffer.from(recorded) }],
    createdBy: footer.createdBy,
  };
}
