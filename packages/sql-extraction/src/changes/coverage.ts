import { inSchema } from '../entities/containers.js';
import type { Entity, Stamp } from '../entities/entity.js';
import { nameOf } from '../entities/names.js';
import type { Run } from '../run/contract.js';
import type { Findings, PartialListing } from '../run/manifest.js';
import { scopeOf } from '../scope.js';
import type { Family, FamilyKey } from './families.js';

/** The segments of the database, schema and table that an entity is or lies in, as far as it has them. */
function placeOf([output, , parent]: FamilyKey, segment: string, connection: string): string[] {
  const path = `${parent}/${segment}`.slice(connection.length + 1).split('/');
  if (output === 'process') return [path[0]!, path[1]!, segment];
  return path.slice(0, output === 'extras-procedure' ? 2 : 3);
}

/** Whether a run would have written an entity, had it existed: it is in scope, and its scope was read in full. */
export function coverageOf(
  run: Pick<Run, 'connectionQualifiedName' | 'metadata' | 'home'>,
  findings: Findings,
): (family: FamilyKey, segment: string) => boolean {
  const connection = run.connectionQualifiedName;
  const scope = scopeOf(run.metadata, run.home);
  const failed = new Set(findings.failures.map(({ database }) => database));
  const setAside = new Set(findings.setAside);
  const unreadable = new Set(findings.unreadable);
  const listings = new Map(
    findings.partlyListed.map(({ kind, parent, shown }) => [`${kind} ${parent}`, new Set(shown)]),
  );
  const mayBeHidden = (kind: PartialListing['kind'], above: readonly string[], name?: string): boolean =>
    name !== undefined && listings.get(`${kind} ${[connection, ...above].join('/')}`)?.has(name) === false;
  return (family, segment) => {
    const [output, , parent] = family;
    const place = placeOf(family, segment, connection);
    const names = place.map(nameOf);
    return (
      findings.types.includes(output) &&
      scope.has(...names) &&
      !failed.has(names[0]!) &&
      !unreadable.has(parent) &&
      !mayBeHidden('schema', place.slice(0, 1), names[1]) &&
      !mayBeHidden('table', place.slice(0, 2), names[2]) &&
      !(output === 'extras-procedure' && mayBeHidden('procedure', place, segment)) &&
      !setAside.has(`${parent}/${segment}`) &&
      !place.some((_, depth) => setAside.has([connection, ...place.slice(0, depth + 1)].join('/')))
    );
  };
}

/** Whether a family is in a database that the run was pointed at. A family of databases always is. */
export function inDatabasesOf(
  run: Pick<Run, 'connectionQualifiedName' | 'metadata' | 'home'>,
): (family: Family) => boolean {
  const scope = scopeOf(run.metadata, run.home);
  return ([output, typeName, parent]) =>
    parent === run.connectionQualifiedName ||
    scope.has(nameOf(placeOf([output, typeName, parent], '', run.connectionQualifiedName)[0]!));
}

/** A removed entity has its names, and no more: known state keeps only a fingerprint of the rest. */
export function removedEntity(family: FamilyKey, segment: string, stamp: Stamp): Entity {
  const [output, typeName, parent] = family;
  const [database = '', schema, table] = placeOf(family, segment, stamp.connectionQualifiedName).map(nameOf);
  const name = nameOf(output === 'extras-procedure' ? segment.split('(')[0]! : segment);
  const attributes: Entity['attributes'] = { name, qualifiedName: `${parent}/${segment}`, ...stamp };
  if (output === 'schema')
    Object.assign(attributes, { databaseName: database, databaseQualifiedName: parent });
  else if (schema !== undefined) Object.assign(attributes, inSchema(stamp, database, schema));
  if (output === 'column') Object.assign(attributes, { tableName: table, tableQualifiedName: parent });
  return { typeName, status: 'DELETED', attributes, customAttributes: {} };
}
