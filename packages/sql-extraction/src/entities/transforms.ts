import { messageOf, QuarrykitError } from '@quarrykit/objectstore';
import type { RecordBatch } from 'apache-arrow';
import type { FamilyRecorder } from '../changes/family-lines.js';
import { printOf } from '../changes/prints.js';
import type { EntityMappings } from '../connector/connector.js';
import { rawColumns, type Kind, type RawRow } from '../raw/columns.js';
import { rawRows, slicesOf } from '../raw/rows.js';
import { ColumnLines } from './column-lines.js';
import { columnEntity } from './column.js';
import { databaseEntity, schemaEntity } from './containers.js';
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

function byEntity<K extends Kind>(
  kind: K,
  toEntity: (row: RawRow<K>, links: Links[K], stamp: Stamp) => Entity | undefined,
  mapping?: (entity: Entity, row: RawRow<K>) => Entity,
  columns?: readonly string[],
): Transform {
  const customise = (entity: Entity, row: RawRow<K>): [entity: Entity, line: string] => {
    try {
      const result = mapping ? mapping(entity, row) : entity;
      return [result, `${JSON.stringify(result)}\n`];
    } catch (cause) {
      const problem = `${entity.attributes.qualifiedName} could not be made into an entity: ${messageOf(cause)}`;
      throw new QuarrykitError('MAPPING_FAILED', problem, { cause });
    }
  };
  const open: BatchWriter<K> = (batch, { stamp, lines, families, counts }) => {
    const rows = rawRows(kind, batch, columns);
    return (start, end, links) => {
      for (const row of rows.slice(start, end)) {
        const entity = toEntity(row, links, stamp);
        if (!entity) continue;
        const [result, line] = customise(entity, row);
        const {
          typeName,
          attributes: { qualifiedName },
        } = result;
        const slash = qualifiedName.lastIndexOf('/');
        families.add(
          typeName,
          qualifiedName.slice(0, slash),
          qualifiedName.slice(slash + 1),
          printOf(result),
        );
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

/** By the folder of `transformed/` that each fills. */
export function transformsFor(mappings: EntityMappings = {}): Map<string, Transform> {
  const transforms: Transform[] = [
    byEntity('database', databaseEntity, mappings.database),
    byEntity('schema', schemaEntity, mappings.schema),
    byEntity('table', tableEntity, mappings.table),
    mappings.column
      ? byEntity('column', columnEntity, mappings.column)
      : { kind: 'column', split: (batch) => [batch], open: standardColumns as BatchWriter<Kind> },
    byEntity('procedure', routineEntity, mappings.procedure),
  ];
  const byTypename = new Map<string, Transform>(
    transforms.map((each) => [rawColumns[each.kind].typename, each]),
  );
  return byTypename.set('process', byEntity('table', processEntity, undefined, processColumns));
}
