import { columnValues } from '@quarrykit/io-core';
import type { RecordBatch } from 'apache-arrow';
import { fingerprint } from '../changes/comparable.js';
import type { FamilyRecorder } from '../changes/families.js';
import type { RawRow } from '../raw/columns.js';
import { textAt, textColumn } from '../raw/runs.js';
import { columnRole, columnTraits, inTable, traitColumns, type ColumnPart } from './column.js';
import type { Attributes, Stamp } from './entity.js';
import type { LineBuffer } from './line-buffer.js';
import type { ColumnLinks } from './links.js';
import { segment } from './names.js';

type Encoded = readonly [attributes: Buffer, customAttributes: Buffer, print: string];

/** An object's JSON members, each followed by a comma. */
function members(attributes: Attributes): string {
  const json = JSON.stringify(attributes);
  return json === '{}' ? '' : `${json.slice(1, -1)},`;
}

function encode(part: ColumnPart): Encoded {
  return [
    Buffer.from(members(part.attributes)),
    Buffer.from(members(part.customAttributes)),
    fingerprint(part),
  ];
}

/** Encodes each distinct set of traits once: most columns share theirs with thousands of others. */
function traitEncoder(batch: RecordBatch): (row: number) => Encoded {
  const names = traitColumns.filter((name) => batch.getChild(name));
  const columns = names.map((name) => columnValues(batch, name));
  const varying = columns.filter((values) => values.some((value) => value !== values[0]));
  interface Node {
    next?: Map<unknown, Node>;
    encoded?: Encoded;
  }
  const root: Node = {};
  return (row) => {
    let node = root;
    for (const values of varying) {
      const next = (node.next ??= new Map<unknown, Node>());
      node = next.get(values[row]) ?? next.set(values[row], {}).get(values[row])!;
    }
    if (node.encoded) return node.encoded;
    const raw = Object.fromEntries(names.map((name, index) => [name, columns[index]![row]]));
    return (node.encoded = encode(columnTraits(raw as RawRow<'column'>)));
  };
}

/** Part of a column's fingerprint, which is its order, this, and the fingerprints of its traits and role. */
const ownerMarks = { Table: 't', TablePartition: 'p', View: 'v', MaterialisedView: 'm' };

const plainName = /^[a-z\d][\w ]*$/i;

/**
 * Writes the lines of one table's columns, given as a range of the batch. They are `columnEntity` as JSON,
 * but what columns share is serialised once.
 */
export function columnLineWriter(
  batch: RecordBatch,
  stamp: Stamp,
  out: LineBuffer,
  families: FamilyRecorder,
): (start: number, end: number, links: ColumnLinks) => void {
  const names = columnValues(batch, 'column_name') as string[];
  const orders = (batch.getChild('ordinal_position') ? columnValues(batch, 'ordinal_position') : []) as (
    number | null
  )[];
  const place = ['table_catalog', 'table_schema', 'table_name'].map((name) => textColumn(batch, name));
  const traitsOf = traitEncoder(batch);
  const noRole = encode(columnRole('', {}, stamp));

  return (start, end, links) => {
    const [table_catalog, table_schema, table_name] = place.map((column) => textAt(column, start));
    const first = { table_catalog, table_schema, table_name } as RawRow<'column'>;
    const [attributes, table] = inTable(first, links, stamp);
    const shared = Buffer.from(`${JSON.stringify(attributes).slice(1)},"customAttributes":{`);
    const owner = ownerMarks[links.tableType ?? 'Table'];
    const tableJson = JSON.stringify(table).slice(0, -1);
    const { primaryKey = [], partitionKey = [], targets = [] } = links;
    const keyed = new Set([...primaryKey, ...partitionKey, ...targets.map(({ column }) => column)]);

    for (let row = start; row < end; row++) {
      const name = names[row]!;
      const order = orders[row] ?? undefined;
      const traits = traitsOf(row);
      const role = keyed.has(name) ? encode(columnRole(name, links, stamp)) : noRole;
      const isPlain = plainName.test(name);
      const last = isPlain ? name : segment(name);
      families.add(
        'Column',
        table,
        last,
        `${order ?? ''}${owner}${traits[2]}${role === noRole ? '' : role[2]}`,
      );
      const identity = isPlain
        ? `"name":"${name}","qualifiedName":${tableJson}/${name}",`
        : members({ name, qualifiedName: `${table}/${last}` });
      const head = `{"typeName":"Column","status":"ACTIVE","attributes":{${identity}${order === undefined ? '' : `"order":${order},`}`;

      // A UTF-16 unit takes at most three bytes, and the tail is far shorter than the head.
      out.reserve(
        4 * head.length +
          shared.length +
          traits[0].length +
          traits[1].length +
          role[0].length +
          role[1].length,
      );
      out.text(head);
      out.bytes(traits[0]);
      out.bytes(role[0]);
      out.bytes(shared);
      out.bytes(traits[1]);
      out.bytes(role[1]);
      if (order !== undefined) out.text(`"ordinal_position":${order}}}\n`);
      else {
        out.trim(',');
        out.text('}}\n');
      }
    }
  };
}
