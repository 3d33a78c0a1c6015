import { JsonFileWriter } from '@quarrykit/io-json';
import { joinKey, messageOf, QuarrykitError } from '@quarrykit/objectstore';
import type { RecordBatch } from 'apache-arrow';
import { fingerprint } from '../changes/comparable.js';
import { FamilyRecorder } from '../changes/family-lines.js';
import type { EntityMappings } from '../connector/connector.js';
import { ColumnLines } from '../entities/column-lines.js';
import { columnEntity } from '../entities/column.js';
import { databaseEntity, schemaEntity } from '../entities/containers.js';
import type { Entity, Stamp } from '../entities/entity.js';
import { LineBuffer } from '../entities/line-buffer.js';
import type { Links } from '../entities/links.js';
import { routineEntity } from '../entities/routine.js';
import { processColumns, processEntity, tableEntity } from '../entities/table.js';
import { rawColumns, type Kind, type RawRow } from '../raw/columns.js';
import { rawRows, slicesOf } from '../raw/rows.js';
import type { Counts, TransformInput } from '../run/contract.js';
import { totalOf } from '../run/counts.js';
import { stampOf } from '../run/stamp.js';
import { readRawChunk } from './chunks.js';
import { connectorOf, type StepContext } from './context.js';
import { familiesNote, verdictsNote } from './notes.js';
import { Pace } from './pace.js';

interface Sink {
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
          fingerprint(result),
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

function transformsFor(mappings: EntityMappings = {}): Map<string, Transform> {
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

/** Turns one raw chunk into the same chunk of `transformed/{typename}/`. */
export async function transformData(context: StepContext, input: TransformInput): Promise<Counts> {
  const { store, signal, logger } = context;
  const { run, typename, chunkStart } = input;
  const transform = transformsFor(connectorOf(context, run).entities).get(typename);
  if (!transform) throw new QuarrykitError('UNKNOWN_KIND', `There is no transform for "${typename}".`);
  const mismatch = (problem: string): QuarrykitError =>
    new QuarrykitError('COUNT_MISMATCH', `Chunk ${chunkStart} of ${typename} ${problem}.`);

  const options = {
    store,
    path: joinKey(run.outputPath, 'transformed'),
    typename,
    chunkStart,
    signal,
    logger,
  };
  const { statistics, result: counts } = await JsonFileWriter.once(options, async (writer) => {
    const verdicts = await verdictsNote(context, run, transform.kind, chunkStart).read();
    const sink: Sink = {
      stamp: stampOf(run),
      lines: new LineBuffer(),
      families: new FamilyRecorder(typename),
      counts: {},
    };
    // The verdict in hand, and how many of its rows are done: they may span two batches.
    let [next, done] = [0, 0];
    const pace = new Pace();
    for await (const whole of readRawChunk(context, run, input))
      for (const batch of transform.split(whole)) {
        const write = transform.open(batch, sink);
        for (let start = 0; start < batch.numRows;) {
          if (next === verdicts.length) throw mismatch('has more rows than were reconciled');
          const [rows, links] = verdicts[next]!;
          const end = Math.min(start + rows - done, batch.numRows);
          if (links) write(start, end, links);
          done += end - start;
          start = end;
          if (done === rows) [next, done] = [next + 1, 0];
          for (const block of sink.lines.take()) await writer.writeLines(block);
          if (pace.isDue) await pace.giveWay(signal);
        }
      }
    if (next < verdicts.length) throw mismatch('has fewer rows than were reconciled');
    for (const block of sink.lines.takeAll()) await writer.writeLines(block);
    await familiesNote(context, run, typename, chunkStart).write(Buffer.concat(sink.families.finish()));
    return sink.counts;
  });

  const count = statistics.totalRecordCount;
  if (count !== totalOf(counts))
    throw mismatch(`gave ${totalOf(counts)} entities, but ${count} were written`);
  context.onProgress?.({ step: 'transform', typename, chunk: chunkStart, count, done: true });
  return counts;
}
