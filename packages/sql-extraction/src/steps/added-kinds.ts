import { rowsFromBatch, type Row } from '@quarrykit/io-core';
import { ParquetFileWriter } from '@quarrykit/io-parquet';
import { joinKey, messageOf, QuarrykitError } from '@quarrykit/objectstore';
import type { Query } from '../connector/connector.js';
import { openSource } from '../connector/source.js';
import { inSchema } from '../entities/containers.js';
import type { Attributes, Entity, Stamp } from '../entities/entity.js';
import { pathOf } from '../entities/names.js';
import type { Counts, Output, Run, TransformInput } from '../run/contract.js';
import { stampOf } from '../run/stamp.js';
import { scopeOf } from '../scope.js';
import { readRawChunk, writeTransformedChunk } from './chunks.js';
import { connectorOf, type StepContext, type StepSettings } from './context.js';
import { Pace } from './pace.js';

/** A further kind of object that lives in a schema, such as a sequence or a trigger. */
export interface AddedKind {
  /** The entities' type, in letters and digits, such as `Sequence`. */
  readonly typeName: string;
  /** The name of the connector whose runs fetch it. */
  readonly connector: string;
  /** Runs in each database. Its rows need a `catalog_name`, a `schema_name`, and a `name` unique in that schema. */
  readonly query: Query;
  /** More attributes for a row's entity. Default: the row's other columns. */
  readonly attributes?: (row: Row) => Attributes;
}

const placeColumns = ['catalog_name', 'schema_name', 'name'];

// The prefix differs from the standard `extras-`, so that no type's name can take a standard folder.
const folderOf = ({ typeName }: AddedKind): string => `added-${typeName.toLowerCase()}`;

const invalid = ({ typeName }: AddedKind, problem: string): QuarrykitError =>
  new QuarrykitError('INVALID_KIND', `The added kind "${typeName}" ${problem}.`);

export function addedKindsFor({ kinds = [] }: StepSettings, run: Run): AddedKind[] {
  const found = kinds.filter(({ connector }) => connector === run.connector);
  for (const kind of found) {
    if (!/^[a-z][a-z\d]*$/i.test(kind.typeName))
      throw invalid(kind, 'needs a typeName of letters and digits');
    if (found.filter((other) => folderOf(other) === folderOf(kind)).length > 1)
      throw invalid(kind, 'is given twice');
  }
  return found;
}

function kindNamed(settings: StepSettings, run: Run, typeName: string): AddedKind {
  const kind = addedKindsFor(settings, run).find((each) => each.typeName === typeName);
  if (kind) return kind;
  throw new QuarrykitError(
    'UNKNOWN_KIND',
    `This worker does not know the kind "${typeName}"; give every worker the same kinds.`,
  );
}

function placeOf(kind: AddedKind, row: Row): [database: string, schema: string, name: string] {
  const missing = placeColumns.find((column) => typeof row[column] !== 'string');
  if (missing) throw invalid(kind, `has a row with no text in ${missing}; add that column to its query`);
  return placeColumns.map((column) => row[column]) as [string, string, string];
}

/** Streams an added kind, from every database of the run and within its filters, into `raw/`. */
export async function fetchAddedKind(context: StepContext, run: Run, typeName: string): Promise<Output> {
  const { store, signal, logger } = context;
  const kind = kindNamed(context, run, typeName);
  const typename = folderOf(kind);
  const scope = scopeOf(run.metadata, run.home);

  const options = { store, path: joinKey(run.outputPath, 'raw'), typename, signal, logger };
  const { statistics } = await ParquetFileWriter.once(options, async (writer) => {
    const seen = new Set<string>();
    for (const database of run.databases ?? [undefined]) {
      const isKept = (row: Row): boolean => {
        const [catalog, schema, name] = placeOf(kind, row);
        if ((database ?? catalog) !== catalog || !scope.has(catalog, schema)) return false;
        if (seen.size < seen.add(pathOf(catalog, schema, name)).size) return true;
        throw invalid(kind, `has ${catalog}.${schema}.${name} twice; make its query's names unique`);
      };
      const url = await context.resolveCredential(run.credentialGuid);
      await using open = await openSource({ connector: connectorOf(context, run), url }, database, signal);
      const hasSchema = (schema: string): boolean => database === undefined || scope.has(database, schema);
      for await (const group of open.run(typeName, kind.query, { database, hasSchema })) {
        await writer.write(('numRows' in group ? rowsFromBatch(group) : group).filter(isKept));
        context.onProgress?.({ step: 'fetch', typename, count: seen.size, done: false });
      }
    }
  });
  const { totalRecordCount, chunkCount, partitions } = statistics;
  context.onProgress?.({ step: 'fetch', typename, count: totalRecordCount, done: true });
  return {
    typename,
    raw: { typename, totalRecordCount, chunkCount, partitions },
    expected: totalRecordCount,
  };
}

function otherColumns(row: Row): Attributes {
  return Object.fromEntries(
    Object.entries(row).filter(([column, value]) => value !== null && !placeColumns.includes(column)),
  );
}

function entityOf(kind: AddedKind, row: Row, stamp: Stamp): Entity {
  const [database, schemaName, name] = placeOf(kind, row);
  const schema = inSchema(stamp, database, schemaName);
  // One part longer than any standard name, so it can be no table's or column's.
  const qualifiedName = `${schema.schemaQualifiedName}/_added_/${pathOf(kind.typeName, name)}`;
  try {
    const attributes = { ...(kind.attributes ?? otherColumns)(row), name, qualifiedName, ...schema };
    return { typeName: kind.typeName, status: 'ACTIVE', attributes };
  } catch (cause) {
    const problem = `${qualifiedName} could not be made into an entity: ${messageOf(cause)}`;
    throw new QuarrykitError('MAPPING_FAILED', problem, { cause });
  }
}

async function transform(context: StepContext, input: TransformInput, kind: AddedKind): Promise<Counts> {
  const { run, typename, chunkStart } = input;
  const stamp = stampOf(run);
  const { count } = await writeTransformedChunk(context, input, async (writer) => {
    const pace = new Pace();
    for await (const batch of readRawChunk(context, run, input)) {
      const entities = [];
      for (const row of rowsFromBatch(batch)) {
        entities.push(entityOf(kind, row, stamp));
        if (pace.isDue) await pace.giveWay(context.signal);
      }
      await writer.write(entities);
    }
  });
  context.onProgress?.({ step: 'transform', typename, chunk: chunkStart, count, done: true });
  return { [kind.typeName]: count };
}

/** Turns one raw chunk of an added kind into entities. Undefined for a chunk of any other kind. */
export function transformAddedKind(context: StepContext, input: TransformInput): Promise<Counts> | undefined {
  const kind = addedKindsFor(context, input.run).find((each) => folderOf(each) === input.typename);
  return kind && transform(context, input, kind);
}
