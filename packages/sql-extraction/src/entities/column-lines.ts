import { columnValues } from '@quarrykit/io-core';
import type { RecordBatch } from 'apache-arrow';
import { digest } from '../changes/comparable.js';
import type { FamilyRecorder } from '../changes/family-lines.js';
import { TextColumn } from '../raw/text-column.js';
import { members, roleEncoder, traitEncoder, type EncodedPart } from './column-parts.js';
import { inTable } from './column.js';
import { inSchema, type InSchema } from './containers.js';
import type { Stamp } from './entity.js';
import { escaped, type LineBuffer } from './line-buffer.js';
import type { ColumnLinks } from './links.js';
import { segment } from './names.js';

const opening = Buffer.from('{"typeName":"Column","status":"ACTIVE","attributes":{"name":"');
const position = Buffer.from('"ordinal_position":');
/** More than the punctuation, keys and numbers that a line has beside its parts. */
const SLACK = 256;

/** Part of a column's fingerprint, which is its order, this, and those of its traits, role and description. */
const ownerMarks = { Table: 't', TablePartition: 'p', View: 'v', MaterialisedView: 'm' };

/** The bytes that neither JSON nor a qualified name escapes. */
const plainBytes = new Uint8Array(256).fill(1, 0x20);
for (const character of '"\\/%') plainBytes[character.charCodeAt(0)] = 0;

function isPlain(bytes: Uint8Array, start: number, end: number): boolean {
  let plain = bytes[start] === 0x5f ? 0 : 1;
  for (let at = start; at < end; at++) plain &= plainBytes[bytes[at]!]!;
  return plain === 1;
}

/** What the lines of one table's columns share. */
interface Shared {
  /** The table's qualified name. */
  readonly table: string;
  /** From the end of a column's name to the last slash of its qualified name. */
  readonly prefix: Buffer;
  /** The attributes that say where the table is, up to the start of the custom ones. */
  readonly place: Buffer;
  readonly owner: string;
}

/** Writes a batch's lines. They are `columnEntity` as JSON, but what columns share is serialised once. */
export class ColumnLines {
  readonly #stamp: Stamp;
  readonly #lines: LineBuffer;
  readonly #families: FamilyRecorder;
  readonly #place: readonly TextColumn[];
  readonly #names: TextColumn;
  readonly #remarks: TextColumn | undefined;
  readonly #orders: readonly (number | null)[];
  readonly #traitsOf: (row: number) => EncodedPart;
  readonly #roleOf: (name: string, links: ColumnLinks) => EncodedPart;
  readonly #noRole: EncodedPart;
  #schema?: { readonly row: number; readonly attributes: InSchema; readonly json: string };

  constructor(batch: RecordBatch, stamp: Stamp, lines: LineBuffer, families: FamilyRecorder) {
    this.#stamp = stamp;
    this.#lines = lines;
    this.#families = families;
    this.#place = ['table_catalog', 'table_schema', 'table_name'].map((name) => new TextColumn(batch, name));
    this.#names = new TextColumn(batch, 'column_name');
    this.#remarks = batch.getChild('remarks') ? new TextColumn(batch, 'remarks') : undefined;
    const hasOrders = batch.getChild('ordinal_position');
    this.#orders = hasOrders ? (columnValues(batch, 'ordinal_position') as (number | null)[]) : [];
    this.#traitsOf = traitEncoder(batch);
    this.#roleOf = roleEncoder(stamp);
    this.#noRole = this.#roleOf('', {});
  }

  /** Writes a range of rows that are columns of one table. */
  write(start: number, end: number, links: ColumnLinks): void {
    const { attributes: schema, json } = this.#schemaAt(start);
    const [attributes, table] = inTable(schema, this.#place[2]!.at(start), links);
    const shared: Shared = {
      table,
      prefix: Buffer.from(`","qualifiedName":"${escaped(table)}/`),
      place: Buffer.from(`${members(attributes)}${json},"customAttributes":{`),
      owner: ownerMarks[links.tableType ?? 'Table'],
    };
    const { primaryKey = [], partitionKey = [], targets = [] } = links;
    const keySizes = [...primaryKey, ...partitionKey, ...targets.map(({ column }) => column)].map((name) =>
      Buffer.byteLength(name),
    );
    const { offsets } = this.#names;
    for (let row = start; row < end; row++) {
      const mayBeKey = keySizes.includes(offsets[row + 1]! - offsets[row]!);
      this.#writeLine(row, shared, mayBeKey ? this.#roleOf(this.#names.at(row), links) : this.#noRole);
    }
  }

  #schemaAt(row: number): { attributes: InSchema; json: string } {
    const [databases, schemas] = this.#place as [TextColumn, TextColumn];
    const last = this.#schema;
    if (last && schemas.same(last.row, row) && databases.same(last.row, row)) return last;
    const attributes = inSchema(this.#stamp, databases.at(row), schemas.at(row));
    this.#schema = { row, attributes, json: JSON.stringify(attributes).slice(1) };
    return this.#schema;
  }

  #writeLine(row: number, { table, prefix, place, owner }: Shared, role: EncodedPart): void {
    const out = this.#lines;
    const { bytes, offsets } = this.#names;
    const start = offsets[row]!;
    const end = offsets[row + 1]!;
    const traits = this.#traitsOf(row);
    const order = (this.#orders[row] ?? '').toString();
    const remark = this.#remarks?.isNull(row) === false ? JSON.stringify(this.#remarks.at(row)) : '';

    // An escape takes at most six bytes for one, and a UTF-16 unit three.
    const parts = sizeOf(traits) + sizeOf(role) + prefix.length + place.length;
    out.reserve(parts + 12 * (end - start) + 3 * remark.length + SLACK);
    const member = this.#families.begin('Column', table, 6 * (end - start) + SLACK);

    out.bytes(opening);
    if (isPlain(bytes, start, end)) {
      out.range(bytes, start, end);
      out.bytes(prefix);
      out.range(bytes, start, end);
      member.range(bytes, start, end);
    } else {
      const name = this.#names.at(row);
      out.text(escaped(name));
      out.bytes(prefix);
      out.text(escaped(segment(name)));
      member.text(escaped(segment(name)));
    }
    out.ascii(order ? '","order":' : '"');
    out.ascii(order);
    if (remark) out.text(`,"description":${remark}`);
    out.ascii(',');
    out.bytes(traits.attributes);
    out.bytes(role.attributes);
    out.bytes(place);
    out.bytes(traits.customAttributes);
    if (role.customAttributes.length > 0) out.bytes(role.customAttributes);
    if (order) out.bytes(position);
    else out.trim(',');
    out.ascii(order);
    out.ascii('}}\n');

    member.ascii('/');
    member.ascii(order);
    member.ascii(owner);
    member.ascii(traits.print);
    if (role !== this.#noRole) member.ascii(role.print);
    const described = remark && digest(remark);
    member.ascii(described);
    // Its parts, as `partsOf` reads them. The role is what follows the table's other columns.
    if (role !== this.#noRole) member.ascii(`.${order}${owner}${traits.print}${described}.${role.print}`);
  }
}

const sizeOf = (part: EncodedPart): number => part.attributes.length + part.customAttributes.length;
