import { createRequire } from 'node:module';
import { dottedName, locate, readChanges, readManifest, type RunLocation } from '@quarrykit/sql-extraction';
import { isRelation, type CatalogObject } from '../catalog/objects.js';
import { readCatalog, withColumns } from '../catalog/read-catalog.js';
import type { Column } from '../report/format.js';
import type { BaseEvent, DatasetName, Facet, OpenLineageEvent } from './event-types.js';

export interface OpenLineageOptions {
  /** Default: the connector and the server, such as `postgres://db.example.com:5432`. */
  readonly namespace?: string;
  readonly signal?: AbortSignal;
}

const { version } = createRequire(import.meta.url)('../../package.json') as { version: string };
const producer = `pkg:npm/%40quarrykit/catalog-report@${version}`;

const facetSchemas = {
  schema: ['1-2-0', 'SchemaDatasetFacet'],
  documentation: ['1-1-0', 'DocumentationDatasetFacet'],
  datasetType: ['1-0-1', 'DatasetTypeDatasetFacet'],
  lifecycleStateChange: ['1-0-1', 'LifecycleStateChangeDatasetFacet'],
} as const;

function facet(key: keyof typeof facetSchemas, fields: object): Record<string, Facet> {
  const [release, name] = facetSchemas[key];
  const _schemaURL = `https://openlineage.io/spec/facets/${release}/${name}.json#/$defs/${name}`;
  return { [key]: { _producer: producer, _schemaURL, ...fields } };
}

const datasetTypes: Record<string, object> = {
  Table: { datasetType: 'TABLE' },
  TablePartition: { datasetType: 'TABLE', subType: 'PARTITION' },
  View: { datasetType: 'VIEW' },
  MaterialisedView: { datasetType: 'VIEW', subType: 'MATERIALIZED' },
};

function facetsOf(
  { kind, traits: { description } }: CatalogObject,
  columns: readonly Column[],
): Record<string, Facet> {
  const fields = columns.map(({ name, type, description }, index) => ({
    name,
    type,
    description,
    ordinal_position: index + 1,
  }));
  return {
    ...facet('datasetType', datasetTypes[kind]!),
    // An empty list would erase what a catalog knows of a table whose columns could not be read.
    ...(fields.length > 0 && facet('schema', { fields })),
    ...(description && facet('documentation', { description, contentType: 'text/plain' })),
  };
}

/**
 * Streams a finished run as OpenLineage events: a dataset event for each table and view, then a job event for each
 * view's lineage, then a `DROP` for each table and view that the run found removed.
 */
export async function* openLineageEvents(
  run: RunLocation,
  { namespace: given, signal }: OpenLineageOptions = {},
): AsyncGenerator<OpenLineageEvent> {
  const { connector, server, finishedAt } = await readManifest(run);
  const namespace = given ?? `${connector}://${server}`;
  // OpenLineage names a MySQL table `database.table`, without the catalog that is always `def`.
  const named = (name: string): DatasetName => ({
    namespace,
    name: connector === 'mysql' ? name.replace(/^def\./, '') : name,
  });
  const base = (type: string): BaseEvent => ({
    eventTime: finishedAt,
    producer,
    schemaURL: `https://openlineage.io/spec/2-0-2/OpenLineage.json#/$defs/${type}`,
  });

  const catalog = await readCatalog(run, signal);
  for await (const batch of withColumns(run, catalog, signal)) {
    for (const [object, columns] of batch.filter(([{ kind }]) => isRelation(kind)))
      yield {
        ...base('DatasetEvent'),
        dataset: { ...named(dottedName(object.names)), facets: facetsOf(object, columns) },
      };
  }
  for (const view of catalog.values()) {
    if (!view.inputs) continue;
    // Inputs that the filters left out are named too: another run may have exported them.
    const inputs = [
      ...view.inputs.paths.map((path) => dottedName(catalog.get(path)!.names)),
      ...view.inputs.leftOut,
    ];
    const output = named(dottedName(view.names));
    yield { ...base('JobEvent'), job: output, inputs: inputs.map(named), outputs: [output] };
  }
  for await (const entities of readChanges(run, 'removed')) {
    for (const { attributes } of entities.filter(({ typeName }) => isRelation(typeName))) {
      const { owner, names } = locate(attributes.qualifiedName);
      // A table that became a view is still there.
      if (catalog.has(owner)) continue;
      const facets = facet('lifecycleStateChange', { lifecycleStateChange: 'DROP' });
      yield { ...base('DatasetEvent'), dataset: { ...named(dottedName(names)), facets } };
    }
  }
}
