import type { Attributes } from '../entities/entity.js';
import { dottedName, pathOf } from '../entities/names.js';
import type { ForeignKey } from '../raw/columns.js';
import type { Manifest } from '../run/manifest.js';

/** Says what one run's names are called in another's. */
export interface Counterpart {
  /** The database, or database and schema, that stands for one of another name. Both are empty when none does. */
  readonly from: readonly string[];
  readonly to: readonly string[];
  readonly qualifiedName: (name: string) => string;
  readonly attributes: (attributes: Attributes) => Attributes;
}

/** The one database that a run is of, with its schema where the URL names that, as on MySQL. */
function rootOf({ scopes, failures, home }: Manifest): string[] {
  const [only, ...others] = scopes;
  if (!only || others.length > 0 || failures.length > 0) return [];
  const isOneSchema = only.schemas.length === 1 && only.schemas[0] === home.schema;
  return isOneSchema ? [only.database, home.schema!] : [only.database];
}

const isHome = (root: readonly string[], { home }: Manifest): boolean =>
  root.at(-1) === (home.schema ?? home.database);

/** `shop_staging` stands for `shop` when each is all that its run was pointed at. */
function pairedRoots(one: Manifest, other: Manifest): [from: string[], to: string[]] {
  const depth = Math.min(rootOf(one).length, rootOf(other).length);
  const [from, to] = [rootOf(one).slice(0, depth), rootOf(other).slice(0, depth)];
  const areMeant =
    one.connectionQualifiedName !== other.connectionQualifiedName || (isHome(from, one) && isHome(to, other));
  return areMeant && pathOf(...from) !== pathOf(...to) ? [from, to] : [[], []];
}

const withPrefix = (from: string, to: string, separator: string) => (text: string) =>
  text === from || text.startsWith(from + separator) ? to + text.slice(from.length) : text;

const dottedNames = new Set(['foreign_key_targets', 'input_names', 'parent_table']);

export function counterpartOf(one: Manifest, other: Manifest): Counterpart {
  const [from, to] = pairedRoots(one, other);
  const [connection, otherConnection] = [one.connectionQualifiedName, other.connectionQualifiedName];
  const inRoot = withPrefix(`${connection}/${pathOf(...from)}`, `${otherConnection}/${pathOf(...to)}`, '/');
  const inConnection = withPrefix(connection, otherConnection, '/');
  const qualifiedName = (name: string): string => {
    const moved = from.length > 0 ? inRoot(name) : name;
    return moved === name ? inConnection(name) : moved;
  };
  const dotted = withPrefix(dottedName(from), dottedName(to), '.');

  function foreignKey(key: ForeignKey): ForeignKey {
    const target = [key.target_catalog, key.target_schema];
    if (!from.every((name, depth) => name === target[depth])) return key;
    return { ...key, target_catalog: to[0], target_schema: to[1] ?? key.target_schema };
  }

  function translate(name: string, value: unknown): unknown {
    if (Array.isArray(value)) return value.map((each) => translate(name, each));
    if (typeof value === 'object' && value !== null) {
      if (name === 'foreign_keys') return from.length > 0 ? foreignKey(value as ForeignKey) : value;
      return attributes(value as Attributes);
    }
    if (typeof value !== 'string') return value;
    if (dottedNames.has(name)) return dotted(value);
    // MySQL writes the schema before every name in a view.
    if (name === 'definition' && from.length === 2)
      return value.replaceAll(`\`${from[1]!}\`.`, () => `\`${to[1]!}\`.`);
    return qualifiedName(value);
  }

  const attributes = (given: Attributes): Attributes =>
    Object.fromEntries(Object.entries(given).map(([name, value]) => [name, translate(name, value)]));

  return { from, to, qualifiedName, attributes };
}
