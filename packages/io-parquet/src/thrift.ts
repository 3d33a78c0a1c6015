import { ByteWriter } from 'hyparquet-writer/src/bytewriter.js';
import { serializeTCompactProtocol, ThriftStruct } from 'hyparquet-writer/src/thrift.js';
import { deserializeTCompactProtocol } from 'hyparquet/src/thrift.js';

/** A Thrift struct with its fields by number, as in `field_1`. */
export type RawStruct = Record<string, unknown>;

/** Names the fields of a Thrift struct, in ascending order. A field that is left out is dropped. */
export interface Layout {
  readonly [name: string]: number | readonly [id: number, struct: Layout];
}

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

function numbered(struct: RawStruct, layout: Layout): RawStruct {
  const raw: RawStruct = {};
  for (const name in layout) {
    const field = layout[name]!;
    const value = struct[name];
    // The library cannot give an empty list its element type, which strict readers check.
    if (value === undefined || (Array.isArray(value) && value.length === 0)) continue;
    if (typeof field === 'number') raw[KEYS[field]!] = value;
    else raw[KEYS[field[0]]!] = mapStructs(value, (child) => numbered(child, field[1]));
  }
  return raw;
}

/** Reads the struct at the start of `bytes`, and says how many bytes it took. */
export function readStruct(bytes: Uint8Array, layout: Layout): { struct: unknown; length: number } {
  const reader = { view: new DataView(bytes.buffer, bytes.byteOffset, bytes.length), offset: 0 };
  return { struct: named(deserializeTCompactProtocol(reader), layout), length: reader.offset };
}

/** Numbers are written as 32-bit integers, and bigints as 64-bit ones. */
export function writeStruct(struct: object, layout: Layout): Uint8Array {
  const writer = new ByteWriter();
  serializeTCompactProtocol(writer, numbered(struct as RawStruct, layout));
  return writer.getBytes();
}

/** Parquet's `IntType`, whose width is a single byte and so cannot be written as a plain number. */
export function integerType(bitWidth: number, isSigned: boolean): object {
  const [TRUE, FALSE, BYTE] = [1, 2, 3];
  return new ThriftStruct([
    [1, BYTE, bitWidth],
    [2, isSigned ? TRUE : FALSE, isSigned],
  ]);
}
