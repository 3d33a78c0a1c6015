import { mapAhead } from '@quarrykit/io-core';
import type { RecordBatch } from 'apache-arrow';
import pMap from 'p-map';
import { rawColumns, type Kind, type RawRow } from '../raw/columns.js';
import { rawRows, slicesOf } from '../raw/rows.js';
import { runsOf, type RowRun } from '../raw/runs.js';
import { TextColumn } from '../raw/text-column.js';
import type { FetchResult, Output, Run } from '../run/contract.js';
import { getTransformBatches } from '../run/orchestrate.js';
import { Catalog, duplicate, tableColumns, type Verdict } from './catalog.js';
import { readRawChunk } from './chunks.js';
import type { StepContext } from './context.js';
import { findingsNote, verdictsNote } from './notes.js';

const CHUNKS_AT_ONCE = 4;

type Stretch = readonly [rows: number, verdict: Verdict<Kind>];

interface Reading {
  /** The raw columns that it needs. Default: all. */
  readonly columns?: readonly string[];
  readonly add: (batch: RecordBatch) => Stretch[];
}

/** Two columns of one name would share a qualified name. A query that repeats one gives it among its table's others. */
function refuseRepeats(names: TextColumn, runs: readonly RowRun[]): void {
  const firsts = names.firstOccurrences(runs);
  for (const { start, end, values } of runs)
    for (let row = start; row < end; row++)
      if (firsts[row] !== row) throw duplicate([...values, names.at(row)]);
}

/** How each kind enters the catalog, in the order that they must. */
function readingsFor(catalog: Catalog): [Kind, Reading][] {
  const byRow = <K extends Kind>(
    kind: K,
    add: (row: RawRow<K>) => Verdict<K>,
    columns?: readonly string[],
  ): [Kind, Reading] => {
    const addSlice = (slice: RecordBatch): Stretch[] =>
      rawRows(kind, slice, columns).map((row) => [1, add(row)]);
    return [kind, { add: (batch) => [...slicesOf(batch)].flatMap(addSlice) }];
  };
  const addColumns = (batch: RecordBatch): Stretch[] => {
    const names = new TextColumn(batch, 'column_name');
    const runs = runsOf(batch, rawColumns.column.place);
    refuseRepeats(names, runs);
    return runs.map(({ start, end, values }) => [
      end - start,
      catalog.addColumns(values, end - start, (index) => names.at(start + index)),
    ]);
  };
  return [
    byRow('database', (row) => catalog.addDatabase(row)),
    byRow('schema', (row) => catalog.addSchema(row)),
    byRow('table', (row) => catalog.addTable(row), tableColumns),
    ['column', { columns: rawColumns.column.required, add: addColumns }],
    byRow('procedure', (row) => catalog.addRoutine(row)),
  ];
}

/**
 * The fetches ran at different moments on a live database. This checks them against each other, and leaves
 * a verdict on every raw row, so that a transform needs no more than its own chunk.
 */
export async function reconcile(
  context: StepContext,
  run: Run,
  fetched: readonly FetchResult[],
): Promise<Output[]> {
  const reported = [run, ...fetched].flatMap(({ failures }) => failures);
  const failures = [...new Map(reported.map((failure) => [failure.database, failure])).values()];
  const catalog = new Catalog(
    fetched.map(({ kind }) => kind),
    failures.map(({ database }) => database),
  );

  const toRead = readingsFor(catalog).flatMap(([kind, reading]) => {
    const raw = fetched.find((result) => result.kind === kind);
    return raw ? getTransformBatches(raw).map((files) => ({ raw, files, ...reading })) : [];
  });
  const read = mapAhead(toRead, CHUNKS_AT_ONCE, async (each) => {
    const batches = [];
    for await (const batch of readRawChunk(context, run, each.files, each.columns)) batches.push(batch);
    return { ...each, batches };
  });
  const chunks: { raw: FetchResult; chunk: number; stretches: Stretch[][] }[] = [];
  for await (const { raw, files, add, batches } of read)
    chunks.push({ raw, chunk: files.chunkStart, stretches: batches.map(add) });
  catalog.settle();

  const outputs = new Map(fetched.map((raw) => [raw, 0]));
  const writeVerdicts = async ({ raw, chunk, stretches }: (typeof chunks)[number]): Promise<void> => {
    const verdicts = stretches.flat().map(([rows, verdict]) => [rows, verdict()] as const);
    outputs.set(
      raw,
      verdicts.reduce((sum, [rows, links]) => sum + (links ? rows : 0), outputs.get(raw)!),
    );
    await verdictsNote(context, run, raw.kind, chunk).write(verdicts);
  };
  await pMap(chunks, writeVerdicts, { concurrency: CHUNKS_AT_ONCE, signal: context.signal });

  await findingsNote(context, run).write({
    types: fetched.flatMap(({ kind, typename }) => (kind === 'table' ? [typename, 'process'] : [typename])),
    scopes: catalog.scopes,
    unreadable: catalog.unreadable.map((path) => `${run.connectionQualifiedName}/${path}`),
    partlyListed: catalog.partlyListed.map((listing) => ({
      ...listing,
      parent: `${run.connectionQualifiedName}/${listing.parent}`,
    })),
    setAside: [...catalog.setAside.keys()].map((path) => `${run.connectionQualifiedName}/${path}`),
    failures,
    warnings: [
      ...failures.map(({ database, reason }) => `Database ${database} was not extracted. ${reason}`),
      ...run.warnings,
      ...[...catalog.setAside.values()].map(
        (place) => `${place.join('.')} was created or dropped during the run, and is left out.`,
      ),
      ...catalog.warnings,
    ],
  });

  return [...outputs]
    .flatMap(([{ kind, typename, totalRecordCount, chunkCount, partitions }, expected]) => {
      const raw = { typename, totalRecordCount, chunkCount, partitions };
      const lineage = kind === 'table' ? [{ typename: 'process', raw, expected: catalog.viewCount }] : [];
      return [{ typename, raw, expected }, ...lineage];
    })
    .filter(({ expected }) => expected > 0);
}
