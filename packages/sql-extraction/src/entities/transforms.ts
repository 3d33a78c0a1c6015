import { messageOf, QuarrykitError } from '@quarrykit/objectstore';
import type { RecordBatch } from 'apache-arrow';
import type { FamilyRecorder } from '../changes/family-lines.js';
import { printOf } from '../changes/prints.js';
import type { EntityMappings } from '../connector/connector.js';
import { rawColumns, type Kind, type RawRow } from '../raw/columns.js';
import { rawRows, slicesOf } from '../raw/rows.js';
import { ColumnLines } from './column-lines.js';
import { columnEntity } from './column.js';
import { databaseEntity, inDatabase, inSchema, schemaEntity, type InSchema } from './containers.js';
import type { Entity, Stamp } from './entity.js';
import type { LineBuffer } from './line-buffer.js';
import type { Links } from './links.js';
import { routineEntity } from './routine.js';
import { processColumns, processEntity, tableEntity } from './table.js';

export interface Sink {
  readonly stamp: Stamp;
  readonly lines: LineBuffer;
  readonly families: FamilyRecorder;
  readonly counts: Record<string, number>;
}

/** Opens a batch, and gives the function that writes the entities of a range of its rows. */
type BatchWriter<K extends Kind> = (
  batch: RecordBatch,
  sink: Sink,
) => (start: number, end: number, links: Links[K]) => void;

interface Transform {
  readonly kind: Kind;
  /** Cuts a batch into the parts that are opened one after another. */
  readonly split: (batch: RecordBatch) => Iterable<RecordBatch>;
  readonly open: BatchWriter<Kind>;
}

/** How one kind's rows become entities. */
interface Recipe<K extends Kind, Inherited extends Stamp> {
  /** The attributes that an entity shares with its neighbours. None is part of a fingerprint. */
  readonly inherited: (row: RawRow<K>, stamp: Stamp) => Inherited;
  /** The entity without those. */
  readonly own: (row: RawRow<K>, links: Links[K], inherited: Inherited) => Entity | undefined;
  readonly mapping?: (entity: Entity, row: RawRow<K>) => Entity;
  /** The optional raw columns that it reads. Default: all. */
  readonly columns?: readonly string[];
}

/** Gives an entity's line, having serialised what it inherits only if the one before inherited something else. */
function lineMaker(): (own: Entity, inherited: Stamp) => string {
  let last: { inherited: Stamp; json: string } | undefined;
  return ({ typeName, status, attributes, customAttributes }, inherited) => {
    if (last?.inherited !== inherited) last = { inherited, json: JSON.stringify(inherited).slice(1) };
    const custom = customAttributes ? `,"customAttributes":${JSON.stringify(customAttributes)}` : '';
    const own = JSON.stringify(attributes).slice(0, -1);
    return `{"typeName":"${typeName}","status":"${status}","attributes":${own},${last.json}${custom}}\n`;
  };
}

function byEntity<K extends Kind, Inherited extends Stamp>(kind: K, recipe: Recipe<K, Inherited>): Transform {
  const { mapping, columns } = recipe;
  const lineOf = lineMaker();
  const complete = (own: Entity, inherited: Stamp, row: RawRow<K>): [entity: Entity, line: string] => {
    try {
      if (!mapping) return [own, lineOf(own, inherited)];
      const entity = mapping({ ...own, attributes: { ...own.attributes, ...inherited } }, row);
      return [entity, `${JSON.stringify(entity)}\n`];
    } catch (cause) {
      const problem = `${own.attributes.qualifiedName} could not be made into an entity: ${messageOf(cause)}`;
      throw new QuarrykitError('MAPPING_FAILED', problem, { cause });
    }
  };
  const open: BatchWriter<K> = (batch, { stamp, lines, families, counts }) => {
    const rows = rawRows(kind, batch, columns);
    return (start, end, links) => {
      for (const row of rows.slice(start, end)) {
        const inherited = recipe.inherited(row, stamp);
        const own = recipe.own(row, links, inherited);
        if (!own) continue;
        const [entity, line] = complete(own, inherited, row);
        const { typeName, attributes } = entity;
        const { qualifiedName } = attributes;
        const slash = qualifiedName.lastIndexOf('/');
        const print = printOf(entity, row.may_hide_columns);
        families.add(typeName, qualifiedName.slice(0, slash), qualifiedName.slice(slash + 1), print);
        lines.add(line);
        counts[typeName] = (counts[typeName] ?? 0) + 1;
      }
    };
  };
  return { kind, split: slicesOf, open: open as BatchWriter<Kind> };
}

const standardColumns: BatchWriter<'column'> = (batch, { stamp, lines, families, counts }) => {
  const columns = new ColumnLines(batch, stamp, lines, families);
  return (start, end, links) => {
    columns.write(start, end, links);
    counts.Column = (counts.Column ?? 0) + end - start;
  };
};

const ofTable = (row: RawRow<'table'> | RawRow<'column'>, stamp: Stamp): InSchema =>
  inSchema(stamp, row.table_catalog, row.table_schema);

/** By the folder of `transformed/` that each fills. */
export function transformsFor(mappings: EntityMappings = {}): Map<string, Transform> {
  const transforms: Transform[] = [
    byEntity('database', { inherited: (_, stamp) => stamp, own: databaseEntity, mapping: mappings.database }),
    byEntity('schema', {
      inherited: (row, stamp) => inDatabase(stamp, row.catalog_name),
      own: schemaEntity,
      mapping: mappings.schema,
    }),
    byEntity('table', { inherited: ofTable, own: tableEntity, mapping: mappings.table }),
    mappings.column
      ? byEntity('column', { inherited: ofTable, own: columnEntity, mapping: mappings.column })
      : { kind: 'column', split: (batch) => [batch], open: standardColumns as BatchWriter<Kind> },
    byEntity('procedure', {
      inherited: (row, stamp) => inSchema(stamp, row.procedure_catalog, row.procedure_schema),
      own: routineEntity,
      mapping: mappings.procedure,
    }),
  ];
  const byTypename = new Map<string, Transform>(
    transforms.map((each) => [rawColumns[each.kind].typename, each]),
  );
  const lineage = byEntity('table', { inherited: ofTable, own: processEntity, columns: processColumns });
  return byTypename.set('process', lineage);
}
