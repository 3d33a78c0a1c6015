import type { RecordBatch } from 'apache-arrow';
import { digest } from '../changes/comparable.js';
import type { FamilyRecorder } from '../changes/family-lines.js';
import { rawColumns } from '../raw/columns.js';
import { TextColumn } from '../raw/text-column.js';
import {
  members,
  orderEncoder,
  roleEncoder,
  traitEncoder,
  type EncodedOrder,
  type EncodedPart,
} from './column-parts.js';
import { inTable } from './column.js';
import { inSchema } from './containers.js';
import type { Stamp } from './entity.js';
import type { LineBuffer } from './line-buffer.js';
import type { ColumnLinks, TableType } from './links.js';
import { blank, spellingOf, Template, type Spelling } from './template.js';

const opening = Buffer.from('{"typeName":"Column","status":"ACTIVE","attributes":{"name":"');
const descriptionKey = Buffer.from('"description":');
/** More than the punctuation and keys that a line has beside its parts. */
const SLACK = 256;

/** Part of a column's fingerprint, which is its order, this, and those of its traits, role and description. */
const ownerMarks = { Table: 't', TablePartition: 'p', View: 'v', MaterialisedView: 'm' };

const [QUOTE, COMMA, DOT, SLASH, UNDERSCORE] = [0x22, 0x2c, 0x2e, 0x2f, 0x5f];

/** For each byte, 1 unless it is a control or one of these characters. */
function bytesBut(characters: string): Uint8Array {
  return new Uint8Array(256).map(
    (_, byte) => +(byte >= 0x20 && !characters.includes(String.fromCharCode(byte))),
  );
}

const plainInJson = bytesBut('"\\');
const plainInNames = bytesBut('"\\/%');

function areAll(allowed: Uint8Array, bytes: Uint8Array, start: number, end: number): boolean {
  let all = 1;
  for (let at = start; at < end; at++) all &= allowed[bytes[at]!]!;
  return all === 1;
}

/** Whether neither JSON nor a qualified name escapes any of this name. */
function isPlain(bytes: Uint8Array, start: number, end: number): boolean {
  return bytes[start] !== UNDERSCORE && areAll(plainInNames, bytes, start, end);
}

/** Writes a column's description, and gives the digest of its JSON. */
function writeDescription(out: LineBuffer, remarks: TextColumn, row: number): string {
  const { bytes, offsets } = remarks;
  out.bytes(descriptionKey);
  const { position } = out;
  if (areAll(plainInJson, bytes, offsets[row]!, offsets[row + 1]!)) {
    out.byte(QUOTE);
    out.range(bytes, offsets[row]!, offsets[row + 1]!);
    out.byte(QUOTE);
  } else out.text(JSON.stringify(remarks.at(row)));
  const print = digest(out.since(position));
  out.byte(COMMA);
  return print;
}

function spellingAt(column: TextColumn, row: number): Spelling {
  const [start, end] = [column.offsets[row]!, column.offsets[row + 1]!];
  if (!isPlain(column.bytes, start, end)) return spellingOf(column.at(row));
  const name = column.bytes.subarray(start, end);
  return [name, name];
}

/** What the lines of one table's columns share. */
interface Shared<Text> {
  /** From the end of a column's name to the last slash of its qualified name. */
  readonly prefix: Text;
  /** The attributes that say where the table is, up to the start of the custom ones. */
  readonly place: Text;
  readonly heading: Text;
  readonly owner: number;
}

const sizeOf = (part: EncodedPart): number => part.attributes.length + part.customAttributes.length;

/** The sizes of the names that are in a table's keys. A name of another size need not be decoded to rule it out. */
function keySizesOf({ primaryKey, partitionKey, targets }: ColumnLinks): number[] {
  const sizes = [];
  for (const name of primaryKey ?? []) sizes.push(Buffer.byteLength(name));
  for (const name of partitionKey ?? []) sizes.push(Buffer.byteLength(name));
  for (const { column } of targets ?? []) sizes.push(Buffer.byteLength(column));
  return sizes;
}

function writePrint(out: LineBuffer, order: EncodedPart, owner: number, traits: EncodedPart): void {
  out.range(order.print, 0, order.print.length);
  out.byte(owner);
  out.range(traits.print, 0, traits.print.length);
}

function templatesFor(stamp: Stamp, links: ColumnLinks, families: FamilyRecorder): Shared<Template> {
  const schema = inSchema(stamp, blank(0), blank(1));
  const [attributes, table] = inTable(schema, blank(2), links);
  return {
    prefix: new Template(`","qualifiedName":${JSON.stringify(table).slice(0, -1)}/`),
    place: new Template(`${members(attributes)}${JSON.stringify(schema).slice(1)},"customAttributes":{`),
    heading: new Template(families.headingOf('Column', table)),
    owner: ownerMarks[links.tableType ?? 'Table'].charCodeAt(0),
  };
}

/** Writes a batch's lines. They are `columnEntity` as JSON, but what columns share is serialised once. */
export class ColumnLines {
  readonly #stamp: Stamp;
  readonly #lines: LineBuffer;
  readonly #families: FamilyRecorder;
  readonly #place: readonly TextColumn[];
  readonly #names: TextColumn;
  readonly #remarks: TextColumn | undefined;
  readonly #orderOf: (row: number) => EncodedOrder;
  readonly #traitsOf: (row: number) => EncodedPart;
  readonly #roleOf: (name: string, links: ColumnLinks) => EncodedPart;
  readonly #noRole: EncodedPart;
  readonly #templates = new Map<TableType | undefined, Shared<Template>>();
  /** The place of the last table, and its first row. */
  readonly #spellings: Spelling[] = [];
  #lastRow = -1;

  constructor(batch: RecordBatch, stamp: Stamp, lines: LineBuffer, families: FamilyRecorder) {
    this.#stamp = stamp;
    this.#lines = lines;
    this.#families = families;
    this.#place = rawColumns.column.place.map((name) => new TextColumn(batch, name));
    this.#names = new TextColumn(batch, 'column_name');
    this.#remarks = batch.getChild('remarks') ? new TextColumn(batch, 'remarks') : undefined;
    this.#orderOf = orderEncoder(batch);
    this.#traitsOf = traitEncoder(batch);
    this.#roleOf = roleEncoder(stamp);
    this.#noRole = this.#roleOf('', {});
  }

  /** Writes a range of rows that are columns of one table. */
  write(start: number, end: number, links: ColumnLinks): void {
    const shared = this.#sharedAt(start, links);
    const keySizes = keySizesOf(links);
    const { offsets } = this.#names;
    const family = this.#families.open(shared.heading);
    for (let row = start; row < end; row++) {
      const mayBeKey = keySizes.length > 0 && keySizes.includes(offsets[row + 1]! - offsets[row]!);
      const role = mayBeKey ? this.#roleOf(this.#names.at(row), links) : this.#noRole;
      this.#writeLine(row, shared, role, family);
    }
  }

  #sharedAt(row: number, links: ColumnLinks): Shared<Uint8Array> {
    const place = this.#spellings;
    this.#place.forEach((column, depth) => {
      if (this.#lastRow < 0 || !column.same(this.#lastRow, row)) place[depth] = spellingAt(column, row);
    });
    this.#lastRow = row;
    let templates = this.#templates.get(links.tableType);
    if (!templates)
      this.#templates.set(links.tableType, (templates = templatesFor(this.#stamp, links, this.#families)));
    return {
      prefix: templates.prefix.fill(place),
      place: templates.place.fill(place),
      heading: templates.heading.fill(place),
      owner: templates.owner,
    };
  }

  #writeLine(row: number, shared: Shared<Uint8Array>, role: EncodedPart, member: LineBuffer): void {
    const out = this.#lines;
    const { prefix, place, owner } = shared;
    const { bytes, offsets } = this.#names;
    const start = offsets[row]!;
    const end = offsets[row + 1]!;
    const order = this.#orderOf(row);
    const traits = this.#traitsOf(row);
    const remarks = this.#remarks?.isNull(row) === false ? this.#remarks : undefined;
    const remarkSize = remarks ? remarks.offsets[row + 1]! - remarks.offsets[row]! : 0;

    // An escape takes at most six bytes for one.
    const parts = sizeOf(traits) + sizeOf(role) + prefix.length + place.length;
    out.reserve(parts + 12 * (end - start) + 6 * remarkSize + SLACK);
    member.reserve(6 * (end - start) + SLACK);

    out.bytes(opening);
    if (isPlain(bytes, start, end)) {
      out.range(bytes, start, end);
      out.bytes(prefix);
      out.range(bytes, start, end);
      member.range(bytes, start, end);
    } else {
      const [name, segment] = spellingOf(this.#names.at(row));
      out.bytes(name);
      out.bytes(prefix);
      out.bytes(segment);
      member.bytes(segment);
    }
    out.bytes(order.attributes);
    const described = remarks ? writeDescription(out, remarks, row) : '';
    out.bytes(traits.attributes);
    out.bytes(role.attributes);
    out.bytes(place);
    out.bytes(traits.customAttributes);
    if (role.customAttributes.length > 0) out.bytes(role.customAttributes);
    if (!order.isKnown) out.trim(',');
    out.bytes(order.customAttributes);

    member.byte(SLASH);
    writePrint(member, order, owner, traits);
    if (role !== this.#noRole) {
      // The whole, then its parts, as `partsOf` reads them. The role is what follows the table's other columns.
      member.bytes(role.print);
      member.ascii(described);
      member.byte(DOT);
      writePrint(member, order, owner, traits);
      member.ascii(described);
      member.byte(DOT);
      member.bytes(role.print);
    } else member.ascii(described);
    member.byte(SLASH);
  }
}
