import { messageOf, QuarrykitError } from '@quarrykit/objectstore';
import type { Connector, EntityMappings } from '../connector/connector.js';
import { defineConnector } from '../connector/define.js';
import type { Entity } from '../entities/entity.js';
import type { SourceOptions } from '../run/extract.js';
import { connectorChecks, type Check, type Subject } from './connector-checks.js';
import { extractCatalog } from './extract-catalog.js';
import { sampleChecks, withSample, type Execute } from './sample.js';

export interface CheckConnectorOptions extends Pick<SourceOptions, 'url'> {
  readonly connector: Connector;
  /**
   * Runs one SQL statement in the database, with the right to write. Given this, the suite creates two tables and
   * a view named `quarrykit_…`, holds the connector to what it knows of them, and drops them. Without it, the suite
   * only reads, and the database must have a table of its own.
   */
  readonly execute?: Execute;
}

/** Notes which raw columns the queries give, so that a connector is held only to what it claims to know. */
function noting(connector: Connector, given: Set<string>): Connector {
  const note =
    <R extends object>(mapping?: (entity: Entity, row: R) => Entity) =>
    (entity: Entity, row: R): Entity => {
      for (const column in row) given.add(column);
      return mapping ? mapping(entity, row) : entity;
    };
  const own = connector.entities;
  const entities: EntityMappings = { ...own, table: note(own?.table), column: note(own?.column) };
  return { ...connector, entities };
}

async function runChecks(
  { connector, url }: CheckConnectorOptions,
  checks: Record<string, Check>,
): Promise<string[]> {
  const given = new Set<string>();
  const catalog = await extractCatalog({ connector: noting(connector, given), url });
  const subject: Subject = { connector, url, catalog, given };
  const failures: [name: string, error: unknown][] = [];
  for (const [name, check] of Object.entries(checks)) {
    try {
      await check(subject);
    } catch (error) {
      failures.push([name, error]);
    }
  }
  if (failures.length === 0) return Object.keys(checks);
  const list = failures.map(([name, error]) => `\n\n✗ ${name}\n${messageOf(error)}`).join('');
  throw new QuarrykitError(
    'CONNECTOR_CHECK_FAILED',
    `The ${connector.name} connector does not conform.${list}`,
    {
      cause: failures[0]![1],
    },
  );
}

/**
 * The conformance suite, for any test runner. It extracts a small, quiet database several times. It gives the names
 * of the checks, or throws with every one that failed.
 */
export async function checkConnector(options: CheckConnectorOptions): Promise<string[]> {
  defineConnector(options.connector);
  if (!options.execute) return runChecks(options, connectorChecks);
  return withSample(options.execute, () => runChecks(options, { ...connectorChecks, ...sampleChecks }));
}
