import { isDeepStrictEqual } from 'node:util';
import { QuarrykitError } from '@quarrykit/objectstore';
import type { Column } from './columns.js';

/** Where a table is, and what is known of it. */
export interface Reference {
  /** A path, or a URI of any protocol that has a decoder. */
  readonly uri: string;
  readonly format?: string;
  readonly columns?: readonly Column[];
  readonly rowCount?: number;
  /** A key of your own for the content, such as a cache's. It is carried along, and never worked out. */
  readonly hash?: string;
}

/** A frame as small plain JSON, fit for a workflow's history. */
export interface DataFrameLiteral extends Reference {
  readonly kind: 'quarrykit.dataframe';
  readonly version: 1;
}

export function isDataFrameLiteral(value: unknown): value is DataFrameLiteral {
  return (value as Partial<DataFrameLiteral> | null | undefined)?.kind === 'quarrykit.dataframe';
}

/** Leaves out a password before the host or, except in a store's key, in the query. */
export function withoutPassword(uri: string): string {
  const rest = uri.replace(/^([a-z][a-z\d+.-]+:\/\/)[^/:]*:[^/]*@/i, '$1');
  return isStoreProtocol(protocolOf(uri)) ? rest : rest.replace(/([?&;](?:password|pwd)=)[^&;]*/gi, '$1');
}

export function literalOf({ uri, format, columns, rowCount, hash }: Reference): DataFrameLiteral {
  if (withoutPassword(uri) !== uri) {
    const message = `A literal is kept in the clear, and this ${protocolOf(uri)}:// URI holds a password. Give the password to the protocol's handler instead.`;
    throw new QuarrykitError('INVALID_LOCATION', message);
  }
  const known = Object.entries({ format, columns, rowCount, hash }).filter(([, it]) => it !== undefined);
  return { kind: 'quarrykit.dataframe', version: 1, uri, ...Object.fromEntries(known) };
}

/** A row count vouches that the data has the columns beside it, so it stays only with some of those. */
export function redeclared(reference: Reference, columns: readonly Column[]): Reference {
  const known = new Map(reference.columns?.map(({ name, type }) => [name, type]));
  const isSubset = columns.every(({ name, type }) => isDeepStrictEqual(known.get(name), type));
  return { ...reference, columns, rowCount: isSubset ? reference.rowCount : undefined };
}

export function checkLiteral(literal: unknown): asserts literal is DataFrameLiteral {
  if (!isDataFrameLiteral(literal) || typeof literal.uri !== 'string') {
    const message = 'This is not a literal that toLiteral made. To refer to a URI, use dataFrame({ uri }).';
    throw new QuarrykitError('INVALID_ARGUMENT', message);
  }
  if ((literal.version as number) !== 1) {
    const message = `The literal of ${literal.uri} has a version that this release cannot read; upgrade Quarrykit.`;
    throw new QuarrykitError('UNKNOWN_FORMAT_VERSION', message);
  }
}

/** A plain path has the protocol `file`. */
export function protocolOf(uri: string): string {
  return /^([a-z][a-z\d+.-]+):\/\//i.exec(uri)?.[1]!.toLowerCase() ?? 'file';
}

/** Whether `openStore` serves a protocol. */
export function isStoreProtocol(protocol: string): boolean {
  return ['file', 's3', 'gs'].includes(protocol);
}
