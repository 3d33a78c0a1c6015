import { viewOf } from '@quarrykit/io-core';
import { ByteWriter } from 'hyparquet-writer/src/bytewriter.js';
import { serializeTCompactProtocol, ThriftStruct } from 'hyparquet-writer/src/thrift.js';
import { deserializeTCompactProtocol } from 'hyparquet/src/thrift.js';

/** A Thrift struct with its fields by number, as in `field_1`. */
export type RawStruct = Record<string, unknown>;

/** Names the fields of a Thrift struct, in ascending order. A field that is left out is dropped. */
export interface Layout {
  readonly [name: string]: number | readonly [id: number, struct: Layout];
}

const [STOP, TRUE, FALSE, BYTE, I32, I64, BINARY, LIST, STRUCT] = [0, 1, 2, 3, 5, 6, 8, 9, 12];

/** Made once: building a key for each look-up is most of the cost of a wide footer. */
const KEYS = Array.from({ length: 32 }, (_, id) => `field_${id}`);

function mapStructs(value: unknown, map: (struct: RawStruct) => unknown): unknown {
  return Array.isArray(value) ? (value as RawStruct[]).map(map) : map(value as RawStruct);
}

function named(raw: RawStruct, layout: Layout): RawStruct {
  const struct: RawStruct = {};
  for (const name in layout) {
    const field = layout[name]!;
    const value = raw[KEYS[typeof field === 'number' ? field : field[0]]!];
    if (value === undefined) continue;
    struct[name] = typeof field === 'number' ? value : mapStructs(value, (child) => named(child, field[1]));
  }
  return struct;
}

function wireTypeOf(value: unknown): number {
  if (typeof value === 'number') return I32;
  if (typeof value === 'bigint') return I64;
  if (typeof value === 'boolean') return value ? TRUE : FALSE;
  if (value instanceof Uint8Array) return BINARY;
  return Array.isArray(value) ? LIST : STRUCT;
}

/** With its numbers and types stated, which the library is slow to work out from keys. */
function numbered(struct: RawStruct, layout: Layout): ThriftStruct {
  const fields: ThriftStruct['fields'] = [];
  for (const name in layout) {
    const field = layout[name]!;
    const value = struct[name];
    // The library cannot give an empty list its element type, which strict readers check.
    if (value === undefined || (Array.isArray(value) && value.length === 0)) continue;
    const isPlain = typeof field === 'number';
    const written = isPlain ? value : mapStructs(value, (child) => numbered(child, field[1]));
    fields.push([isPlain ? field : field[0], wireTypeOf(value), written as never]);
  }
  return new ThriftStruct(fields);
}

/** Reads the struct at the start of `bytes`, and says how many bytes it took. */
export function readStruct(bytes: Uint8Array, layout: Layout): { struct: unknown; length: number } {
  const reader = { view: viewOf(bytes), offset: 0 };
  return { struct: named(deserializeTCompactProtocol(reader), layout), length: reader.offset };
}

/** Numbers are written as 32-bit integers, and bigints as 64-bit ones. */
export function writeStruct(struct: object, layout: Layout): Uint8Array {
  const writer = new ByteWriter();
  serializeTCompactProtocol(writer, numbered(struct as RawStruct, layout) as never);
  return writer.getBytes();
}

/** Adds an empty list of structs, which `writeStruct` leaves out, to a struct that it wrote. */
export function withEmptyList(struct: Uint8Array, id: number): Uint8Array {
  return Buffer.concat([struct.subarray(0, -1), Uint8Array.of(LIST, 2 * id, STRUCT, STOP)]);
}

/** Parquet's `IntType`, whose width is a single byte and so cannot be written as a plain number. */
export function integerType(bitWidth: number, isSigned: boolean): object {
  return new ThriftStruct([
    [1, BYTE, bitWidth],
    [2, isSigned ? TRUE : FALSE, isSigned],
  ]);
}
