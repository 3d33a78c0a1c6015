import { columnValues, type Row } from '@quarrykit/io-core';
import { DataType, type RecordBatch } from 'apache-arrow';
import { fingerprint } from '../changes/comparable.js';
import type { RawRow } from '../raw/columns.js';
import { TextColumn } from '../raw/text-column.js';
import { columnRole, columnTraits, traitColumns, type ColumnPart } from './column.js';
import type { Stamp } from './entity.js';
import type { ColumnLinks } from './links.js';

/** Some of a column's attributes as JSON members, and their fingerprint. */
export interface EncodedPart {
  readonly attributes: Buffer;
  readonly customAttributes: Buffer;
  readonly print: Buffer;
}

/** An object's JSON members, each followed by a comma. */
export function members(attributes: object): string {
  const json = JSON.stringify(attributes);
  return json === '{}' ? '' : `${json.slice(1, -1)},`;
}

function encode(part: ColumnPart): EncodedPart {
  return {
    attributes: Buffer.from(members(part.attributes)),
    customAttributes: Buffer.from(members(part.customAttributes)),
    print: Buffer.from(fingerprint(part)),
  };
}

/** A column's position. Its parts also close the column's name, and end its line. */
export interface EncodedOrder extends EncodedPart {
  readonly isKnown: boolean;
}

function encodeOrder(order: number | undefined): EncodedOrder {
  return {
    attributes: Buffer.from(`",${members({ order })}`),
    customAttributes: Buffer.from(`${JSON.stringify({ ordinal_position: order }).slice(1)}}\n`),
    // A dot would end the print's first part.
    print: Buffer.from(String(order ?? '').replace('.', '_')),
    isKnown: order !== undefined,
  };
}

/** Encodes each position once. */
export function orderEncoder(batch: RecordBatch): (row: number) => EncodedOrder {
  const orders = batch.getChild('ordinal_position') ? columnValues(batch, 'ordinal_position') : [];
  const known: EncodedOrder[] = [];
  const none = encodeOrder(undefined);
  return (row) => {
    const order = orders[row] as number | null | undefined;
    return order == null ? none : (known[order] ??= encodeOrder(order));
  };
}

interface Trait {
  /** Equal for rows whose values are. */
  readonly keys: ArrayLike<unknown>;
  readonly valueAt: (row: number) => unknown;
}

function traitOf(batch: RecordBatch, name: string): Trait {
  if (!DataType.isUtf8(batch.getChild(name)!.type)) {
    const values = columnValues(batch, name);
    return { keys: values, valueAt: (row) => values[row] };
  }
  const text = new TextColumn(batch, name);
  return { keys: text.firstOccurrences(), valueAt: (row) => (text.isNull(row) ? null : text.at(row)) };
}

function varies(keys: ArrayLike<unknown>): boolean {
  for (let row = 1; row < keys.length; row++) if (keys[row] !== keys[0]) return true;
  return false;
}

interface Node {
  /** The branch that was taken last, which is mostly the only one. */
  key?: unknown;
  last?: Node;
  branches?: Map<unknown, Node>;
  part?: EncodedPart;
}

function branch(node: Node, key: unknown): Node {
  if (node.last && node.key === key) return node.last;
  const branches = (node.branches ??= new Map<unknown, Node>());
  node.key = key;
  return (node.last = branches.get(key) ?? branches.set(key, newNode()).get(key)!);
}

const newNode = (): Node => ({ key: undefined, last: undefined, branches: undefined, part: undefined });

/** Encodes each distinct set of traits once: most columns share theirs with thousands of others. */
export function traitEncoder(batch: RecordBatch): (row: number) => EncodedPart {
  const traits = traitColumns
    .filter((name) => batch.getChild(name))
    .map((name) => [name, traitOf(batch, name)] as const);
  const varying = traits.map(([, { keys }]) => keys).filter(varies);
  const root = newNode();
  const encodeRow = (row: number): EncodedPart => {
    const raw: Row = {};
    for (const [name, { valueAt }] of traits) raw[name] = valueAt(row);
    return encode(columnTraits(raw as RawRow<'column'>));
  };
  return (row) => {
    let node = root;
    for (let at = 0; at < varying.length; at++) node = branch(node, varying[at]![row]);
    return (node.part ??= encodeRow(row));
  };
}

/** Encodes each role once, unless it is in a foreign key, which few share. */
export function roleEncoder(stamp: Stamp): (name: string, links: ColumnLinks) => EncodedPart {
  const known = new Map<number, EncodedPart>();
  return (name, links) => {
    const role = columnRole(name, links, stamp);
    const { isForeign, isPrimary, partitionOrder } = role.attributes;
    if (isForeign) return encode(role);
    const key = 2 * Number(partitionOrder ?? 0) + Number(isPrimary);
    return known.get(key) ?? known.set(key, encode(role)).get(key)!;
  };
}
