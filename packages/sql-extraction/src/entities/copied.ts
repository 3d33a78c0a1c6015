import type { Attributes } from './entity.js';

/** An attribute that is a raw column as it stands: its name, the column, and what stands for a null. */
export type Copy = readonly [attribute: string, column: string, forNull?: unknown];

/** Copies for attributes that are named as their columns are. */
export function sameNames(columns: readonly string[], forNull?: unknown): Copy[] {
  return columns.map((column) => [column, column, forNull]);
}

/** An attribute whose column the query lacks is left out, and so is a null with nothing to stand for it. */
export function copied(
  row: Readonly<Record<string, unknown>>,
  copies: readonly Copy[],
  attributes: Attributes = {},
): Attributes {
  for (const [attribute, column, forNull] of copies) {
    let value = row[column];
    if (value === null) value = forNull;
    if (value !== undefined) attributes[attribute] = value instanceof Date ? value.getTime() : value;
  }
  return attributes;
}
