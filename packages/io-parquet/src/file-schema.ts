import {
  DataType,
  type Field,
  RecordBatchReader,
  RecordBatchStreamWriter,
  Schema,
  Timestamp,
  Type,
} from 'apache-arrow';
import { withExtension } from './annotations.js';
import { decodeSchema } from './codec.js';
import {
  isLeaf,
  MAGIC,
  Repetition,
  serializeFooter,
  UTF8,
  type Footer,
  type SchemaElement,
} from './footer.js';
import { leavesOf, mapLeaves, plainForm } from './leaf-fields.js';

/** A column of plain values, of which nested columns are made. */
export interface Leaf {
  /** The position of its chunk in each row group. */
  readonly index: number;
  readonly element: SchemaElement;
  /** Whether it is within a list or map. */
  readonly isRepeated: boolean;
}

/** A top-level column, as Parquet and Arrow each see it. */
export interface Column {
  readonly field: Field<DataType>;
  /** Its part of the footer's schema. */
  readonly elements: readonly SchemaElement[];
  readonly leaves: readonly Leaf[];
}

/** Under this key, Arrow writers record what Parquet's types cannot say, such as a time zone. */
export const ARROW_SCHEMA = 'ARROW:schema';

function arrowSchemaOf(footer: Footer): Schema {
  if (!footer.schema.some(isLeaf)) return new Schema([]);
  const file = Buffer.concat([MAGIC, serializeFooter({ ...footer, rowGroups: [], columnOrders: undefined })]);
  return RecordBatchReader.from(decodeSchema(file)).open().schema;
}

/** A recorded Arrow schema that is damaged, or too new for Arrow JS, is set aside. */
function bestArrowSchemaOf(footer: Footer): Schema {
  try {
    return arrowSchemaOf(footer);
  } catch (error) {
    const keyValues = footer.keyValues?.filter(({ key }) => Buffer.from(key).toString() !== ARROW_SCHEMA);
    if (keyValues?.length === footer.keyValues?.length) throw error;
    return arrowSchemaOf({ ...footer, keyValues });
  }
}

/** The leaves of the recorded Arrow schema, if there is one that can be read. */
function recordedLeaves({ keyValues }: Footer): Field<DataType>[] {
  const recorded = keyValues?.find(({ key }) => Buffer.from(key).toString() === ARROW_SCHEMA)?.value;
  try {
    const bytes = Buffer.from(Buffer.from(recorded ?? []).toString(), 'base64');
    return RecordBatchReader.from(bytes).open().schema.fields.flatMap(leavesOf);
  } catch {
    return [];
  }
}

/** The file's columns, given the field of each. */
export function columnsOf(footer: Footer, fields: readonly Field[]): Column[] {
  let next = 1;
  let leafCount = 0;
  const takeLeaves = (inList: boolean): Leaf[] => {
    const element = footer.schema[next++]!;
    const isRepeated = inList || element.repetition === Repetition.repeated;
    if (isLeaf(element)) return [{ index: leafCount++, element, isRepeated }];
    return Array.from({ length: element.childCount ?? 0 }, () => takeLeaves(isRepeated)).flat();
  };
  const columns: Column[] = [];
  while (columns.length < fields.length) {
    const start = next;
    const leaves = takeLeaves(false);
    const field = fields[columns.length] as Field<DataType>;
    // A group with no leaves holds no data, and has no Arrow field.
    if (leaves.length > 0) columns.push({ field, elements: footer.schema.slice(start, next), leaves });
  }
  return columns;
}

function mapColumn(column: Column, map: (field: Field<DataType>, leaf: Leaf) => Field<DataType>): Column {
  let next = 0;
  return { ...column, field: mapLeaves(column.field, (field) => map(field, column.leaves[next++]!)) };
}

/** The column with the type that `typeOf` gives each of its leaves. */
export function retyped(column: Column, typeOf: (type: DataType, leaf: Leaf) => DataType): Column {
  return mapColumn(column, (field, leaf) => {
    const type = typeOf(field.type, leaf);
    return type === field.type ? field : field.clone({ type });
  });
}

export function readSchema(footer: Footer): { columns: Column[]; metadata: Map<string, string> } {
  const { fields, metadata } = bestArrowSchemaOf(footer);
  let recorded: Field<DataType>[] | undefined;
  const typeOf = (type: DataType, { index }: Leaf): DataType => {
    if (!DataType.isTimestamp(type) || !type.timezone) return plainForm(type);
    // The codec forgets the recorded zone where the writer stored another unit, as it must for seconds.
    const original = (recorded ??= recordedLeaves(footer))[index]?.type;
    return DataType.isTimestamp(original) && original.timezone
      ? new Timestamp(type.unit, original.timezone)
      : type;
  };
  const columns = columnsOf(footer, fields).map((column) =>
    mapColumn(retyped(column, typeOf), (field, { element }) => withExtension(field, element)),
  );
  return { columns, metadata };
}

/** Whether the decoder gives a column its Arrow type without being asked. */
function isSelfEvident({ field: { type }, elements: [element] }: Column): boolean {
  if (DataType.isUtf8(type)) return element!.convertedType === UTF8;
  return [Type.Int, Type.Float, Type.Bool, Type.Binary].includes(type.typeId);
}

function recordOf(columns: readonly Column[]): Footer['keyValues'] {
  const writer = new RecordBatchStreamWriter();
  writer.reset(undefined, new Schema(columns.map(({ field }) => field)));
  const recorded = Buffer.from(writer.finish().toUint8Array(true)).toString('base64');
  return [{ key: Buffer.from(ARROW_SCHEMA), value: Buffer.from(recorded) }];
}

/** The footer of a file with only these columns and no rows, which asks the decoder for their Arrow types. */
export function footerFor(footer: Footer, columns: readonly Column[]): Footer {
  return {
    version: footer.version,
    schema: [
      { ...footer.schema[0]!, childCount: columns.length },
      ...columns.flatMap(({ elements }) => elements),
    ],
    rowCount: 0n,
    rowGroups: [],
    keyValues: columns.every(isSelfEvident) ? undefined : recordOf(columns),
    createdBy: footer.createdBy,
  };
}
