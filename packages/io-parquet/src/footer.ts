/**
 * The parts of parquet.thrift that we use. Statistics stay as bytes, so a footer is rewritten without loss.
 * Pointers to page indexes and Bloom filters are left out, since they would not survive moving a row group.
 */
import type { ByteSource } from '@quarrykit/io-core';
import {
  integerType,
  readStruct,
  withEmptyList,
  writeStruct,
  type Layout,
  type RawStruct,
} from './thrift.js';

export const PhysicalType = { boolean: 0, int32: 1, int64: 2, int96: 3, bytes: 6, fixedBytes: 7 } as const;
export const PageType = { data: 0, dictionary: 2, dataV2: 3 } as const;
export const Repetition = { required: 0, optional: 1, repeated: 2 } as const;
/** `PLAIN_DICTIONARY` and `RLE_DICTIONARY`. */
export const DICTIONARY_ENCODINGS = [2, 8];
/** The converted type of text. */
export const UTF8 = 0;

export interface SchemaElement {
  /** Only a leaf has one. */
  readonly type?: number;
  readonly repetition?: number;
  readonly name: Uint8Array;
  readonly childCount?: number;
  readonly convertedType?: number;
  readonly logicalType?: RawStruct;
}

interface Statistics {
  readonly nullCount?: bigint;
  readonly max?: Uint8Array;
  readonly min?: Uint8Array;
}

interface ColumnMetadata {
  readonly type: number;
  readonly encodings: readonly number[];
  readonly path: readonly Uint8Array[];
  readonly codec: number;
  readonly valueCount: bigint;
  readonly uncompressedSize: bigint;
  readonly compressedSize: bigint;
  readonly dataPageOffset: bigint;
  readonly dictionaryPageOffset?: bigint;
  readonly statistics?: Statistics;
  readonly pageCounts?: readonly { readonly type: number; readonly encoding: number }[];
  readonly sizes?: { readonly unencodedBytes?: bigint };
}

export interface ColumnChunk {
  readonly filePath?: Uint8Array;
  readonly fileOffset: bigint;
  readonly metadata: ColumnMetadata;
  readonly encryption?: RawStruct;
}

export interface RowGroup {
  /** One for each leaf of the schema. */
  readonly columns: readonly ColumnChunk[];
  readonly uncompressedSize: bigint;
  readonly rowCount: bigint;
}

export interface Footer {
  readonly version: number;
  /** The schema's tree, depth first, from its root. */
  readonly schema: readonly SchemaElement[];
  readonly rowCount: bigint;
  readonly rowGroups: readonly RowGroup[];
  readonly keyValues?: readonly { readonly key: Uint8Array; readonly value?: Uint8Array }[];
  readonly createdBy?: Uint8Array;
  readonly columnOrders?: readonly RawStruct[];
}

const element: Layout = {
  type: 1,
  typeLength: 2,
  repetition: 3,
  name: 4,
  childCount: 5,
  convertedType: 6,
  scale: 7,
  precision: 8,
  fieldId: 9,
  logicalType: 10,
};
const columnMetadata: Layout = {
  type: 1,
  encodings: 2,
  path: 3,
  codec: 4,
  valueCount: 5,
  uncompressedSize: 6,
  compressedSize: 7,
  dataPageOffset: 9,
  dictionaryPageOffset: 11,
  statistics: [12, { nullCount: 3, max: 5, min: 6, isMaxExact: 7, isMinExact: 8, nanCount: 9 }],
  pageCounts: [13, { type: 1, encoding: 2, count: 3 }],
  sizes: [16, { unencodedBytes: 1 }],
};
const columnChunk: Layout = { filePath: 1, fileOffset: 2, metadata: [3, columnMetadata], encryption: 8 };
const ROW_GROUPS = 4;
const layout: Layout = {
  version: 1,
  schema: [2, element],
  rowCount: 3,
  rowGroups: [ROW_GROUPS, { columns: [1, columnChunk], uncompressedSize: 2, rowCount: 3 }],
  keyValues: [5, { key: 1, value: 2 }],
  createdBy: 6,
  columnOrders: 7,
};

/** Begins and ends every Parquet file. */
export const MAGIC = Buffer.from('PAR1');
const TRAILER_BYTES = 8;
/** Most footers fit, so that one request is enough. */
const FIRST_READ_BYTES = 64 * 1024;

/** The length of the footer, with the trailer that states it. */
function footerLength(tail: Uint8Array, fileSize: number): number {
  const trailer = Buffer.from(tail.subarray(-TRAILER_BYTES));
  const magic = trailer.toString('latin1', 4);
  if (magic === 'PARE') throw new Error('it is encrypted');
  if (magic !== 'PAR1') throw new Error('it has no Parquet footer, so it was cut short or is another format');
  const length = trailer.readUInt32LE() + TRAILER_BYTES;
  if (length + MAGIC.length > fileSize) throw new Error('its footer claims to be longer than the file');
  return length;
}

/** Parses the footer from the last bytes of a file. */
export function parseFooter(tail: Uint8Array, fileSize = tail.length): Footer {
  // Names and statistics are views of these bytes. As a copy, they do not keep the file's pages alive.
  const bytes = new Uint8Array(tail.subarray(-footerLength(tail, fileSize), -TRAILER_BYTES));
  return readStruct(bytes, layout).struct as Footer;
}

export async function readFooter(source: ByteSource): Promise<{ footer: Footer; start: number }> {
  const { size } = source;
  if (size === 0) throw new Error('it is empty');
  const last = (length: number): Promise<Uint8Array> =>
    source.read({ start: Math.max(0, size - length), end: size });
  const tail = await last(FIRST_READ_BYTES);
  const length = footerLength(tail, size);
  return {
    footer: parseFooter(length <= tail.length ? tail : await last(length), size),
    start: size - length,
  };
}

/** Two logical types have a field of one byte: an integer's width, and a variant's optional version. */
function writable(element: SchemaElement): SchemaElement {
  if (element.logicalType?.field_16) return { ...element, logicalType: { field_16: {} } };
  const integer = element.logicalType?.field_10 as { field_1: number; field_2: boolean } | undefined;
  return integer
    ? { ...element, logicalType: { field_10: integerType(integer.field_1, integer.field_2) } }
    : element;
}

/** All that follows a file's last row group. */
export function serializeFooter(footer: Footer): Uint8Array {
  let struct = writeStruct({ ...footer, schema: footer.schema.map(writable) }, layout);
  if (footer.rowGroups.length === 0) struct = withEmptyList(struct, ROW_GROUPS);
  const length = Buffer.alloc(4);
  length.writeUInt32LE(struct.length);
  return Buffer.concat([struct, length, MAGIC]);
}

/** Where a column chunk's pages are. Some writers give 0 for a dictionary page that is not there. */
export function rangeOf({ metadata }: ColumnChunk): { start: number; end: number } {
  const place = (offset = 0n): number => (offset > 0n ? Number(offset) : Infinity);
  const start = Math.min(place(metadata.dictionaryPageOffset), place(metadata.dataPageOffset));
  return { start, end: start + Number(metadata.compressedSize) };
}

/** Describes a column chunk whose pages were moved to `start`. */
export function movedTo(chunk: ColumnChunk, start: number): ColumnChunk {
  const { dataPageOffset, dictionaryPageOffset } = chunk.metadata;
  const distance = BigInt(start - rangeOf(chunk).start);
  const metadata = {
    ...chunk.metadata,
    dataPageOffset: dataPageOffset + distance,
    dictionaryPageOffset: dictionaryPageOffset ? dictionaryPageOffset + distance : undefined,
  };
  return { fileOffset: 0n, metadata };
}

export function rowCountOf(groups: readonly RowGroup[]): number {
  return groups.reduce((sum, { rowCount }) => sum + Number(rowCount), 0);
}

export function isLeaf(element: SchemaElement): boolean {
  return element.type !== undefined && !element.childCount;
}

/** Whether the footer's key-value metadata has a key that begins so. */
export function hasKey(footer: Footer, prefix: string): boolean {
  return footer.keyValues?.some(({ key }) => Buffer.from(key).toString().startsWith(prefix)) ?? false;
}
