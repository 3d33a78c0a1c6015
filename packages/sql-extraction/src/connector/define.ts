import { QuarrykitError } from '@quarrykit/objectstore';
import { rawColumns } from '../raw/columns.js';
import type { Connector, Session } from './connector.js';

const kinds = Object.keys(rawColumns);

/** What is wrong with one of a connector's records. A misspelt kind would otherwise pass for one left out. */
function problemIn(field: string, record: unknown, types: string[], keys?: string[]): string | undefined {
  if (typeof record !== 'object' || record === null) return `needs an object as its ${field}`;
  for (const [key, value] of Object.entries(record)) {
    if (keys && !keys.includes(key)) return `has ${field}.${key}, which is not one of ${keys.join(', ')}`;
    if (value !== undefined && !types.includes(typeof value))
      return `needs a ${types.join(' or ')} as ${field}.${key}`;
  }
  return undefined;
}

function problemOf(connector: Partial<Record<keyof Connector, unknown>>): string | undefined {
  const { name, connect, queries, entities = {}, checks = {} } = connector;
  if (typeof name !== 'string' || !/^[a-z][\w.+-]*$/i.test(name)) {
    return 'needs a name that starts with a letter, and has only letters, digits and "-", "_", "." or "+"';
  }
  const { schemes = [name] } = connector;
  if (!Array.isArray(schemes) || !schemes.every((scheme) => /^[a-z][a-z\d.+-]*$/.test(String(scheme)))) {
    return 'needs a list of schemes that can start a URL: in lower case, with no "_" or ":"';
  }
  if (typeof connect !== 'function') return 'needs a connect function';
  return (
    problemIn('queries', queries, ['string', 'function'], [...kinds, 'tableNames', 'version']) ??
    problemIn('entities', entities, ['function'], kinds) ??
    problemIn('checks', checks, ['function'])
  );
}

/** Checks a connector's shape, and types its queries and checks by the session that its `connect` gives. */
export function defineConnector<S extends Session>(connector: Connector<S>): Connector {
  const problem = problemOf(connector);
  if (problem) throw new QuarrykitError('INVALID_CONNECTOR', `The connector "${connector.name}" ${problem}.`);
  // Sound because the library hands a connector only the sessions that it opened itself.
  return connector as unknown as Connector;
}
